package testdb

import (
	"bufio"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func TestEachDatabaseIsEmpty(t *testing.T) {
	for range 2 {
		Each(t, func(t *testing.T, url string) {
			if _, err := Open(t, url).Exec("CREATE TABLE party (id INTEGER)"); err != nil {
				t.Fatal(err)
			}
		})
	}
}

func TestServerKeepsCommitsAcrossACrash(t *testing.T) {
	t.Parallel()
	s, err := StartServer(Options{Fsync: true, TCP: true})
	Require(t, err)
	defer s.Stop() //nolint:errcheck // checked below
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	url, err := s.NewDatabase()
	must(err)
	db := Open(t, url)
	_, err = db.Exec("CREATE TABLE kept AS SELECT current_setting('fsync') || ' ' || host(inet_server_addr()) AS v")
	must(err)

	must(s.Crash())
	if db.Ping() == nil {
		t.Fatal("a crashed server answers")
	}
	must(s.Start())
	var got string
	must(Open(t, url).QueryRow("SELECT v FROM kept").Scan(&got))
	if want := "on 127.0.0.1"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}

	must(s.Stop())
	if _, err := os.Stat(s.dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%s is left after Stop: %v", s.dir, err)
	}
}

func TestServerGoesWithAKilledProcess(t *testing.T) {
	if os.Getenv("TESTDB_OWNER") != "" {
		s, err := shared()
		Require(t, err)
		fmt.Println(s.url("postgres"), s.dir)
		_, _ = io.Copy(io.Discard, os.Stdin) // until killed
		return
	}
	t.Parallel()
	_, err := findPrograms()
	Require(t, err)

	owner := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	owner.Env = append(os.Environ(), "TESTDB_OWNER=1")
	_, inErr := owner.StdinPipe()
	out, outErr := owner.StdoutPipe()
	if err := errors.Join(inErr, outErr, owner.Start()); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(out).ReadString('\n')
	url, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
	var conn *sql.Conn
	if conn, err = Open(t, url).Conn(t.Context()); err != nil {
		t.Fatal(err)
	}
	defer conn.Close()

	if err := owner.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = owner.Wait() // reports the kill
	deadline := time.After(time.Minute)
	for tick := time.Tick(10 * time.Millisecond); ; {
		if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
			break
		}
		select {
		case <-tick:
		case <-deadline:
			t.Fatalf("%s is left after its owner was killed", dir)
		}
	}
	if conn.PingContext(t.Context()) == nil {
		t.Error("the server outlives its owner")
	}
}
