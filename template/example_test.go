package template_test

import (
	"fmt"
	"log"

	"mdmbatch/record"
	"mdmbatch/template"
)

func Example() {
	t, err := template.Parse("AddParty", "<Name><<NAME>></Name>")
	if err != nil {
		log.Fatal(err)
	}
	bound, err := t.Bind(template.Sources{Schema: record.TextSchema("NAME")}, false)
	if err != nil {
		log.Fatal(err)
	}
	body, err := bound.Append(nil, &record.Record{Values: []record.Value{{Text: "Smith & Sons"}}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(body))
	// Output: <Name>Smith &amp; Sons</Name>
}
