package sqldb

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mdmbatch/internal/testdb"
	"mdmbatch/taskdef"
)

const (
	benchDDL = `CREATE TABLE region (id int PRIMARY KEY); INSERT INTO region VALUES (1);
CREATE TABLE pay (id bigint PRIMARY KEY, name text, amount numeric(12,2) CHECK (amount >= 0), booked date, region int)`
	benchBlock = 10000
	// serverCPU gives the seconds that this connection's process has run, on Linux. On a busy machine
	// they vary less than the elapsed time.
	serverCPU = "SELECT split_part(pg_read_file('/proc/self/schedstat'), ' ', 1)::float / 1e9"
)

// benchLines spoils one line in so many, at random, with a format that takes its number.
func benchLines(rows, oneIn int, spoiled string) []string {
	random := rand.New(rand.NewPCG(1, 2))
	lines := make([]string, rows)
	for i := range lines {
		lines[i] = fmt.Sprintf("%d,Customer %[1]d,%d.50,2024-03-01,1", i, i%9000)
		if oneIn > 0 && random.IntN(oneIn) == 0 {
			lines[i] = fmt.Sprintf(spoiled, i)
		}
	}
	return lines
}

func BenchmarkWrite(b *testing.B) {
	const negative, foreignKey = "%d,x,-1,2024-03-01,1", "; ALTER TABLE pay ADD FOREIGN KEY (region) REFERENCES region"
	for _, c := range []struct {
		name         string
		url          func(testing.TB) string
		write        taskdef.Write
		rows, oneIn  int
		spoiled, ddl string
	}{
		{"clean", testdb.Postgres, into("pay"), 1e6, 0, "", ""},
		{"0.1%check", testdb.Postgres, into("pay"), 1e6, 1000, negative, ""},
		{"0.1%duplicate", testdb.Postgres, into("pay"), 1e6, 1000, "0,%d,1,2024-03-01,1", ""},
		{"keyed", testdb.Postgres, into("pay"), 2e5, 0, "", foreignKey},
		{"keyed0.1%orphan", testdb.Postgres, into("pay"), 2e5, 1000, "%d,x,1,2024-03-01,2", foreignKey},
		{"allBad", testdb.Postgres, into("pay"), 2e4, 1, negative, ""},
		{"upsert", testdb.Postgres, into("pay", "id"), 2e5, 0, "", ""},
		{"sqlite", testdb.SQLite, into("pay"), 2e5, 0, "", ""},
	} {
		b.Run(c.name, func(b *testing.B) {
			f := newFixture(b, c.url(b), benchDDL+c.ddl)
			all := entries(benchLines(c.rows, c.oneIn, c.spoiled)...)
			for b.Loop() {
				f.exec(f.pick("TRUNCATE pay", "DELETE FROM pay"))
				w := f.writer(titled("ID,NAME,AMOUNT,BOOKED,REGION"), c.write)
				for rest := all; len(rest) > 0; rest = rest[benchBlock:] {
					if _, err := w.Write(b.Context(), f.marker(), rest[:benchBlock], Guard{}); err != nil {
						b.Fatal(err)
					}
				}
			}
			b.ReportMetric(float64(b.N*c.rows)/b.Elapsed().Seconds(), "rows/s")
			var seconds float64
			if !f.sqlite && f.target.db.QueryRow(serverCPU).Scan(&seconds) == nil {
				b.ReportMetric(seconds/float64(b.N), "server-s/op")
			}
		})
	}
}

// BenchmarkPsql is the ceiling for BenchmarkWrite/clean.
func BenchmarkPsql(b *testing.B) {
	const rows = 1e6
	url, path := testdb.Postgres(b), filepath.Join(b.TempDir(), "pay.csv")
	newFixture(b, url, benchDDL)
	if err := os.WriteFile(path, []byte(strings.Join(benchLines(rows, 0, ""), "\n")), 0o600); err != nil {
		b.Fatal(err)
	}
	var seconds float64
	for b.Loop() {
		out, err := exec.Command("psql", "-qAt", url, "-c", "TRUNCATE pay", "-c", `\copy pay FROM '`+path+`' CSV`, "-c", serverCPU).CombinedOutput()
		if _, scanErr := fmt.Sscan(string(out), &seconds); err != nil || scanErr != nil {
			b.Fatal(err, string(out))
		}
	}
	b.ReportMetric(float64(b.N)*rows/b.Elapsed().Seconds(), "rows/s")
	b.ReportMetric(seconds, "server-s/op")
}
