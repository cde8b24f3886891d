package mdmbatch_test

import (
	"mdmbatch"
	"mdmbatch/input"
)

// This program knows CSV files as the input type export too. Main exits the process, so no test runs
// this one; examples/extend is a whole program that is built and run.
func ExampleMain() {
	mdmbatch.Main(mdmbatch.WithInput("export", input.CSV))
}
