// Command mdmbatch turns rows of a task table into requests to an MDM server.
package main

import "mdmbatch"

func main() { mdmbatch.Main() }
