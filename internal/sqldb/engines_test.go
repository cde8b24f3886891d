package sqldb

import (
	"slices"
	"testing"

	"mdmbatch/config"
	"mdmbatch/internal/sqldb/dialect"
	"mdmbatch/internal/testdb"
	"mdmbatch/template"
)

// The tests of this package that go through testdb.Each are the contract that every engine keeps.
func TestTheContractRunsOnEveryEngine(t *testing.T) {
	testdb.Postgres(t) // The test skips if the server is not installed.
	var tested []dialect.Dialect
	testdb.Each(t, func(t *testing.T, url string) {
		engine, err := engineOf(config.Datasource{URL: url})
		testdb.Require(t, err)
		tested = append(tested, engine)
	})
	for _, engine := range engines {
		if !slices.Contains(tested, engine) {
			t.Errorf("testdb.Each gives no database for %T", engine)
		}
	}
}

func TestEachEngineReadsItsOwnQuotesAndComments(t *testing.T) {
	each(t, "CREATE TABLE t (a text)", func(f *fixture) {
		script := f.pick(
			`/* a /* b */ ; */ INSERT INTO t SELECT (ARRAY[<<V>>])[1] || $$;'$$ || E'\';'`,
			"/* a /* b */ INSERT INTO t SELECT [a;'] || ';'''';' FROM (SELECT <<V>> AS [a;'])")
		src := template.Sources{Variables: []template.Variable{{Name: "V", Value: "v"}}}
		testdb.Require(f, f.target.Script(f.Context(), f.marker(), "s.sql", script, src, nil))
		f.want("SELECT a FROM t", "v;'';")
	})
}
