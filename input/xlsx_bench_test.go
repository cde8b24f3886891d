package input_test

import (
	"archive/zip"
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"mdmbatch/input"
	"mdmbatch/record"
)

// largeSheet writes rows of two unique shared strings, a common one, two numbers and a date.
func largeSheet(b *testing.B, rows int) *io.SectionReader {
	f := noError(os.Create(filepath.Join(b.TempDir(), "large.xlsx")))
	b.Cleanup(func() { noError(0, f.Close()) })
	archive := zip.NewWriter(f)
	for name, xml := range (book{tabs: []tab{{name: "Data"}}, styles: `<cellXfs><xf/><xf numFmtId="14"/></cellXfs>`}).parts() {
		w := bufio.NewWriter(noError(archive.Create(name)))
		switch name {
		case "xl/sharedStrings.xml":
			xml = "</sst>"
			noError(w.WriteString("<sst>"))
			for i := range rows {
				noError(fmt.Fprintf(w, "<si><t>Customer %d</t></si><si><t>customer.%[1]d@example.com</t></si>", i))
			}
		case "xl/worksheets/sheet1.xml":
			xml = "</sheetData></worksheet>"
			noError(w.WriteString("<worksheet><sheetData>" + grid("id|name|mail|owner|amount|born")))
			for i := range rows {
				noError(fmt.Fprintf(w, `<row r="%d"><c r="A%[1]d"><v>%[1]d</v></c><c r="B%[1]d" t="s"><v>%[2]d</v></c><c r="C%[1]d" t="s"><v>%[3]d</v></c>`+
					`<c r="D%[1]d" t="s"><v>%[4]d</v></c><c r="E%[1]d"><v>%.17[5]g</v></c><c r="F%[1]d" s="1"><v>%[6]d</v></c></row>`,
					i+2, 2*i, 2*i+1, i%50, float64(i)/100, 20000+i%20000))
			}
		}
		noError(w.WriteString(xml))
		noError(0, w.Flush())
	}
	noError(0, archive.Close())
	return io.NewSectionReader(f, 0, noError(f.Stat()).Size())
}

// BenchmarkXLSX also reports the live heap at the last row.
func BenchmarkXLSX(b *testing.B) {
	for _, rows := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			file := largeSheet(b, rows)
			var rec record.Record
			var mem runtime.MemStats
			for b.Loop() {
				r := noError(input.XLSX(b.Context(), input.Source{File: file}))
				err := r.Read(&rec)
				for err == nil {
					err = r.Read(&rec)
				}
				if !errors.Is(err, io.EOF) || rec.Line != int64(rows+1) || rec.Values[1].Text != fmt.Sprint("Customer ", rows-1) {
					b.Fatal(rec, err)
				}
				runtime.GC()
				runtime.ReadMemStats(&mem)
				noError(0, r.Close())
			}
			b.ReportMetric(float64(rows*b.N)/b.Elapsed().Seconds(), "rows/s")
			b.ReportMetric(float64(mem.HeapAlloc)/(1<<20), "heap-MiB")
		})
	}
}
