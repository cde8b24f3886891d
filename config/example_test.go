package config_test

import (
	"fmt"
	"log"

	"mdmbatch/config"
)

func ExampleLoad() {
	// The file sets Submitter.url, and Submitter.number=8.
	file, err := config.Load("testdata/example.properties")
	if err != nil {
		log.Fatal(err)
	}
	s := file.Settings.Submitter
	fmt.Println(s.URL, s.Number, s.Timeout)
	// Output: https://mdm.example.com/service 8 1m0s
}
