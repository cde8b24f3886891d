package taskdef_test

import (
	"fmt"
	"log"

	"mdmbatch/taskdef"
)

func ExampleParseComment() {
	c, err := taskdef.ParseComment("<File>orgs.csv</File><VariableParameter>INSTANCE_PK=42</VariableParameter>")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(c.File, c.Variables[0].Name, c.Variables[0].Value)
	// Output: orgs.csv INSTANCE_PK 42
}
