package output

import (
	"fmt"
	"slices"
	"strings"
)

// Builtin returns the built-in types by name, in a new map to which a caller may add its own.
func Builtin() map[string]Type {
	return map[string]Type{"csv": CSV, "fixed": Fixed, "text": Text, "jsonl": JSONL, "xlsx": XLSX, "report": Report, "copybook": Copybook}
}

// only refuses an option that the writer would otherwise pass over in silence.
func (o *Options) only(writer string, taken ...string) error {
	for _, option := range []struct {
		name string
		set  bool
	}{
		{"columns", len(o.Columns) > 0},
		{"format", o.Format != ""},
		{"encoding", o.Encoding != "" && !strings.EqualFold(o.Encoding, "UTF-8")},
		{"delimiter", o.Delimiter != 0},
		{"append", o.Append},
		{"header", o.Header != ""},
		{"record", o.Record != ""},
		{"footer", o.Footer != ""},
		{"sheet", o.Sheet != ""},
		{"title", o.Title != ""},
		{"totals", len(o.Totals) > 0},
		{"layout", o.Copybook != nil},
	} {
		if option.set && !slices.Contains(taken, option.name) {
			return fmt.Errorf("%s does not take %s. Remove it; the options are %s", writer, option.name, strings.Join(taken, ", "))
		}
	}
	return nil
}
