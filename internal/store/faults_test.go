package store

import (
	"net/url"
	"strings"
	"testing"

	"mdmbatch/internal/testdb"
)

// After a failover the address may lead to a standby for a while.
func TestAReadOnlyServerIsNotKept(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testdb.Postgres(t))
	u, err := url.Parse(f.url)
	f.must(err)
	alter := `ALTER DATABASE ` + strings.TrimPrefix(u.Path, "/")
	f.must(f.try(alter + ` SET default_transaction_read_only = on`))
	f.must(f.try(`SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`))
	if _, err := f.Nodes(f.ctx); !f.Transient(err) {
		t.Errorf("a session that cannot write gave %v, want a transient error", err)
	}
	f.must(f.try(alter + ` RESET default_transaction_read_only`))
	_, err = f.Beat(f.ctx, host)
	f.must(err)
}

func TestAValueThatDoesNotFitIsNotWaitedOut(t *testing.T) {
	each(t, func(f *fixture) {
		var n int64
		for _, err := range []error{
			f.read(f.ctx).get(&n, `SELECT 'a word'`),
			f.read(f.ctx).get(&n, `SELECT CAST($1 AS BIGINT)`, struct{}{}),
		} {
			if err == nil || f.Transient(err) {
				f.t.Errorf("got %v, want a permanent error", err)
			}
		}
	})
}
