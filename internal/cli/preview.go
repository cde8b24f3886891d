package cli

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"mdmbatch/copybook"
	"mdmbatch/input"
	"mdmbatch/internal/inspect"
	"mdmbatch/record"
)

func (a *app) previewCommand() *cobra.Command {
	var r inspect.PreviewRequest
	var readerFlags []*optionFlag
	cmd := &cobra.Command{
		Use:   "preview FILE",
		Short: "Show a file's columns and first records as mdmbatch reads them",
		Long: `Show a file's columns, or its copybook's fields, and the first records as mdmbatch reads them,
with the reason for each that it rejects. It needs no home or database.

The flags from --encoding on are a task's settings: --record-format is input.recordFormat.`,
		Example: `  mdmbatch preview customers.csv
  mdmbatch preview customers.xlsx --sheet March --records 20
  mdmbatch preview feed.dat --layout feed.cpy --record-format V --segments 'HDR:^H,DTL:^D,TRL:^T'`,
		Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			values, err := optionValues(readerFlags)
			if err != nil {
				return err
			}
			r.File, r.Values = args[0], values
			p, err := inspect.PreviewFile(cmd.Context(), a.parts, r)
			if a.json && err == nil {
				return a.printJSON(previewJSON(p))
			}
			if !a.json && p != nil {
				a.printPreview(filepath.Base(r.File), p, err == nil)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.IntVarP(&r.Records, "records", "n", 5, "show the first `N` records")
	flags.StringVar(&r.Type, "type", "", "the input `TYPE` (default: by the other flags and the file's extension)")
	readerFlags = addOptionFlags(cmd, input.SettableOptions(a.parts.Options.Readers))
	// The options are described in whole sentences, which are longer than a line.
	cmd.SetUsageTemplate(strings.Replace(cmd.UsageTemplate(), "LocalFlags.FlagUsages", "LocalFlags.FlagUsagesWrapped 120", 1))
	return cmd
}

func previewJSON(p *inspect.Preview) any {
	type row struct {
		No     int64           `json:"record_no"`
		Line   int64           `json:"line"`
		Values json.RawMessage `json:"values"`
		Code   string          `json:"reason_code,omitempty"`
		Reason string          `json:"reason,omitempty"`
		Text   string          `json:"record,omitempty"`
	}
	out := struct {
		Type    string               `json:"type"`
		Columns []string             `json:"columns"`
		Fields  []copybook.FieldInfo `json:"fields,omitempty"`
		Records []row                `json:"records"`
		More    bool                 `json:"more"`
	}{Type: p.Type, Columns: p.Schema.Names(), Records: []row{}, More: p.More}
	if p.Layout != nil {
		out.Fields = p.Layout.Fields()
	}
	for _, rec := range p.Records {
		r := row{No: rec.No, Line: rec.Line, Values: p.Schema.AppendJSON(nil, rec.Values)}
		if rec.Reject != nil {
			r.Code = rec.Reject.Code
			r.Reason = rec.Reject.Reason
			r.Text = rec.Reject.Text
		}
		out.Records = append(out.Records, r)
	}
	return out
}

// printPreview is also for a file that failed after p.Records, and is then not readable.
func (a *app) printPreview(name string, p *inspect.Preview, readable bool) {
	switch {
	case p.Layout != nil:
		a.printf("%s, read as %s. The layout has %s:\n\n", name, p.Type, plural(int64(p.Layout.Size()), "byte"))
		a.printTable("  ", layoutTable(p.Layout))
	case len(p.Schema) > 0:
		a.printf("%s, read as %s, has %s: %s\n", name, p.Type, plural(int64(len(p.Schema)), "column"), strings.Join(p.Schema.Names(), ", "))
	}
	if rows, fits := recordTable(p); fits {
		a.printf("\n")
		a.printTable("  ", rows)
	} else {
		for _, rec := range p.Records {
			a.printRecord(p, &rec)
		}
	}
	rejected := slices.DeleteFunc(slices.Clone(p.Records), func(rec inspect.PreviewRecord) bool { return rec.Reject == nil })
	for _, rec := range rejected {
		a.printf("\nRecord %d is rejected as %s: %s\n", rec.No, rec.Reject.Code, rec.Reject.Reason)
		if rec.Reject.Text != "" {
			a.printf("  %s\n", clip(oneLine(rec.Reject.Text), previewWidth))
		}
	}
	switch shown := plural(int64(len(p.Records)), "record"); {
	case !readable:
	case p.More:
		a.printf("\n%s shown, %d rejected. The file goes on; --records shows more.\n", shown, len(rejected))
	default:
		a.printf("\n%s in all, %d rejected.\n", shown, len(rejected))
	}
}

func layoutTable(l *copybook.Layout) table {
	t := table{{"FIELD", "OFFSET", "BYTES", "PICTURE", "READ AS"}}
	var open []int
	for _, f := range l.Fields() {
		open = append(slices.DeleteFunc(open, func(level int) bool { return level >= f.Level }), f.Level)
		picture, kind := f.Picture, f.Kind
		if f.Usage != "DISPLAY" {
			picture = strings.TrimSpace(picture + " " + f.Usage)
		}
		switch {
		case f.Name == "FILLER" && kind != "group":
			kind = "skipped"
		case f.DependingOn != "":
			kind += fmt.Sprintf(", up to %d times by %s", f.Occurs, f.DependingOn)
		case f.Occurs > 0:
			kind += fmt.Sprintf(", %d times", f.Occurs)
		}
		if f.Redefines != "" {
			kind += ", redefines " + f.Redefines
		}
		t.add(fmt.Sprintf("%s%02d %s", strings.Repeat("  ", len(open)-1), f.Level, f.Name), fmt.Sprintf("%6d", f.Offset), fmt.Sprintf("%5d", f.Size), picture, kind)
	}
	return t
}

// previewWidth is the most characters that a table's row, or one value, takes.
const previewWidth = 120

// recordTable puts each record in a row, and reports whether that is the way to show them.
func recordTable(p *inspect.Preview) (t table, fits bool) {
	if p.Layout != nil || len(p.Records) == 0 || slices.ContainsFunc(p.Schema, func(f record.Field) bool { return f.Nested() }) {
		return nil, false
	}
	t.add(append([]string{"Record", "Line"}, p.Schema.Names()...)...)
	for _, rec := range p.Records {
		row := []string{plain(rec.No), plain(rec.Line)}
		if rec.Reject != nil {
			row[0] += " rejected"
		}
		for i := range rec.Values {
			row = append(row, shownValue(&rec.Values[i]))
		}
		t.add(row...)
	}
	width := 0
	for column := range t[0] {
		widest := 0
		for _, row := range t {
			widest = max(widest, utf8.RuneCountInString(row[column]))
		}
		width += widest + 2
	}
	return t, width <= previewWidth
}

func (a *app) printRecord(p *inspect.Preview, rec *inspect.PreviewRecord) {
	a.printf("\nRecord %d", rec.No)
	if rec.Line != rec.No {
		a.printf(", line %d", rec.Line)
	}
	if rec.Reject != nil {
		a.printf(" (rejected)")
	}
	a.printf("\n")
	var t table
	for i := range p.Schema {
		addValue(&t, p.Schema[i].Name, &p.Schema[i], &rec.Values[i])
	}
	a.printTable("  ", t)
}

// addValue lists a value under the names that a template would use. A NULL group, such as that of
// another segment, is left out.
func addValue(t *table, name string, f *record.Field, v *record.Value) {
	switch {
	case f.Kind == record.Group:
		for i := range v.Items {
			addValue(t, name+"."+f.Fields[i].Name, &f.Fields[i], &v.Items[i])
		}
	case f.Kind == record.List && len(v.Items) == 0:
		t.add(name, "(no items)")
	case f.Kind == record.List:
		for i := range v.Items {
			addValue(t, fmt.Sprintf("%s.%d", name, i+1), &f.Fields[0], &v.Items[i])
		}
	default:
		t.add(name, shownValue(v))
	}
}

// shownValue quotes text whose spaces or line breaks would otherwise not be seen.
func shownValue(v *record.Value) string {
	text := clip(v.Text, previewWidth)
	if v.Null {
		return "(null)"
	} else if text != strings.TrimSpace(oneLine(text)) {
		return fmt.Sprintf("%q", text)
	}
	return text
}
