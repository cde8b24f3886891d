package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestRootLeavesOnlyFilesOfTheHomesOwner(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("it needs root")
	}
	t.Parallel()
	const owner = 54321
	h := &home{dir: t.TempDir()}
	must(t, os.Chmod(filepath.Dir(h.dir), 0o755))
	h.write(t, "Batch.properties", "Submitter.url=sandbox:\nlog.file=logs/daemon.log\n")
	comment := h.entities(t, "ids.csv", sequence(3))
	each := func(do func(path string) error) {
		must(t, filepath.WalkDir(h.dir, func(path string, _ fs.DirEntry, err error) error {
			must(t, err)
			return do(path)
		}))
	}
	each(func(path string) error { return os.Chown(path, owner, owner) })

	h.mustRun(t, "token", "ann", "--role", "viewer")
	h.mustRun(t, "check")
	h.mustRun(t, "init")
	h.mustRun(t, "run", "PersistEntities", "--comment", comment)
	if !exists(h.path("logs/1/1/succeeded.csv")) {
		t.Error("the task wrote no results")
	}
	each(func(path string) error {
		info, err := os.Stat(path)
		if err == nil && info.Sys().(*syscall.Stat_t).Uid != owner {
			t.Errorf("%s is not the owner's", path)
		}
		return err
	})
}
