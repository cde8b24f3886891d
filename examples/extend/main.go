// Command extend is mdmbatch with one more input type, submitter, writer and function.
package main

import "mdmbatch"

func main() {
	mdmbatch.Main(
		mdmbatch.WithInput("pairs", readPairs, separator),
		mdmbatch.WithSubmitter("spool", openSpool),
		mdmbatch.WithOutput("pairs", writePairs, separator),
		mdmbatch.WithFunction("initials", initials),
	)
}
