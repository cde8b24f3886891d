package input

import (
	"context"
	"path"
	"strings"
)

// Auto is the Type that reads a file as TypeFor says.
func Auto(ctx context.Context, src Source) (Reader, error) {
	return Builtin()[TypeFor(src.Name)](ctx, src)
}

// TypeFor returns the name of the built-in type for a file's extension, looking past .gz. Any that it
// does not know is csv, as are .tsv and .txt: that reader finds the delimiter, and names a file of another kind.
func TypeFor(fileName string) string {
	switch path.Ext(strings.TrimSuffix(strings.ToLower(fileName), ".gz")) {
	case ".jsonl", ".ndjson", ".json":
		return "jsonl"
	case ".xlsx", ".xlsm", ".xls":
		return "xlsx"
	}
	return "csv"
}
