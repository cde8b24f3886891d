package record_test

import (
	"fmt"

	"mdmbatch/record"
)

func ExampleSchema_JSON() {
	schema := record.TextSchema("ID", "NAME")
	fmt.Println(schema.JSON([]record.Value{{Text: "007"}, {Null: true}}))
	// Output: {"ID":"007","NAME":null}
}
