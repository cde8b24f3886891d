package runtimeoverride_test

import (
	"fmt"
	"log"

	"mdmbatch/config"
	"mdmbatch/runtimeoverride"
)

func ExampleResolve() {
	// The file sets Submitter.number=8.
	file, err := config.Load("../config/testdata/example.properties")
	if err != nil {
		log.Fatal(err)
	}
	resolved, err := runtimeoverride.Resolve(file, runtimeoverride.Task{RuntimeOverride: "Submitter.number=20"})
	if err != nil {
		log.Fatal(err)
	}
	for _, v := range resolved.Values {
		if v.Key == config.KeyNumber {
			fmt.Println(v.Value, "from", v.Layer, "over", v.Overrode[0].Value, "from", v.Overrode[0].Origin)
		}
	}
	// Output: 20 from RuntimeOverride over 8 from example.properties:2
}
