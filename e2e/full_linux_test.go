package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestCancelFreesATaskThatHasFilledTheDisk(t *testing.T) {
	t.Parallel()
	const disk = 8 << 20
	path := filepath.Join(t.TempDir(), "batch.db")
	h := newHome(t, "sqlite:"+path, "Submitter.url=sandbox:", "commitInterval=1000")
	d := h.serve(t)
	d.awaitEvent(t, "node.started")
	must(t, unix.Prlimit(d.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: disk, Max: disk}, nil))

	// Random text does not shrink when it is stored.
	random := rand.New(rand.NewPCG(1, 2))
	ids := sequence(3 * disk / 256)
	for i := range ids {
		var id strings.Builder
		for range 16 {
			fmt.Fprintf(&id, "%016x", random.Uint64())
		}
		ids[i] = id.String()
	}
	large := h.send(t, ids)
	h.awaitWaiting(t, large, "room on the task database's disk")
	h.await(t, h.send(t, sequence(10)), "Completed")

	h.mustRun(t, "cancel", large.String())
	waitFor(t, "the room to come back", func() bool {
		file, err := os.Stat(path)
		return err == nil && file.Size() < disk/8
	})
	h.await(t, large, "Terminated").wantCounts(t, counts{})
	h.await(t, h.send(t, ids[:2000]), "Completed")
}
