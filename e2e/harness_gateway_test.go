package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"mdmbatch/internal/slowtests"
)

// A gatewayProgram is a real reverse proxy that waits one second for its server.
type gatewayProgram struct {
	name string
	// config takes the server's address.
	config string
	args   func(dir, config, listen string) []string
	// timeoutCode is the reason code of a record for which it has stopped waiting.
	timeoutCode string
	// slowToStart is true of a program that runs the C compiler on its configuration.
	slowToStart bool
}

var gatewayPrograms = []gatewayProgram{
	{
		name: "nginx", timeoutCode: "HTTP_504",
		config: `daemon off; master_process off; pid nginx.pid; events {}
http {
	access_log off;
	client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
	server {
		listen %[2]s;
		location / { proxy_pass http://%[1]s; proxy_read_timeout 1s; proxy_next_upstream off; }
	}
}`,
		args: func(dir, config, _ string) []string { return []string{"-p", dir, "-c", config, "-e", "stderr"} },
	},
	{
		name: "varnishd", timeoutCode: "HTTP_503", slowToStart: true,
		config: `vcl 4.1;
# It listens on %[2]s.
backend default { .host = "%[1]s"; .first_byte_timeout = 1s; }`,
		args: func(dir, config, listen string) []string {
			return []string{"-j", "none", "-F", "-n", filepath.Join(dir, "work"), "-f", config, "-a", listen, "-T", "none", "-s", "malloc,8m", "-p", "thread_pool_min=10"}
		},
	},
}

// start puts the program in front of a target, and returns the line of Batch.properties that leads through it.
func (p gatewayProgram) start(t *testing.T, tg *target) string {
	t.Helper()
	if p.slowToStart {
		slowtests.SkipUnlessWanted(t, p.name+" is slow to start")
	}
	path, err := exec.LookPath(p.name)
	if err != nil {
		path, err = exec.LookPath("/usr/sbin/" + p.name)
	}
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skipf("%s is not installed", p.name)
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	listen, dir := free.Addr().String(), t.TempDir()
	config := filepath.Join(dir, "gateway.conf")
	must(t, os.WriteFile(config, fmt.Appendf(nil, p.config, tg.server.Listener.Addr(), listen), 0o600))
	must(t, free.Close())

	cmd := exec.Command(path, p.args(dir, config, listen)...)
	cmd.Stderr, cmd.SysProcAttr = t.Output(), childAttributes()
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	})
	waitFor(t, p.name, func() bool {
		conn, err := net.Dial("tcp", listen)
		return err == nil && conn.Close() == nil
	})
	return "Submitter.url=http://" + listen + "/mdm?task=<<taskId>>"
}
