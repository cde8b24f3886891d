package config

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/ianaindex"

	"mdmbatch/copybook"
	"mdmbatch/record"
)

// readerSettings are the keys of a job's readers, for a task that has no job file.
var readerSettings = []setting{
	{key: "input.encoding", scope: Task, value: to(optional(encoding), func(s *Settings) *string { return &s.Input.Encoding }),
		doc: "The encoding of input files. Unless set, it is UTF-8, and cp037 for a copybook."},
	{key: "input.delimiter", def: "auto", scope: Task, value: to(delimiter, func(s *Settings) *rune { return &s.Input.Delimiter }),
		doc: "What separates the fields of a CSV file. With auto the title line decides."},
	{key: "input.sheet", scope: Task, value: to(line, func(s *Settings) *string { return &s.Input.Sheet }),
		doc: "The name or number of a workbook's sheet."},
	{key: "input.skip", def: "0", scope: Task, value: to(number(0, math.MaxInt32), func(s *Settings) *int { return &s.Input.Skip }),
		doc: "How many lines or rows to pass over before the titles or the first record."},
	{key: "input.columns", scope: Task, value: to(columns, func(s *Settings) *[]record.Column { return &s.Input.Columns }),
		doc: "The columns of a file that has no title line. With places, the file is of fixed width."},
	{key: "input.bytes", def: "false", scope: Task, value: to(boolean, func(s *Settings) *bool { return &s.Input.Bytes }),
		doc: "Whether those places count bytes, not characters."},
	{key: "input.layout", scope: Task, value: to(line, func(s *Settings) *string { return &s.Input.Layout }),
		doc: "The COBOL copybook of a mainframe file. It must lie in properties/, jobs/, input/ or input.roots, and a relative name is looked for in the first three, in that order."},
	{key: "input.recordFormat", scope: Task, value: to(optional(oneOf("F", "FB", "V", "text")), func(s *Settings) *string { return &s.Input.Copybook.RecordFormat }),
		doc: "Whether a mainframe file's records have one length, an RDW or a line end."},
	{key: "input.recordLength", scope: Task, value: to(optional(number(1, record.MaxSize)), func(s *Settings) *int { return &s.Input.Copybook.RecordLength }),
		doc: "The length of F records that are longer than the layout."},
	{key: "input.segments", scope: Task, value: to(segments, func(s *Settings) *[]copybook.Segment { return &s.Input.Copybook.Segments }),
		doc: "The layout's record types, each with a regular expression that its records start with."},
	{key: "input.dependingOn", scope: Task, value: to(optional(oneOf("full", "shrink")), func(s *Settings) *string { return &s.Input.Copybook.DependingOn }),
		doc: "Whether an array with DEPENDING ON keeps its full size in the file."},
	{key: "input.rdwByteOrder", scope: Task, value: to(byteOrder, func(s *Settings) *string { return &s.Input.Copybook.RDWByteOrder }),
		doc: "The byte order of an RDW."},
	{key: "input.rdwExcludesItself", def: "false", scope: Task, value: to(boolean, func(s *Settings) *bool { return &s.Input.Copybook.RDWExcludesItself }),
		doc: "Whether an RDW counts only the data after it."},
	{key: "input.floats", scope: Task, value: to(optional(oneOf("ibm", "ieee")), func(s *Settings) *string { return &s.Input.Copybook.Floats }),
		doc: "The kind of float in COMP-1 and COMP-2 fields."},
	{key: "input.byteOrder", scope: Task, value: to(byteOrder, func(s *Settings) *string { return &s.Input.Copybook.ByteOrder }),
		doc: "The byte order of COMP-5 fields and IEEE floats."},
	{key: "input.asText", scope: Task, value: to(listOf(name), func(s *Settings) *[]string { return &s.Input.Copybook.AsText }),
		doc: "Whole numbers of the layout that keep their leading zeros."},
}

var (
	encoding = kind[string]{"an IANA name such as UTF-8, UTF-16LE or windows-1252; for a copybook cp037, cp1047, cp1140, cp500, cp273 or ascii",
		func(t, _ string) (string, bool) {
			e, err := ianaindex.IANA.Encoding(t)
			return t, err == nil && e != nil || copybook.HasEncoding(t)
		}}
	byteOrder = optional(oneOf("big", "little"))
	columns   = optional(kind[[]record.Column]{"different names such as ID,NAME, or each with its places, such as ID:1-10,NAME:11-30", parseColumns})
	segments  = optional(kind[[]copybook.Segment]{"groups with their patterns, such as COMPANY:^C,PERSON:^P", parseSegments})

	columnPattern = regexp.MustCompile(`^\s*([^:=]*[^:=\s])\s*(?:[:=]\s*(\d{1,9})\s*-\s*(\d{1,9})\s*)?$`)
	// segmentStart leaves alone the comma of a pattern such as .{2,4}C.
	segmentStart = regexp.MustCompile(`(?:^|\s*,)\s*([\w.-]+)\s*[:=]\s*`)
)

func parseColumns(t, _ string) (all []record.Column, ok bool) {
	seen := map[string]bool{}
	for item := range strings.SplitSeq(t, ",") {
		m := columnPattern.FindStringSubmatch(item)
		if m == nil || seen[record.Fold(m[1])] {
			return nil, false
		}
		seen[record.Fold(m[1])] = true
		c, placed := record.Column{Name: m[1]}, m[2] != ""
		// The pattern admits only numbers that fit, and none is 0.
		c.From, _ = strconv.Atoi(m[2])
		c.To, _ = strconv.Atoi(m[3])
		if all = append(all, c); placed != (all[0].From > 0) || placed && (c.From < 1 || c.To < c.From || c.To > record.MaxSize) {
			return nil, false
		}
	}
	return all, true
}

func parseSegments(t, _ string) (all []copybook.Segment, ok bool) {
	starts := segmentStart.FindAllStringSubmatchIndex(t, -1)
	for i, m := range starts {
		end := len(t)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		s := copybook.Segment{Group: t[m[2]:m[3]], Pattern: t[m[1]:end]}
		if _, err := regexp.Compile(s.Pattern); err != nil || s.Pattern == "" {
			return nil, false
		}
		all = append(all, s)
	}
	return all, len(starts) > 0 && starts[0][0] == 0
}
