package testdb

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// PgBouncer puts a pooler in session mode before a database of Postgres, until the test ends. It
// returns the URL that goes through it.
func PgBouncer(t testing.TB, databaseURL string) string {
	t.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/pgbouncer")
	}
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip("pgbouncer is not installed")
	}
	Require(t, err)
	direct, err := url.Parse(databaseURL)
	Require(t, err)
	port, err := freePort()
	Require(t, err)

	// The folder of t.TempDir is closed to the account that the pooler may have to run as.
	dir, err := os.MkdirTemp("", "mdmbatch-pgbouncer-") //nolint:usetesting // See above.
	Require(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	Require(t, os.Chmod(dir, 0o755))
	settings := fmt.Sprintf(`[databases]
* = host=%s port=%s user=postgres
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = any
pool_mode = session
default_pool_size = 50
`, direct.Query().Get("host"), direct.Query().Get("port"), port)
	path := filepath.Join(dir, "pgbouncer.ini")
	Require(t, os.WriteFile(path, []byte(settings), 0o644))

	// The shell ends the pooler when its input closes, which happens however this process ends.
	cmd := exec.Command("/bin/sh", "-c", `"$0" "$1" & read -r _; kill $!; wait`, program, path)
	if os.Geteuid() == 0 {
		account, err := postgresAccount()
		Require(t, err)
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: account}
	}
	input, err := cmd.StdinPipe()
	Require(t, err)
	Require(t, cmd.Start())
	t.Cleanup(func() {
		_ = input.Close()
		_ = cmd.Wait()
	})

	address := fmt.Sprintf("127.0.0.1:%d", port)
	deadline := time.Now().Add(time.Minute)
	for now := range time.Tick(10 * time.Millisecond) {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			_ = conn.Close()
			break
		}
		if now.After(deadline) {
			t.Fatalf("pgbouncer does not listen: %v", err)
		}
	}
	return "postgres://postgres@" + address + direct.Path
}
