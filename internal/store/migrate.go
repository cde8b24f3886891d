package store

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"log/slog"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/rivermigrate"
)

// A migration named *.sqlite.sql or *.postgres.sql is for that database; any other is for both.
//
//go:embed migrations/*.sql
var migrationFiles embed.FS

// upToDate reports whether every migration is applied. It takes no lock.
func (s *Store) upToDate(ctx context.Context) bool {
	var ours int64
	err := s.writer.QueryRowContext(ctx, `SELECT max(version_id) FROM mdmbatch_version`).Scan(&ours)
	if err != nil || ours != lastVersion(migrationFiles, "migrations") {
		return false
	}
	rivers, err := s.riverVersion(ctx)
	return err == nil && rivers == s.knownRiverVersion()
}

func (s *Store) knownRiverVersion() int64 {
	return lastVersion(s.riverDriver().GetMigrationFS("main"), "migration/main")
}

func lastVersion(files fs.FS, dir string) (last int64) {
	entries, _ := fs.ReadDir(files, dir)
	for _, entry := range entries {
		version, _ := goose.NumericComponent(entry.Name())
		last = max(last, version)
	}
	return last
}

// migrate runs River's migrations and then ours. The caller holds a lock that keeps other processes out.
func (s *Store) migrate(ctx context.Context, dialect goose.Dialect, otherSuffix string) error {
	files, err := fs.Sub(migrationFiles, "migrations")
	if err != nil {
		return err
	}
	others, err := fs.Glob(files, "*"+otherSuffix)
	if err != nil {
		return err
	}
	ours, err := goose.NewProvider(dialect, s.writer.DB, files,
		goose.WithTableName("mdmbatch_version"), goose.WithExcludeNames(others), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	current, target, err := ours.GetVersions(ctx)
	if err != nil {
		return err
	}
	if current > target {
		return fmt.Errorf("a newer mdmbatch has written it (format %d; this one reads up to %d). Upgrade mdmbatch", current, target)
	}
	found, _ := s.riverVersion(ctx) // A new database has no version to read.
	if known := s.knownRiverVersion(); found > known {
		return fmt.Errorf("a newer mdmbatch has written it (queue format %d; this one reads up to %d). Upgrade mdmbatch", found, known)
	}
	rivers, err := rivermigrate.New(s.riverDriver(), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	if _, err := rivers.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}
	if current < target {
		_, err = ours.Up(ctx)
	}
	return err
}
