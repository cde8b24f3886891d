package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"
)

// Assignments returns what the file itself sets outside the scope Daemon.
func (f *File) Assignments() []Assignment { return f.assignments }

// InputOverride returns what runtime.override.input.<inputType> sets.
func (f *File) InputOverride(inputType string) []Assignment {
	return f.overrides[inputOverride+strings.ToLower(inputType)]
}

// DefinitionOverride returns what runtime.override.jobdef.<idOrName> sets.
func (f *File) DefinitionOverride(idOrName string) []Assignment {
	return f.overrides[definitionOverride+strings.ToLower(idOrName)]
}

// Extension reads what an ExtProperties file in $home/properties sets. The name comes from a task
// row, so neither it nor a symbolic link may lead out of that folder.
func (f *File) Extension(bareName string) (assignments []Assignment, warnings []string, err error) {
	folder := filepath.Join(f.Settings.Home, propertiesFolder)
	if strings.ContainsAny(bareName, `/\:`) || strings.HasPrefix(bareName, ".") || strings.ContainsFunc(bareName, unicode.IsControl) {
		return nil, nil, fmt.Errorf("ExtProperties %s is not a bare name: name a file in %s, without any folder", clip(bareName), folder)
	}
	file := bareName
	if !strings.EqualFold(filepath.Ext(file), ".properties") {
		file += ".properties"
	}
	content, err := readText(func(n string) (*os.File, error) { return os.OpenInRoot(folder, n) }, file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, fmt.Errorf("ExtProperties: there is no file %s in %s: correct the name, or have the administrator add it", clip(file), folder)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("ExtProperties: %s must be a readable file that lies in %s: %w", clip(file), folder, err)
	}
	entries, warnings, err := parseProperties(content, file)
	if err != nil {
		return nil, nil, err
	}
	c := checker{expander: f.catalog.newExpander(f.Settings.Home, sources{}, f.entries, entries), extension: true}
	if err := c.check(entries); err != nil {
		return nil, nil, err
	}
	return c.assignments, append(warnings, c.warnings...), nil
}
