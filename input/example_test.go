package input_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"strings"

	"mdmbatch/input"
	"mdmbatch/record"
)

func ExampleCSV() {
	data := strings.NewReader("ID;NAME\n1;Smith\n2;Jones;surplus\n3;Nowak\n")
	r, err := input.CSV(context.Background(), input.Source{Name: "names.csv", Data: data})
	if err != nil {
		log.Fatal(err)
	}
	defer r.Close()
	for rec := new(record.Record); ; {
		err := r.Read(rec)
		if reject, ok := errors.AsType[*record.Reject](err); ok {
			fmt.Println("line", rec.Line, reject.Code)
			continue
		} else if errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			fmt.Println(err)
			return
		}
		fmt.Println(r.Schema().JSON(rec.Values))
	}
	// Output:
	// {"ID":"1","NAME":"Smith"}
	// line 3 FIELD_COUNT
	// {"ID":"3","NAME":"Nowak"}
}
