package connect

import (
	"strings"
	"testing"
)

func TestSettingsOfAURL(t *testing.T) {
	for _, variable := range environment {
		t.Setenv(variable, "")
	}
	for _, c := range []struct{ url, user, password, want string }{
		{"postgres://ann:pw@db/mdm", "", "", "ann|pw|db||mdm||"},
		{"postgres://ann:pw@db/mdm?sslmode=disable", "", "p@/ ?'#", "ann|p@/ ?'#|db||mdm|disable|"},
		{"postgresql://[::1]:5,db/mdm?ssl=true&password=a+b", "", "", "|a+b|::1,db|5,|mdm|require|"},
		{"jdbc:postgresql://db:5433/mdm?user=ann&password=a+b&ssl=true&currentSchema=app", "bob", "", "bob|a b|db|5433|mdm|verify-full|app"},
		{"postgresql:///mdm?host=/run/pg&requiressl=1", "ann", "pw", "ann|pw|/run/pg||mdm|require|"},
	} {
		server, err := NewServer(c.url, c.user, c.password, nil)
		if err != nil {
			t.Fatal(err)
		}
		var values []string
		for _, name := range []string{"user", "password", "host", "port", "dbname", "sslmode", "search_path"} {
			values = append(values, server.Setting(name))
		}
		if got := strings.Join(values, "|"); got != c.want {
			t.Errorf("%s: got %q, want %q", c.url, got, c.want)
		}
	}
}

func TestAFaultyURLIsRefusedWithoutItsPassword(t *testing.T) {
	for _, url := range []string{
		"mysql://a:secret@db", "postgres://a:secret%@db", "postgres://a:1/secret@db/x", "postgres://a:1?secret@db/x",
		"postgres://a:secret", "postgres://a:secret@db?sslmode=maybe", "postgres://a:secret@db?sslcrl=revoked.crl",
		"postgres://a:secret@db?gssencmode=require", "postgres://a:secret@db,db2?port=1,2,3",
	} {
		if _, err := NewServer(url, "", "", nil); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got error %v", url, err)
		}
	}
}
