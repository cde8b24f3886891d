//go:build unix

package cli_test

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// A script cannot read from a command that still runs, and only the sandbox knows its port.
func TestSandboxIsATarget(t *testing.T) {
	home := t.TempDir()
	command := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "mdmbatch", append(args, "--config", "Batch.properties")...)
		cmd.Dir = home
		return cmd
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	var summary strings.Builder
	sandbox := command("sandbox", "--listen", "127.0.0.1:0", "--refuse-matching", "bad", "--record", "seen.jsonl")
	sandbox.Stderr = &summary
	stdout, err := sandbox.StdoutPipe()
	must(err)
	must(sandbox.Start())
	setting, err := bufio.NewReader(stdout).ReadString('\n')
	must(err)
	must(os.WriteFile(filepath.Join(home, "Batch.properties"), []byte(strings.TrimSpace(setting)+"/<<LINE>>"), 0o600))
	must(os.WriteFile(filepath.Join(home, "requests.txt"), []byte("<good/>\n<bad/>\n"), 0o600))

	if out, err := command("check").CombinedOutput(); err != nil || !strings.Contains(string(out), "takes connections") {
		t.Errorf("check: %v\n%s", err, out)
	}
	if out, _ := command("run", "PureBatch", "--file", "requests.txt").CombinedOutput(); !strings.Contains(string(out), "1 succeeded, 1 failed") {
		t.Errorf("run:\n%s", out)
	}
	must(sandbox.Process.Signal(syscall.SIGTERM))
	must(sandbox.Wait())
	seen, err := os.ReadFile(filepath.Join(home, "seen.jsonl"))
	must(err)
	if !strings.HasPrefix(summary.String(), "2 requests, 1 refused") || strings.Count(string(seen), "\n") != 2 {
		t.Errorf("the sandbox says %q, and recorded:\n%s", &summary, seen)
	}
	if out, err := command("check").CombinedOutput(); err == nil || !strings.Contains(string(out), "fault") {
		t.Errorf("check passes a target that is gone: %v\n%s", err, out)
	}
}
