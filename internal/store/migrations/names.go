// Package migrations holds the SQL that makes the task database, and tells which names it takes there.
package migrations

import (
	"embed"
	"io/fs"
	"regexp"
	"strings"
	"sync"
)

//go:embed *.sql
var files embed.FS

// Tables returns the set of the tables that the migrations make, in lower case.
var Tables = sync.OnceValue(func() map[string]bool { return created("TABLE") })

// Triggers returns the set of the triggers that the migrations make, in lower case.
var Triggers = sync.OnceValue(func() map[string]bool { return created("TRIGGER") })

func created(kind string) map[string]bool {
	pattern := regexp.MustCompile(`(?i)CREATE ` + kind + ` (?:IF NOT EXISTS )?(\w+)`)
	names := map[string]bool{}
	// Embedded files can always be read.
	paths, _ := fs.Glob(files, "*.sql")
	for _, path := range paths {
		text, _ := files.ReadFile(path)
		for _, match := range pattern.FindAllSubmatch(text, -1) {
			names[strings.ToLower(string(match[1]))] = true
		}
	}
	return names
}
