//go:build unix

package cli_test

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"mdmbatch/internal/testdb"
)

func TestASlowFileLocksNothing(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, url string) {
		w := startModelDaemon(t, url)
		w.run("run", "Three", "--file", w.write("input/slow.csv", "ID,NAME\nslow-1,\nslow-2,\n"))
		w.must(syscall.Mkfifo(w.path("pipe.csv"), 0o600))
		reader, refusal := w, make(chan string)
		reader.history = nil
		go func() {
			_, stdout := reader.run("restart", "1", "--step", "load", "--file", w.path("pipe.csv"))
			refusal <- string(stdout)
		}()
		// Opening a pipe waits for its reader, so from here on the first restart is reading.
		pipe, err := os.OpenFile(w.path("pipe.csv"), os.O_WRONLY, 0)
		w.must(err)
		if code, _ := w.run("restart", "1", "--step", "load", "--file", w.write("second.csv", "ID,NAME,_record\nslow-2,Bo,2\n"), "--wait"); code != 3 {
			t.Error(w.history)
		}
		_, err = pipe.WriteString("ID,NAME,_record\nslow-1,Al,1\n")
		w.must(err)
		w.must(pipe.Close())
		if got := <-refusal; !strings.Contains(got, "while the file was being read") {
			t.Errorf("the first restart says %s", got)
		}
	})
}
