package store

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"mdmbatch/config"
	"mdmbatch/internal/sqldb"
	"mdmbatch/internal/testdb"
	"mdmbatch/taskdef"
	"mdmbatch/template"
)

// sessionSQL tells what a connection's settings have come to.
const sessionSQL = `SELECT concat_ws(' ', current_user, current_setting('search_path'), current_setting('timezone'),
	(SELECT coalesce(version, 'plain') FROM pg_stat_ssl WHERE pid = pg_backend_pid()))`

// clients each connect to a URL and run sessionSQL.
var clients = map[string]func(t *testing.T, url string) (string, error){
	"reading": func(t *testing.T, url string) (session string, err error) {
		source, err := sqldb.OpenSource(config.Datasource{Name: "dw", URL: url})
		if err != nil {
			return "", err
		}
		defer source.Close()
		return firstValue(t, source, sessionSQL)
	},
	"writing": func(t *testing.T, url string) (string, error) {
		ds := config.Datasource{Name: "dw", URL: url}
		target, err := sqldb.OpenTarget(ds, time.Minute)
		if err != nil {
			return "", err
		}
		defer target.Close()
		script := "DROP TABLE IF EXISTS public.seen; CREATE TABLE public.seen AS " + sessionSQL
		if err := target.Script(t.Context(), sqldb.Marker{Run: t.Name()}, "s.sql", script, template.Sources{}, nil); err != nil {
			return "", err
		}
		source, err := sqldb.OpenSource(ds)
		testdb.Require(t, err)
		defer source.Close()
		return firstValue(t, source, "TABLE public.seen")
	},
	"the task database": func(t *testing.T, url string) (session string, err error) {
		s, err := Open(t.Context(), url, time.Minute)
		if err != nil {
			return "", err
		}
		defer s.Close()
		err = s.reader.QueryRowContext(t.Context(), sessionSQL).Scan(&session)
		return session, err
	},
}

func firstValue(t *testing.T, source *sqldb.Source, query string) (value string, err error) {
	rows, err := source.Query(t.Context(), taskdef.Query{SQL: query})
	if err != nil {
		return "", err
	}
	defer rows.Close()
	if rows.Next() {
		err = rows.Scan(&value)
		return value, err
	}
	return "", rows.Err()
}

// serveTLS gives a running server a certificate for example.com and 127.0.0.1, and has it ask the
// role ann for a password. It returns the certificate's file.
func serveTLS(t *testing.T, server *testdb.Server, databaseURL string) string {
	db := testdb.Open(t, databaseURL)
	var dir string
	testdb.Require(t, db.QueryRow("SHOW data_directory").Scan(&dir))
	info, err := os.Stat(dir)
	testdb.Require(t, err)
	donor := httptest.NewTLSServer(nil)
	donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	testdb.Require(t, err)
	for name, content := range map[string][]byte{
		"server.crt":  pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}),
		"server.key":  pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
		"pg_hba.conf": []byte("local all all trust\nhost all ann 127.0.0.1/32 scram-sha-256\nhost all all 127.0.0.1/32 trust\n"),
	} {
		path := filepath.Join(dir, name)
		testdb.Require(t, os.WriteFile(path, content, 0o600))
		testdb.Require(t, os.Chown(path, int(info.Sys().(*syscall.Stat_t).Uid), -1))
	}
	for _, statement := range []string{"ALTER SYSTEM SET ssl = on", "CREATE ROLE ann SUPERUSER LOGIN PASSWORD 'a+b c'", "CREATE SCHEMA app"} {
		_, err := db.Exec(statement)
		testdb.Require(t, err)
	}
	testdb.Require(t, server.Crash())
	testdb.Require(t, server.Start())
	return filepath.Join(dir, "server.crt")
}

func closedPort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testdb.Require(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func TestAURLMeansWhatItDoesToPsql(t *testing.T) {
	server, err := testdb.StartServer(testdb.Options{TCP: true})
	testdb.Require(t, err)
	t.Cleanup(func() { _ = server.Stop() })
	direct, err := server.NewDatabase()
	testdb.Require(t, err)
	certificate := serveTLS(t, server, direct)
	u, _ := url.Parse(direct)
	home := t.TempDir()
	expand := strings.NewReplacer("{db}", u.Host+u.Path, "{port}", u.Port(), "{name}", u.Path[1:], "{down}", closedPort(t),
		"{home}", home, "{certificate}", certificate, "{sockets}", url.PathEscape(filepath.Dir(filepath.Dir(certificate)))).Replace
	for name, content := range map[string]string{
		".pg_service.conf": "[plain]\nsslmode=disable\n[whole]\nhost=127.0.0.1\nport={port}\ndbname={name}\nsslmode=require\nkeepalives_idle=9\noptions=-c search_path=app\n",
		"pg_service.conf":  "[system]\nsslmode=disable\n",
		"passwords":        "127.0.0.1:{port}:*:ann:a+b c\n",
	} {
		testdb.Require(t, os.WriteFile(filepath.Join(home, name), []byte(expand(content)), 0o600))
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "PG") {
			t.Setenv(name, "")
			testdb.Require(t, os.Unsetenv(name))
		}
	}
	t.Setenv("HOME", home)
	t.Setenv("PGSERVICEFILE", filepath.Join(home, ".pg_service.conf"))
	t.Setenv("PGUSER", "postgres")

	const refused = "refused"
	for _, c := range []struct{ url, variable, want string }{
		{"{db}", "", "TLS"},
		{"{down},{db}", "", "TLS"},
		{"{down},{db}?target_session_attrs=prefer-standby", "", "TLS"},
		{"{db}?target_session_attrs=standby", "", refused},
		{"{sockets}:{port}/{name}", "", "plain"},
		{"example.com:{port}/{name}?hostaddr=127.0.0.1&sslmode=verify-full&sslrootcert={certificate}", "", "TLS"},
		{"wrong.test:{port}/{name}?hostaddr=127.0.0.1&sslmode=verify-full&sslrootcert={certificate}", "", refused},
		{"{db}?sslmode=verify-ca", "", refused},
		{"{db}?sslmode=require&sslrootcert={home}/absent", "", "TLS"},
		{"{db}?ssl_max_protocol_version=TLSv1.2", "", "TLSv1.2"},
		{"{db}?options=-c%20search_path%3Dapp", "", " app "},
		{"{db}", "PGOPTIONS=-c search_path=app", " app "},
		{"{db}?keepalives=1&keepalives_idle=5&keepalives_interval=2&keepalives_count=2&tcp_user_timeout=9000", "", "TLS"},
		{"{db}?keepalives=0&gssencmode=disable&sslcompression=0&fallback_application_name=x", "", "TLS"},
		{"{db}?keepalives_idle=soon", "", refused},
		{"{db}?no_such_setting=1", "", refused},
		{"{db}", "PGSSLMODE=disable", "plain"},
		{"{db}", "PGTZ=Asia/Tokyo", "Tokyo"},
		{"{db}", "PGDATESTYLE=German", "TLS"},
		{"{db}?service=plain", "PGSSLMODE=require", "plain"},
		{"{db}?sslmode=require", "PGSERVICE=plain", "TLS"},
		{"{db}?service=system", "PGSYSCONFDIR={home}", "plain"},
		{"{db}?service=absent", "", refused},
		{"?service=whole", "PGSSLMODE=disable", " app "},
		{"{db}?user=ann&password=a+b%20c&channel_binding=require", "", "ann"},
		{"{db}", "PGCHANNELBINDING=require", refused},
		{"ann@{down},{db}", "PGPASSFILE={home}/passwords", "ann"},
		{"ann:wrong@{db}", "", refused},
	} {
		t.Run(c.url+" "+c.variable, func(t *testing.T) {
			if name, value, ok := strings.Cut(expand(c.variable), "="); ok {
				t.Setenv(name, value)
			}
			address := "postgres://" + expand(c.url)
			want := refused
			out, err := exec.Command("psql", "-XAtw", "-c", sessionSQL, address).CombinedOutput()
			if err == nil {
				want = strings.TrimSpace(string(out))
			}
			if !strings.Contains(want, c.want) {
				t.Fatalf("psql gave %s, want %q", out, c.want)
			}
			if _, err := (&config.File{}).Datasource(address, "", ""); err != nil {
				t.Errorf("the settings do not take the URL: %v", err)
			}
			for client, connect := range clients {
				got, err := connect(t, address)
				if err != nil {
					got = refused
				}
				if got != want {
					t.Errorf("%s gave %q, %v; psql gave %q", client, got, err, want)
				}
			}
		})
	}
}

func TestAllClientsWorkThroughPgBouncer(t *testing.T) {
	pooled := testdb.PgBouncer(t, testdb.Postgres(t))
	for client, connect := range clients {
		if _, err := connect(t, pooled); err != nil {
			t.Errorf("%s: %v", client, err)
		}
	}
	s, err := Open(t.Context(), pooled, time.Minute)
	testdb.Require(t, err)
	defer s.Close()
	var idleLimit string
	testdb.Require(t, s.writer.QueryRow("SHOW idle_in_transaction_session_timeout").Scan(&idleLimit))
	if idleLimit != "30s" {
		t.Errorf("the session's idle limit is %s", idleLimit)
	}
}

func TestAStatementEndsWithItsContext(t *testing.T) {
	direct := testdb.Postgres(t)
	for _, address := range []string{direct, testdb.PgBouncer(t, direct)} {
		s, err := Open(t.Context(), address, time.Minute)
		testdb.Require(t, err)
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan error, 1)
		go func() {
			_, err := s.writer.ExecContext(ctx, "SELECT pg_sleep(60)")
			ended <- err
		}()
		for sleeping := false; !sleeping && len(ended) == 0; {
			const query = "SELECT count(*) > 0 FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"
			testdb.Require(t, s.reader.QueryRow(query).Scan(&sleeping))
		}
		cancel()
		if err := <-ended; err == nil || !strings.Contains(err.Error(), "canceling statement") {
			t.Errorf("%s: got %v", address, err)
		}
		testdb.Require(t, s.Close())
	}
}
