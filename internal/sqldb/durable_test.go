package sqldb

import (
	"testing"

	"mdmbatch/internal/testdb"
)

// A commit that a crash undoes would lose records that count as succeeded.
func TestACommitWaitsForTheDisk(t *testing.T) {
	for set, want := range map[string]string{"off": "on", "remote_apply": "remote_apply"} {
		f := newFixture(t, testdb.Postgres(t), `CREATE TABLE t (id text, mode text DEFAULT current_setting('synchronous_commit'));
			DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET synchronous_commit = `+set+`', current_database()); END $$`)
		f.write(f.writer(titled("id"), into("t")), "1")
		f.want(`SELECT mode FROM t`, want)
	}
}
