//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mdmbatch/internal/testdb"
)

// A rig is what all scenarios share: the programs, the target, PostgreSQL and a scratch folder.
type rig struct {
	options
	progress io.Writer
	dir      string
	target   *target
	postgres *testdb.Server
}

func newRig(ctx context.Context, opts options, progress io.Writer) (*rig, error) {
	dir, err := os.MkdirTemp("", "mdmbatch-bench-")
	if err != nil {
		return nil, err
	}
	r := &rig{options: opts, progress: progress, dir: dir}
	if err := r.setUp(ctx); err != nil {
		return nil, errors.Join(err, r.close())
	}
	return r, nil
}

func (r *rig) setUp(ctx context.Context) (err error) {
	if r.peers {
		if _, err := exec.LookPath("wrk"); err != nil {
			return fmt.Errorf("%w: install wrk, or pass -peers=false", err)
		}
	}
	if r.binary, err = r.program(ctx, r.binary, "cmd/mdmbatch"); err != nil {
		return err
	}
	if r.target, err = startTarget(); err != nil {
		return err
	}
	if slices.Contains(r.databases, postgres) {
		return r.needPostgres()
	}
	return nil
}

// needPostgres starts the server on first use.
func (r *rig) needPostgres() (err error) {
	if r.postgres == nil {
		r.postgres, err = testdb.StartServer(testdb.Options{Fsync: true, TCP: true})
	}
	return err
}

func (r *rig) close() (err error) {
	if r.target != nil {
		err = r.target.close()
	}
	if r.postgres != nil {
		err = errors.Join(err, r.postgres.Stop())
	}
	return errors.Join(err, os.RemoveAll(r.dir))
}

// program returns the path of the prebuilt program or, without one, builds that folder of the checkout.
func (r *rig) program(ctx context.Context, prebuilt, folder string) (string, error) {
	if prebuilt != "" {
		return filepath.Abs(prebuilt)
	}
	fmt.Fprintln(r.progress, "building", folder)
	root, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "mdmbatch").Output()
	if err != nil {
		return "", fmt.Errorf("find the checkout: %w. Run this inside it, or name a prebuilt program", err)
	}
	path := filepath.Join(r.dir, filepath.Base(folder))
	cmd := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-o", path, ".")
	cmd.Dir = filepath.Join(strings.TrimSpace(string(root)), folder)
	cmd.Env = append(cmd.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build %s: %w\n%s", folder, err, out)
	}
	return path, nil
}

// count and span shrink a full-size figure by -scale.
func (r *rig) count(full int) int { return max(1, int(float64(full)*r.scale)) }

func (r *rig) span(full time.Duration) time.Duration { return time.Duration(float64(full) * r.scale) }
