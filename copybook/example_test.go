package copybook_test

import (
	"bytes"
	"fmt"
	"log"

	"mdmbatch/copybook"
	"mdmbatch/record"
)

func ExampleNewReader() {
	layout, err := copybook.Parse("account.cpy", `
       01  ACCOUNT.
           05  HOLDER   PIC X(3).
           05  BALANCE  PIC S9(3)V99 COMP-3.
`)
	if err != nil {
		log.Fatal(err)
	}
	ebcdic := []byte{0xC1, 0xC4, 0xC1, 0x12, 0x34, 0x5D}
	r, err := copybook.NewReader(copybook.File{Name: "accounts.dat", Data: bytes.NewReader(ebcdic)}, &copybook.Options{Layout: layout})
	if err != nil {
		log.Fatal(err)
	}
	var rec record.Record
	if err := r.Read(&rec); err != nil {
		log.Fatal(err)
	}
	fmt.Println(r.Schema().JSON(rec.Values))
	// Output: {"HOLDER":"ADA","BALANCE":-123.45}
}
