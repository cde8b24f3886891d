package ops

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"mdmbatch/config"
	"mdmbatch/internal/home"
)

// A NewHome is a home that is ready for use.
type NewHome struct {
	Dir    string `json:"home"`
	Config string `json:"config"`
	// Written is false when the settings were already there.
	Written bool `json:"written"`
}

// ConfigIn returns the path of the Batch.properties that a home has, or is to get.
func ConfigIn(dir string) string {
	plain := filepath.Join(dir, "Batch.properties")
	nested := filepath.Join(dir, "properties", "Batch.properties")
	if _, err := os.Lstat(plain); err != nil {
		if _, err := os.Stat(nested); err == nil {
			return nested
		}
	}
	return plain
}

// Init adds what a home lacks of its settings, folders and database. It overwrites nothing.
func Init(ctx context.Context, configPath string, parts Parts) (h NewHome, err error) {
	if err := home.ActAsOwner(filepath.Dir(configPath)); err != nil {
		return h, err
	}
	if err := os.MkdirAll(filepath.Dir(configPath), 0o750); err != nil {
		return h, err
	}
	f, err := os.OpenFile(configPath, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o640)
	h.Written = err == nil
	if h.Written {
		_, err = f.WriteString(config.Annotated(parts.Options))
		err = errors.Join(err, f.Close())
		if err != nil {
			return h, errors.Join(err, os.Remove(configPath))
		}
	} else if !errors.Is(err, fs.ErrExist) {
		return h, err
	}
	o, err := Open(ctx, configPath, parts)
	if err != nil {
		return h, err
	}
	defer o.Close()
	h.Dir, h.Config = o.home.Settings().Home, o.Config().Path
	for _, folder := range []string{"input", "logs", "properties"} {
		if err := os.MkdirAll(filepath.Join(h.Dir, folder), 0o750); err != nil {
			return h, err
		}
	}
	return h, nil
}
