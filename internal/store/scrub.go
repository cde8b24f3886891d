package store

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"mdmbatch/internal/store/migrations"
)

const (
	// mostRewritten is the most bytes in use at which the file is rewritten. Other writers wait meanwhile.
	mostRewritten = 64 << 20
	// pagesAtOnce is the most pages that one transaction overwrites.
	pagesAtOnce = 1024
)

// Scrub removes the bytes of deleted records from SQLite's file and its write-ahead log. It costs one
// small query when there are none. On PostgreSQL it does nothing.
func (s *Store) Scrub(ctx context.Context) error { return s.scrub(ctx, mostRewritten) }

func (s *Store) scrub(ctx context.Context, rewriteUpTo int64) error {
	d, isSQLite := s.dialect.(*sqliteDialect)
	if !isSQLite {
		return nil
	}
	err := s.scrubFile(ctx, d, rewriteUpTo)
	if d.logEmptied.Load() {
		return err
	}
	return errors.Join(err, s.emptyLog(ctx, d))
}

// scrubFile rewrites the file if it can, which leaves nothing behind and gives the room back. Otherwise
// it overwrites all that is unused.
func (s *Store) scrubFile(ctx context.Context, d *sqliteDialect, rewriteUpTo int64) error {
	var lastDue int64
	err := s.read(ctx).get(&lastDue, `SELECT coalesce(max(id), 0) FROM scrub_due`)
	if err != nil || lastDue == 0 {
		return err
	}
	rewrite, err := s.mayRewrite(ctx, d, rewriteUpTo)
	if err != nil {
		return err
	}
	d.logEmptied.Store(false)
	if err := s.dropFiller(ctx); err != nil {
		return err
	}
	if rewrite {
		err = s.rewrite(ctx)
	} else {
		err = errors.Join(s.clearSlack(ctx), s.clearFreePages(ctx))
	}
	if err != nil {
		return err
	}
	return s.write(ctx, func(t *tx) error { return t.exec(`DELETE FROM scrub_due WHERE id <= $1`, lastDue) })
}

// mayRewrite reports whether VACUUM would be quick, has room for its two copies, and changes nothing
// that a user can see. It numbers anew the rows of a table with no key, whose rowid a job may hold.
func (s *Store) mayRewrite(ctx context.Context, d *sqliteDialect, upTo int64) (bool, error) {
	size, err := s.fileSize(ctx)
	if err != nil || size.used() > upTo || diskRoom(d.path, size.total()) < 2*size.used() {
		return false, err
	}
	keyless, err := list[string](s.read(ctx), `SELECT name FROM sqlite_schema m WHERE type = 'table' AND rootpage > 0
		AND substr(name, 1, 7) <> 'sqlite_' AND NOT EXISTS (SELECT 1 FROM pragma_table_info(m.name) WHERE pk > 0)`)
	if err != nil {
		return false, err
	}
	for _, table := range keyless {
		if migrations.Tables()[strings.ToLower(table)] {
			continue
		}
		var hasGaps bool
		query := fmt.Sprintf(`SELECT coalesce(min(_rowid_) <> 1 OR max(_rowid_) <> count(*), FALSE) FROM "%s"`, strings.ReplaceAll(table, `"`, `""`))
		if err := s.reader.GetContext(ctx, &hasGaps, query); err != nil || hasGaps {
			return false, fromDB(err)
		}
	}
	return true, nil
}

func (s *Store) rewrite(ctx context.Context) error {
	defer s.dialect.turn(false)()
	_, err := s.writer.ExecContext(ctx, `VACUUM`)
	return fromDB(err)
}

// clearFreePages fills the free pages with zeros and frees them again. It does a little at a time, so
// that running tasks get their turn.
func (s *Store) clearFreePages(ctx context.Context) error {
	size, err := s.fileSize(ctx)
	// Pages that are freed meanwhile are left for the next time, or a busy database would never be done.
	for rounds := size.FreePages/pagesAtOnce + 2; err == nil && rounds > 0 && size.FreePages > 0; rounds-- {
		// Each page starts with the number of the next. The quarter stays in the row's own page, so that
		// the last page too is written to its end.
		const pageNumberSize = 4
		zeros := min(size.FreePages, pagesAtOnce)*(size.PageSize-pageNumberSize) + size.PageSize/4
		err = s.write(ctx, func(t *tx) error { return t.exec(`INSERT INTO scrub_filler (zeros) VALUES (zeroblob($1))`, zeros) })
		if err == nil {
			size, err = s.fileSize(ctx)
		}
	}
	return errors.Join(err, s.dropFiller(ctx))
}

func (s *Store) dropFiller(ctx context.Context) (err error) {
	for dropped := int64(1); dropped > 0 && err == nil; {
		err = s.write(ctx, func(t *tx) (err error) {
			dropped, err = t.count(`DELETE FROM scrub_filler WHERE id = (SELECT max(id) FROM scrub_filler)`)
			return err
		})
	}
	return err
}

// emptyLog moves the write-ahead log into the file, and cuts it to nothing. A reader can prevent that,
// and writers wait while it is waited for. So it gives up soon, and the next Scrub tries again.
func (s *Store) emptyLog(ctx context.Context, d *sqliteDialect) error {
	defer d.turn(false)()
	conn, err := s.writer.Connx(ctx)
	if err != nil {
		return fromDB(err)
	}
	defer conn.Close()
	// The usual patience has to come back, so nothing from here on may be cancelled.
	ctx = context.WithoutCancel(ctx)
	if _, err := conn.ExecContext(ctx, `PRAGMA busy_timeout = 50`); err != nil {
		return fromDB(err)
	}
	var busy, frames, moved int64
	err = conn.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &frames, &moved)
	d.logEmptied.Store(err == nil && busy == 0)
	_, restoreErr := conn.ExecContext(ctx, `PRAGMA busy_timeout = `+busyTimeoutMs)
	return fromDB(errors.Join(err, restoreErr))
}

// overwriteDeleted has SQLite overwrite the pages that it frees, until restore is called. A page that is
// used again before the next Scrub would otherwise keep old bytes behind the new ones. It is not the
// rule, because it takes as much room in the log as is deleted, which a full disk does not have.
func (t *tx) overwriteDeleted() (restore func()) {
	if _, isSQLite := t.store.dialect.(*sqliteDialect); !isSQLite {
		return func() {}
	}
	// These fail only when the transaction is lost, which its own statements then report.
	_, _ = t.raw.ExecContext(t.ctx, `PRAGMA secure_delete = ON`)
	return func() { _, _ = t.raw.ExecContext(t.ctx, `PRAGMA secure_delete = FAST`) }
}
