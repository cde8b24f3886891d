package output_test

import (
	"log"
	"os"

	"mdmbatch/output"
	"mdmbatch/record"
	"mdmbatch/template"
)

func ExampleJSONL() {
	w, err := output.JSONL(output.Spec{Sources: template.Sources{Schema: record.TextSchema("ID", "NAME")}})
	if err != nil {
		log.Fatal(err)
	}
	records := func(yield func(*record.Record, error) bool) {
		yield(&record.Record{Values: []record.Value{{Text: "1"}, {Text: "Smith"}}}, nil)
	}
	if err := w.Write(os.Stdout, records, output.Start); err != nil {
		log.Fatal(err)
	}
	// Output: {"ID":"1","NAME":"Smith"}
}
