package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

func ebcdic(t *testing.T, text string) string {
	t.Helper()
	data, err := charmap.CodePage037.NewEncoder().String(text)
	must(t, err)
	return data
}

// workbook returns an .xlsx file with notes on its first sheet, and the rows on the sheet Data.
func workbook(t *testing.T, rows ...[]any) string {
	t.Helper()
	f := excelize.NewFile()
	defer f.Close()
	must(t, f.SetCellValue("Sheet1", "A1", "Notes"))
	_, err := f.NewSheet("Data")
	must(t, err)
	for i, row := range rows {
		must(t, f.SetSheetRow("Data", "A"+sequence(i + 1)[i], &row))
	}
	data, err := f.WriteToBuffer()
	must(t, err)
	return data.String()
}

func (tg *target) wantBodies(t *testing.T, task taskID, want ...string) {
	t.Helper()
	var got []string
	for _, r := range tg.requests(task) {
		got = append(got, strings.TrimSpace(r.body))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("task %d sent\n%q\nwant\n%q", task, got, want)
	}
}

func runWith(definition, file string, settings ...string) []string {
	args := []string{"run", definition, "--file", file}
	for _, s := range settings {
		args = append(args, "--set", s)
	}
	return args
}

const partyLayout = "01 PARTY.\n 05 ID PIC 9(3).\n 05 NAME PIC X(6).\n"

func TestEveryReaderFillsAClassicTemplate(t *testing.T) {
	tg := newTarget(t, succeed)
	h := onSQLite(t, "", tg.property(), "runtime.override.input.copybook=input.asText=ID", "input.duplicate=allow")
	h.define(t, 500, "Add", "ID", "<P><Id><<ID>></Id><N><<NAME>></N></P>")
	h.write(t, "properties/party.cpy", partyLayout)
	h.write(t, "jobs/types.cbl", "01 A.\n 05 ID PIC 9(3).\n 05 NAME PIC X(6).\n01 B.\n 05 OTHER PIC X(9).\n")
	h.write(t, "input/layout.txt", partyLayout)
	book := workbook(t, []any{"Id", "Name"}, []any{"007", "Zoë&Co"}, []any{123, "Bo"})
	host := ebcdic(t, "007Zoë&Co123Bo    ")
	for _, c := range []struct{ file, data, inputType, settings string }{
		{"a.xlsx", book, "", ""},
		{"b.bin", book, "xlsx", "input.sheet=2"},
		{"c.XLSX", book, "auto", "input.sheet=data;input.skip=1;input.columns=ID,NAME"},
		{"d.ndjson", `{"id":"007","name":"Zoë&Co"}` + "\n" + `{"id":"123","name":"Bo"}`, "", ""},
		{"e.txt", "1,2\n007,Zoë&Co\n123,Bo\n", "", "input.skip=1;input.columns=ID, NAME"},
		{"f.txt", "007Zoë&Co\n123Bo\n", "", "input.columns=ID:1-3,NAME:4-9"},
		{"g.txt", "007Zoë&Co\n123Bo\n", "fixed", "input.columns=ID=1-3,NAME=4-10;input.bytes=true"},
		{"h.dat", host, "copybook", "input.layout=party.cpy"},
		{"i.dat", host, "", "input.layout=layout.txt;input.encoding=cp500"},
		{"j.dat", "\x00\x0d\x00\x00" + host[:9] + "\x00\x0d\x00\x00" + host[9:], "", `input.layout=types.cbl;input.recordFormat=v;input.segments=B:\D{1,3},A:\d`},
	} {
		h.write(t, "input/"+c.file, c.data)
		comment := ""
		if c.inputType != "" {
			comment += "<InputType>" + c.inputType + "</InputType>"
		}
		if c.settings != "" {
			comment += "<RuntimeOverride>" + c.settings + "</RuntimeOverride>"
		}
		args := runWith("Add", c.file)
		if comment != "" {
			args = append(args, "--comment", comment)
		}
		tg.wantBodies(t, h.ended(t, 0, args...).id, "<P><Id>007</Id><N>Zoë&amp;Co</N></P>", "<P><Id>123</Id><N>Bo</N></P>")
	}
}

func TestBadLayoutsAndMainframeFilesSendNothing(t *testing.T) {
	tg := newTarget(t, succeed)
	h := onSQLite(t, "", tg.property())
	h.define(t, 500, "Add", "ID", "<P><<ID>></P>")
	h.write(t, "properties/party.cpy", partyLayout)
	h.write(t, "properties/sync.cpy", "01 A.\n 05 ID PIC 9(3) COMP SYNC.\n")
	h.write(t, "properties/night.properties", "Submitter.password=hunter2\n")
	h.write(t, "elsewhere/party.cpy", partyLayout)
	h.write(t, "input/cut.dat", ebcdic(t, "007Zoë&Co123B"))
	for setting, want := range map[string]string{
		"input.layout=party.cpy":                           "does not divide",
		"input.layout=sync.cpy":                            "sync.cpy, line 2",
		"input.layout=none.cpy":                            "there is no",
		"input.layout=night.properties":                    "must end in",
		"input.layout=../elsewhere/party.cpy":              "outside",
		"input.layout=" + h.path("elsewhere", "party.cpy"): "input.roots",
		"ReaderQueue=copybook":                             "input.layout",
	} {
		row := h.ended(t, 1, runWith("Add", "cut.dat", setting)...)
		if wantMentions(t, row.reason, want); strings.Contains(strings.ToLower(row.reason), "hunter2") {
			t.Errorf("the reason quotes a password: %s", row.reason)
		}
		tg.wantBodies(t, row.id)
	}
	h.write(t, "jobs/late.yaml", "steps:\n- {name: first, script: {datasource: dw, sql: CREATE TABLE early (n TEXT)}}\n"+
		"- {name: copy, read: csv, write: [{copybook: {file: a.dat, layout: ../properties/party.cpy, recordFormat: U}}]}")
	wantMentions(t, h.ended(t, 1, runWith("late", "cut.dat")...).reason, "late.yaml:3", "recordFormat")
	h.wantRows(t, "SELECT count(*) FROM sqlite_master WHERE name = 'early'", "0")
}

func TestGroupsAndArraysKeepTheirShape(t *testing.T) {
	tg := newTarget(t, succeed)
	h := onSQLite(t, "", tg.property())
	h.write(t, "jobs/party.cpy", `01 PARTY.
 05 WHO.
  10 FULL-NAME PIC X(3).
  10 BORN PIC 9(8).
 05 N PIC 9.
 05 CARDS OCCURS 0 TO 3 DEPENDING ON N.
  10 DUE PIC S9V99 COMP-3.
`)
	host := ebcdic(t, "Ann010219902") + "\x12\x5c\x05\x0d" + ebcdic(t, "  ")
	h.write(t, "input/p.dat", host)
	const request = "<P><N><<WHO.FULL_NAME>></N><<#CARDS>><D><<DUE>></D><</CARDS>><L><<CARDS.2.DUE>></L></P>"
	const want = "<P><N>Ann</N><D>1.25</D><D>-0.50</D><L>-0.50</L></P>"
	h.define(t, 500, "Add", "", request)
	tg.wantBodies(t, h.ended(t, 0, runWith("Add", "p.dat", "input.layout=party.cpy")...).id, want)

	h.write(t, "jobs/shape.yaml", `
steps:
  - name: shape
    read: {copybook: {layout: party.cpy}}
    fields: {WHO.BORN: {type: date, format: ddMMyyyy}}
    process: [{set: {LABEL: 'WHO.FULL_NAME + "!"', SUM: "CARDS[0].DUE + CARDS[1].DUE"}}]
    write: [{submit: {template: "`+request+`"}}, {jsonl: {file: p.jsonl}}]
  - name: copy
    read: {copybook: {layout: party.cpy}}
    write: [{copybook: {file: "`+filepath.ToSlash(h.path("all.dat"))+`", layout: party.cpy, recordFormat: V, append: true}}]
`)
	for range 2 {
		row := h.ended(t, 0, runWith("shape", "p.dat", "input.duplicate=allow")...)
		tg.wantBodies(t, row.id, want)
		wantFile(t, h.output(row, "p.jsonl"), `{"WHO":{"FULL_NAME":"Ann","BORN":"1990-02-01"},"N":2,"CARDS":[{"DUE":1.25},{"DUE":-0.50}],"LABEL":"Ann!","SUM":0.75}`+"\n")
	}
	wantFile(t, h.path("all.dat"), strings.Repeat("\x00\x14\x00\x00"+host[:16], 2))
}

// Each file that a writer makes is read back, so every pair of a reader and a writer is tried.
func TestDigitsSurviveFromAnyReaderToAnyWriter(t *testing.T) {
	const a, b, c = "12345678901234567890.12", "9007199254740993", "007"
	tg := newTarget(t, succeed)
	h := onSQLite(t, "CREATE TABLE copy (a TEXT, b INTEGER, c TEXT); CREATE TABLE source AS SELECT '"+a+"' AS A, "+b+" AS B, '007' AS C", tg.property())
	h.write(t, "jobs/n.cpy", "01 R.\n 05 A PIC 9(20)V99 COMP-3.\n 05 B PIC 9(18) COMP.\n 05 C PIC X(3).\n")
	h.write(t, "input/n.csv", "A,B,C\n"+a+","+b+",007\n")
	h.write(t, "input/n.fixed", a+b+c+"\n")
	h.write(t, "input/n.jsonl", `{"A":`+a+`,"B":`+b+`,"C":"007"}`)
	h.write(t, "input/n.xlsx", workbook(t, []any{"A", "B", "C"}, []any{a, b, c}))
	h.write(t, "input/n.copybook", "\x01\x23\x45\x67\x89\x01\x23\x45\x67\x89\x01\x2f"+"\x00\x20\x00\x00\x00\x00\x00\x01"+ebcdic(t, c))
	formats := map[string]string{"csv": "", "jsonl": "", "xlsx": "sheet: Data", "fixed": "columns: {A: 1-23, B: 24-39, C: 40-42}", "copybook": "layout: n.cpy"}
	spec := func(format, folder string) string {
		return "{" + format + `: {file: "` + folder + "n." + format + `", ` + formats[format] + "}}"
	}
	const submit = `{submit: {template: "<N><<A>> <<B>> <<C>></N>"}}`
	readers, writers, readBack := []string{"{sql: {datasource: dw, query: SELECT * FROM source}}"}, submit, ""
	for format := range formats {
		readers, writers = append(readers, spec(format, "")), writers+", "+spec(format, "")
		readBack += "- {name: " + format + ", read: " + spec(format, "<<job.output>>/") + ", write: [{table: {datasource: dw, name: copy}}]}\n"
	}
	for _, reader := range readers {
		h.write(t, "jobs/digits.yaml", "steps:\n- {name: all, read: "+reader+", write: ["+writers+"]}\n"+readBack)
		tg.wantBodies(t, h.ended(t, 0, "run", "digits").id, "<N>"+a+" "+b+" 007</N>")
	}
	h.wantRows(t, "SELECT a, b, c, count(*) FROM copy GROUP BY a, b, c", a+","+b+",007,30")
}

func TestFilesSavedOnWindows(t *testing.T) {
	utf16 := func(text string) string {
		data, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		must(t, err)
		return data
	}
	for name, encode := range map[string]func(string) string{"UTF-8 with a mark": func(text string) string { return "\uFEFF" + text }, "UTF-16": utf16} {
		t.Run(name, func(t *testing.T) {
			tg := newTarget(t, succeed)
			h := onSQLite(t, "")
			save := func(name, text string) { h.write(t, name, encode(strings.ReplaceAll(text, "\n", "\r\n"))) }
			save("Batch.properties", tg.property()+"\njob.requesterName=Zoë\n"+readFile(t, h.path("Batch.properties")))
			save("jobs/add.xml", "<P by=\"<<requesterName>>\">é <<ID>> <<NAME>></P>\n")
			save("jobs/party.cpy", partyLayout)
			save("jobs/job.yaml", "steps:\n  - name: add\n    read:\n      copybook: {layout: party.cpy}\n    write:\n      - submit: {template: add.xml}\n")
			save("input/p.csv", "Id;Name\n123;Bo\n")
			h.write(t, "input/p.dat", ebcdic(t, "123Bo    "))
			h.mustRun(t, "define", "Add", "--template", "jobs/add.xml")
			for _, args := range [][]string{runWith("Add", "p.csv"), runWith("Add", "p.dat", "input.layout=party.cpy"), runWith("job", "p.dat")} {
				tg.wantBodies(t, h.ended(t, 0, args...).id, `<P by="Zoë">é 123 Bo</P>`)
			}
		})
	}
}

func TestSpreadsheetNumbersThatLostDigitsAreNotSent(t *testing.T) {
	tg := newTarget(t, succeed)
	h := onSQLite(t, "", tg.property())
	h.define(t, 500, "Add", "ID", "<P><<ID>> <<RATE>></P>")
	h.write(t, "input/a.xlsx", workbook(t, []any{"ID", "RATE"}, []any{1.00234e17, 1}, []any{5, 1.32342}))
	row := h.ended(t, 3, runWith("Add", "a.xlsx")...)
	tg.wantBodies(t, row.id, "<P>5 1.32342</P>")
	wantMentions(t, readFile(t, h.output(row, "failed.csv")), "DIGITS_LOST", "cell A2")
}
