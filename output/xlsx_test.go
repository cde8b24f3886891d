package output

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"mdmbatch/record"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// openWorkbook reads with excelize, which shares no code with the writer.
func openWorkbook(file string) *excelize.File {
	return must(excelize.OpenReader(strings.NewReader(file)))
}

func workbookText(_ *testing.T, file string) string {
	return fmt.Sprint(must(openWorkbook(file).GetRows("Sheet1")))
}

func TestCellTypes(t *testing.T) {
	const number, text = excelize.CellTypeUnset, excelize.CellTypeInlineString
	for _, c := range []struct {
		kind         record.Kind
		value, shown string
		want         excelize.CellType
	}{
		{record.Text, "007", "", text},
		{record.Text, "12", "", text},
		{record.Text, "=1+1", "", text},
		{record.Text, " a\r\n_x0041_<&> ", "", text},
		{record.Text, strings.Repeat("é", cellText), "", text},
		{record.Integer, "999999999999999", "", number},
		{record.Integer, "9007199254740993", "", text},
		{record.Decimal, "-12.50", "", number},
		{record.Decimal, "0.1234567890123456", "", text},
		{record.Boolean, "true", "TRUE", excelize.CellTypeBool},
		{record.Date, "2020-09-13", "", number},
		{record.Date, "1899-12-31", "", text},
		{record.Timestamp, "2020-09-13T23:59:58", "2020-09-13 23:59:58", number},
		{record.Timestamp, "2020-09-13T23:59:58.123456", "", text},
		{record.Timestamp, "2020-09-13T23:59:58+02:00", "", text},
	} {
		w := newWriter(t, "xlsx", record.Schema{{Name: "V", Kind: c.kind}}, Options{Sheet: "R&D's"})
		f := openWorkbook(written(t, w, recordsOf([]string{c.value}), Start))
		if c.shown == "" {
			c.shown = c.value
		}
		shown, kind, formula := must(f.GetCellValue("R&D's", "A2")), must(f.GetCellType("R&D's", "A2")), must(f.GetCellFormula("R&D's", "A2"))
		if shown != c.shown || kind != c.want || formula != "" {
			t.Errorf("%.40q: got %.40q of type %d with the formula %q", c.value, shown, kind, formula)
		}
	}
}

// excelize shows no fraction of a second, so this looks at the stored number.
func TestMilliseconds(t *testing.T) {
	w := newWriter(t, "xlsx", record.Schema{{Name: "V", Kind: record.Timestamp}}, Options{})
	f := openWorkbook(written(t, w, recordsOf([]string{"2020-09-13T00:00:00.864"}), Start))
	if got := must(f.GetCellValue("Sheet1", "A2", excelize.Options{RawCellValue: true})); got != "44087.00001" {
		t.Errorf("got %s", got)
	}
}

func TestCellsThatExcelCannotHold(t *testing.T) {
	w := newWriter(t, "xlsx", payments, Options{})
	wantReject(t, w.Check(recordOf("1", strings.Repeat("😀", cellText/2+1), "1")), codeFit, "NAME")
	wantReject(t, w.Check(recordOf("1", "a\x00", "1")), codeCharacter, "NAME")
}

func TestFurtherSheets(t *testing.T) {
	name := strings.Repeat("x", sheetName)
	w, _ := newWriter(t, "xlsx", payments, Options{}).(*tableWriter)
	w.render = func(out io.Writer, t *table) error { return (&workbook{table: t, name: name, maxRows: 3}).write(out) }
	for records, sheets := range map[int]int{4: 2, 5: 3} {
		f := openWorkbook(written(t, w, numbered(records), Start))
		if got := f.GetSheetList(); !slices.Equal(got, []string{name, name[:27] + " (2)", name[:27] + " (3)"}[:sheets]) {
			t.Fatalf("%d records: the sheets are %q", records, got)
		}
		next := 0
		for _, sheet := range f.GetSheetList() {
			rows := must(f.GetRows(sheet))
			if len(rows) > 3 || !slices.Equal(rows[0], payments.Names()) {
				t.Fatalf("%s has %q", sheet, rows)
			}
			for _, row := range rows[1:] {
				if row[0] != fmt.Sprint("R", next) {
					t.Fatalf("record %d is %q", next, row)
				}
				next++
			}
		}
		if next != records {
			t.Errorf("got %d records of %d", next, records)
		}
	}
}

func TestColumnLetters(t *testing.T) {
	for i := range sheetColumns {
		if got, want := columnLetters(i), must(excelize.ColumnNumberToName(i+1)); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}
