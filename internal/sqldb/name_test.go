package sqldb

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"mdmbatch/config"
	"mdmbatch/internal/testdb"
)

// useServiceFile defines the service dw, and clears the variables that could name another database.
func useServiceFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "services")
	testdb.Require(t, os.WriteFile(path, []byte("[dw]\nhost=db\ndbname=dw\n"), 0o600))
	t.Setenv("PGSERVICEFILE", path)
	for _, name := range []string{"PGHOST", "PGHOSTADDR", "PGPORT", "PGDATABASE", "PGSERVICE"} {
		t.Setenv(name, "")
	}
}

func wantName(t *testing.T, url, home, want string) {
	t.Helper()
	if got := DatabaseName(config.Datasource{URL: url}, home); got != want {
		t.Errorf("%s is named %s, want %s", url, got, want)
	}
}

func TestDatabaseNameGoesByTheResolvedSettings(t *testing.T) {
	useServiceFile(t)
	for url, want := range map[string]string{
		"postgres://ada:secret@DB:5432/dw?sslmode=require": "postgres://db/dw",
		"jdbc:postgresql://db/dw?password=secret":          "postgres://db/dw",
		"postgres://?service=dw":                           "postgres://db/dw",
		"postgres://dw@db":                                 "postgres://db/dw",
		"postgresql://db:5433/dw":                          "postgres://db:5433/dw",
		"postgres://b,a:5432,b/dw":                         "postgres://a,b/dw",
		"postgres:///dw?host=/run/pg/&user=ada":            "postgres://%2Frun%2Fpg/dw",
		"sqlite:/srv/home/data/dw.db":                      "sqlite:data/dw.db",
		"sqlite:data/dw.db":                                "sqlite:data/dw.db",
		"sqlite:/srv/dw.db":                                "sqlite:/srv/dw.db",
	} {
		wantName(t, url, "/srv/home", want)
	}
	t.Setenv("PGDATABASE", "other")
	wantName(t, "postgres://db", "", "postgres://db/other")
}

func TestDatabaseNameFollowsLinks(t *testing.T) {
	home := t.TempDir()
	linkToHome := filepath.Join(t.TempDir(), "home")
	testdb.Require(t, os.Symlink(home, linkToHome))
	testdb.Require(t, os.Symlink("dw.db", filepath.Join(home, "current.db")))
	check := func() {
		wantName(t, "sqlite:"+filepath.Join(linkToHome, "current.db"), home, "sqlite:dw.db")
		wantName(t, "sqlite:"+filepath.Join(home, "dw.db"), linkToHome, "sqlite:dw.db")
	}
	check()
	testdb.Require(t, os.WriteFile(filepath.Join(home, "dw.db"), nil, 0o600))
	check()
}

func TestSpellingsOfOneDatabaseShareAnAddress(t *testing.T) {
	useServiceFile(t)
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"postgres://db/dw", "postgres://?service=dw", true},
		{"postgres://db/dw", "postgres://standby,db/dw", true},
		{"postgres://192.0.2.1/dw", "postgres://db/dw?hostaddr=192.0.2.1", true},
		{"postgres://[::1]:5433/dw", "postgres:///dw?host=/run/pg&port=5433", true},
		{"postgres://db/dw", "postgres://db/other", false},
		{"postgres://db/dw", "postgres://db:5433/dw", false},
	} {
		a, b := Addresses(config.Datasource{URL: c.a}, ""), Addresses(config.Datasource{URL: c.b}, "")
		if same := slices.ContainsFunc(a, func(name string) bool { return slices.Contains(b, name) }); same != c.same {
			t.Errorf("%s has the addresses %v, and %s has %v", c.a, a, c.b, b)
		}
	}
}
