package input_test

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"html"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"mdmbatch/input"
)

// A book is a workbook to write. Its fields are XML.
type book struct {
	tabs                     []tab
	settings, styles, shared string
}

type tab struct {
	name, rows string
	hidden     bool
}

func oneSheet(rows string) book { return book{tabs: []tab{{name: "Data", rows: rows}}} }

func (b book) parts() map[string]string {
	relation := func(id, kind, target string) string {
		return fmt.Sprintf(`<Relationship Id=%q Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/%s" Target=%q/>`, id, kind, target)
	}
	parts := map[string]string{
		"_rels/.rels":          "<Relationships>" + relation("a", "officeDocument", "xl/workbook.xml") + "</Relationships>",
		"xl/styles.xml":        "<styleSheet>" + b.styles + "</styleSheet>",
		"xl/sharedStrings.xml": "<sst>" + b.shared + "</sst>",
	}
	sheets, related := "", relation("a", "styles", "styles.xml")+relation("b", "sharedStrings", "/xl/sharedStrings.xml")
	for i, t := range b.tabs {
		id, state := strconv.Itoa(i+1), "visible"
		if t.hidden {
			state = "hidden"
		}
		sheets += fmt.Sprintf(`<sheet name=%q state=%q r:id=%q/>`, t.name, state, id)
		related += relation(id, "worksheet", "worksheets/sheet"+id+".xml")
		parts["xl/worksheets/sheet"+id+".xml"] = `<?xml version="1.0"?>` + "\n<worksheet><sheetData>" + t.rows + "</sheetData></worksheet>\n"
	}
	parts["xl/workbook.xml"] = "<workbook>" + b.settings + "<sheets>" + sheets + "</sheets></workbook>"
	parts["xl/_rels/workbook.xml.rels"] = "<Relationships>" + related + "</Relationships>"
	return parts
}

func (b book) file() string { return zipped(b.parts()) }

func zipped(parts map[string]string) string {
	var b strings.Builder
	w := zip.NewWriter(&b)
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		noError(io.WriteString(noError(w.Create(name)), parts[name]))
	}
	noError(0, w.Close())
	return b.String()
}

func noError[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func textCell(text string) string {
	return `<c t="inlineStr"><is><t>` + html.EscapeString(text) + "</t></is></c>"
}

// grid returns a row for each line, with a cell for each piece between bars. A piece is text, or XML
// if it starts with <.
func grid(lines ...string) string {
	var b strings.Builder
	for _, line := range lines {
		b.WriteString("<row>")
		for cell := range strings.SplitSeq(line, "|") {
			if !strings.HasPrefix(cell, "<") {
				cell = textCell(cell)
			}
			b.WriteString(cell)
		}
		b.WriteString("</row>")
	}
	return b.String()
}

// sharedSheet is the contract's file.
func sharedSheet(values ...string) string {
	var shared strings.Builder
	lines := []string{"id|value"}
	for i, v := range values {
		shared.WriteString("<si><t>" + html.EscapeString(v) + "</t></si>")
		lines = append(lines, fmt.Sprintf(`<c><v>%d</v></c>|<c t="s"><v>%[1]d</v></c>`, i))
	}
	b := oneSheet(grid(lines...))
	b.shared = shared.String()
	return b.file()
}

func workbookOf(file string, src input.Source) input.Source {
	if src.Name == "" {
		src.Name = "in.xlsx"
	}
	src.Data, src.File = strings.NewReader(file), io.NewSectionReader(strings.NewReader(file), 0, int64(len(file)))
	return src
}

// withArchive gives a source the File that matches its Data, and fails where that does.
func withArchive(open input.Type) input.Type {
	return func(ctx context.Context, src input.Source) (input.Reader, error) {
		if src.Data != nil {
			data, err := io.ReadAll(src.Data)
			if src.File = io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))); err != nil {
				src.File = io.NewSectionReader(failingEnd{src.File, err}, 0, int64(len(data))+1)
			}
		}
		return open(ctx, src)
	}
}

type failingEnd struct {
	io.ReaderAt
	err error
}

func (f failingEnd) ReadAt(p []byte, at int64) (int, error) {
	if n, err := f.ReaderAt.ReadAt(p, at); err != nil {
		return n, f.err
	}
	return len(p), nil
}
