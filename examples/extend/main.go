// Command extend is mdmbatch with one more input type, submitter and writer.
package main

import "mdmbatch"

func main() {
	mdmbatch.Main(
		mdmbatch.WithInput("pairs", readPairs),
		mdmbatch.WithSubmitter("spool", openSpool),
		mdmbatch.WithOutput("pairs", writePairs),
	)
}
