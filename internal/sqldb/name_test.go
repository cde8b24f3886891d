package sqldb

import "testing"

func TestDatabaseNameIgnoresLoginsAndOptions(t *testing.T) {
	for url, want := range map[string]string{
		"postgres://ada:secret@DB:5432/dw?sslmode=require": "postgres://db/dw",
		"jdbc:postgresql://db/dw?password=secret":          "postgres://db/dw",
		"postgresql://db:5433/dw":                          "postgres://db:5433/dw",
		"postgres:///dw?host=/run/pg&user=ada":             "postgres:///dw?host=%2Frun%2Fpg",
		"sqlite:/srv/home/data/dw.db":                      "sqlite:data/dw.db",
		"sqlite:data/dw.db":                                "sqlite:data/dw.db",
		"sqlite:/srv/dw.db":                                "sqlite:/srv/dw.db",
	} {
		if got := DatabaseName(url, "/srv/home"); got != want {
			t.Errorf("%s is named %s, want %s", url, got, want)
		}
	}
}
