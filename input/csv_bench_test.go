package input_test

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"mdmbatch/input"
	"mdmbatch/record"
)

func BenchmarkCSV(b *testing.B) {
	for _, shape := range []struct{ name, row string }{
		{"plain", "%d,mdmorg,Margaret,Okonkwo,1980-03-04,12 Station Road,Leeds,1234.50\n"},
		{"quoted", `"%d","mdmorg","Margaret","Okonkwo","1980-03-04","12, Station Road","Leeds","1234.50"` + "\n"},
	} {
		var file strings.Builder
		file.WriteString("id,type,first,last,born,street,city,amount\n")
		for i := range 200_000 {
			fmt.Fprintf(&file, shape.row, 100_000_000+i)
		}
		run := func(name string, open func() (read func() error)) {
			b.Run(shape.name+"/"+name, func(b *testing.B) {
				b.SetBytes(int64(file.Len()))
				b.ReportAllocs()
				for b.Loop() {
					var err error
					for read := open(); err == nil; {
						err = read()
					}
					if !errors.Is(err, io.EOF) {
						b.Fatal(err)
					}
				}
			})
		}
		run("input", func() func() error {
			r, err := input.CSV(b.Context(), fileOf(file.String()))
			if err != nil {
				return func() error { return err }
			}
			var rec record.Record
			return func() error { return r.Read(&rec) }
		})
		run("encoding-csv", func() func() error {
			r := csv.NewReader(strings.NewReader(file.String()))
			r.ReuseRecord = true
			return func() error { _, err := r.Read(); return err }
		})
	}
}
