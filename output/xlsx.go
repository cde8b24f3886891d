package output

import (
	"archive/zip"
	"bufio"
	"cmp"
	"compress/flate"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf16"

	"mdmbatch/problem"
)

// Excel's limits.
const (
	sheetRows    = 1 << 20
	sheetColumns = 1 << 14
	sheetName    = 31
	cellText     = 32767
)

// XLSX writes a workbook with a title row and a row of typed cells for each record.
//
// It writes the XML itself. The stream writer of excelize builds the whole archive in memory, orders
// its sheets by a map, and leaves records in temporary files when the process is killed.
func XLSX(spec Spec) (Writer, error) {
	if err := spec.only("the xlsx writer", "columns", "sheet"); err != nil {
		return nil, err
	}
	columns, err := spec.columns()
	if err != nil {
		return nil, err
	}
	r := &tableWriter{columns: columns}
	if err := r.useWorkbook(spec.Sheet, false); err != nil {
		return nil, err
	}
	return r, r.checkHeadings()
}

func (r *tableWriter) useWorkbook(sheet string, report bool) error {
	sheet = cmp.Or(sheet, "Sheet1")
	tooLong := len(utf16.Encode([]rune(sheet))) > sheetName
	if tooLong || strings.ContainsAny(sheet, "[]:*?/\\\t\r\n") || strings.Trim(sheet, "'") != sheet || checkCell(sheet) != nil {
		return problem.Errorf(`sheet: Excel does not allow the name %q. Use at most %d characters, none of [ ] : * ? / \ and no ' at either end`, sheet, sheetName)
	}
	if len(r.columns) > sheetColumns {
		return problem.Errorf("a sheet holds %d columns, and there are %d. Choose fewer with columns", sheetColumns, len(r.columns))
	}
	r.check = checkCell
	r.render = func(w io.Writer, t *table) error {
		return (&workbook{table: t, name: sheet, report: report, maxRows: sheetRows}).write(w)
	}
	return nil
}

func checkCell(text string) *misfit {
	size := 0
	for _, r := range text {
		if r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xfffe || r == 0xffff {
			return misfitf(codeCharacter, "has a control character, which a workbook cannot hold. Remove it, or write csv or jsonl")
		}
		size += utf16.RuneLen(r)
	}
	if size > cellText {
		return misfitf(codeFit, "has %d characters, and a cell holds %d. Shorten it, or write csv or jsonl", size, cellText)
	}
	return charset{}.check(text)
}

// A workbook is one file on its way out. Sheets come first, and then the parts that list them.
type workbook struct {
	*table
	name    string
	report  bool
	maxRows int

	zip *zip.Writer
	// out keeps its first error, which the end of each row and each part looks at.
	out     *bufio.Writer
	styles  styles
	letters []string
	// row is the last row of the open sheet, and top that of the headings.
	sheets, row, top int
	buf              []byte
}

const (
	xmlHead  = `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>` + "\n"
	schemas  = "http://schemas.openxmlformats.org/"
	mainNS   = schemas + "spreadsheetml/2006/main"
	relation = schemas + "officeDocument/2006/relationships"
)

func (b *workbook) write(w io.Writer) error {
	b.zip = zip.NewWriter(w)
	b.out = bufio.NewWriterSize(nil, 64<<10)
	b.zip.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, 2) })
	for i := range b.columns {
		b.letters = append(b.letters, columnLetters(i))
	}
	if err := b.openSheet(); err != nil {
		return err
	}
	if err := b.rows(func(cells []string) error { return b.addRow(cells, plainCell) }); err != nil {
		return err
	}
	if cells := b.totals(); cells != nil {
		if err := b.addRow(cells, totalCell); err != nil {
			return err
		}
	}
	if b.report && b.count == 0 {
		b.textRow([]string{noRecords}, captionCell)
	}
	b.closeSheet()
	if err := b.writeIndex(); err != nil {
		return err
	}
	if err := b.out.Flush(); err != nil {
		return err
	}
	return b.zip.Close()
}

// part ends the open part of the archive, and starts another.
func (b *workbook) part(name string) error {
	if err := b.out.Flush(); err != nil {
		return err
	}
	const firstDay = 1<<5 | 1 // 1980-01-01; a real time would change the bytes
	//nolint:staticcheck // Modified would add an extra field that some readers of workbooks stumble over.
	w, err := b.zip.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, ModifiedDate: firstDay})
	if err != nil {
		return err
	}
	b.out.Reset(w)
	_, err = b.out.WriteString(xmlHead)
	return err
}

func (b *workbook) openSheet() error {
	b.sheets++
	b.row = 0
	b.top = 1
	if b.report {
		b.top = 4 // below the title, the caption and an empty row
	}
	if err := b.part(fmt.Sprintf("xl/worksheets/sheet%d.xml", b.sheets)); err != nil {
		return err
	}
	fmt.Fprintf(b.out, `<worksheet xmlns="%s"><sheetPr><pageSetUpPr fitToPage="1"/></sheetPr><sheetViews><sheetView workbookViewId="0">`+
		`<pane ySplit="%d" topLeftCell="A%d" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>`, mainNS, b.top, b.top+1)
	if len(b.columns) > 0 {
		fmt.Fprint(b.out, "<cols>")
		for i := range b.columns {
			fmt.Fprintf(b.out, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, i+1, b.width(i))
		}
		fmt.Fprint(b.out, "</cols>")
	}
	fmt.Fprint(b.out, "<sheetData>")
	if b.report {
		b.textRow([]string{b.title}, titleCell)
		b.textRow([]string{b.caption()}, captionCell)
		b.row++
	}
	b.textRow(b.headings(), headingCell)
	return nil
}

// width returns that of a column, in characters. A heading counts a quarter more, since it is bold and
// often in capitals.
func (b *workbook) width(i int) int {
	c := &b.columns[i]
	return min(max(c.width, terminalWidth(c.Name)*5/4, 6), txtColumn) + 3
}

func (b *workbook) closeSheet() {
	width := 0
	orientation := "portrait"
	for i := range b.columns {
		width += b.width(i)
		if width > 100 {
			orientation = "landscape"
		}
	}
	fmt.Fprintf(b.out, `</sheetData><pageSetup orientation="%s" fitToHeight="0"/>`+
		`<headerFooter><oddFooter>&amp;RPage &amp;P of &amp;N</oddFooter></headerFooter></worksheet>`, orientation)
}

func (b *workbook) textRow(cells []string, role cellRole) {
	b.row++
	fmt.Fprintf(b.out, `<row r="%d">`, b.row)
	for i, text := range cells {
		s := style{role: role, right: role == headingCell && b.columns[i].number}
		fmt.Fprintf(b.out, `<c r="%s%d"%s`, columnLetters(i), b.row, b.appendText(nil, text, s))
	}
	fmt.Fprint(b.out, "</row>")
}

func (b *workbook) addRow(cells []string, role cellRole) error {
	if b.row == b.maxRows {
		b.closeSheet()
		if err := b.openSheet(); err != nil {
			return err
		}
	}
	b.row++
	row := strconv.Itoa(b.row)
	buf := b.buf[:0]
	buf = append(buf, `<row r="`...)
	buf = append(buf, row...)
	buf = append(buf, `">`...)
	for i, text := range cells {
		if text != "" || role == totalCell {
			buf = append(buf, `<c r="`...)
			buf = append(buf, b.letters[i]...)
			buf = append(buf, row...)
			buf = append(buf, '"')
			buf = b.appendCell(buf, &b.columns[i], text, role)
		}
	}
	buf = append(buf, "</row>"...)
	b.buf = buf
	_, err := b.out.Write(buf)
	return err
}

func columnLetters(i int) string {
	if i < 26 {
		return string(rune('A' + i))
	}
	return columnLetters(i/26-1) + columnLetters(i%26)
}

// sheetTitle names the sheets Data, Data (2) and so on.
func (b *workbook) sheetTitle(n int) string {
	if n == 1 {
		return b.name
	}
	name := []rune(b.name)
	suffix := fmt.Sprintf(" (%d)", n)
	for len(utf16.Encode(name))+len(suffix) > sheetName {
		name = name[:len(name)-1]
	}
	return string(name) + suffix
}

func (b *workbook) writeIndex() error {
	const (
		mime  = "application/vnd.openxmlformats-"
		link  = `<Relationship Id="%s" Type="` + relation + `/%s" Target="%s"/>`
		links = `<Relationships xmlns="` + schemas + `package/2006/relationships">%s</Relationships>`
		kind  = `<Override PartName="/xl/%s" ContentType="` + mime + `officedocument.spreadsheetml.%s+xml"/>`
	)
	var sheets, repeated, sheetLinks, kinds []byte
	for n := 1; n <= b.sheets; n++ {
		id := fmt.Sprint("rId", n)
		path := fmt.Sprintf("worksheets/sheet%d.xml", n)
		title := b.sheetTitle(n)
		sheets = fmt.Appendf(sheets, `<sheet name="%s" sheetId="%d" r:id="%s"/>`, appendXML(nil, title), n, id)
		repeated = fmt.Appendf(repeated, `<definedName name="_xlnm.Print_Titles" localSheetId="%d">'%s'!$%d:$%[3]d</definedName>`,
			n-1, appendXML(nil, strings.ReplaceAll(title, "'", "''")), b.top)
		sheetLinks = fmt.Appendf(sheetLinks, link, id, "worksheet", path)
		kinds = fmt.Appendf(kinds, kind, path, "worksheet")
	}
	for _, p := range []struct{ name, xml string }{
		{"xl/styles.xml", b.styles.xml()},
		{"xl/workbook.xml", fmt.Sprintf(`<workbook xmlns="%s" xmlns:r="%s"><bookViews><workbookView/></bookViews><sheets>%s</sheets><definedNames>%s</definedNames></workbook>`,
			mainNS, relation, sheets, repeated)},
		{"xl/_rels/workbook.xml.rels", fmt.Sprintf(links, fmt.Appendf(sheetLinks, link, "styles", "styles", "styles.xml"))},
		{"_rels/.rels", fmt.Sprintf(links, fmt.Sprintf(link, "rId1", "officeDocument", "xl/workbook.xml"))},
		{"[Content_Types].xml", fmt.Sprintf(`<Types xmlns="`+schemas+`package/2006/content-types"><Default Extension="rels" ContentType="`+mime+
			`package.relationships+xml"/><Default Extension="xml" ContentType="application/xml"/>`+kind+kind+`%s</Types>`,
			"workbook.xml", "sheet.main", "styles.xml", "styles", kinds)},
	} {
		if err := b.part(p.name); err != nil {
			return err
		}
		fmt.Fprint(b.out, p.xml)
	}
	return nil
}
