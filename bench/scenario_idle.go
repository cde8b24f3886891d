//go:build linux

package main

import (
	"context"
	"errors"
	"strings"
	"time"
)

// runIdle measures a daemon that has nothing to do.
func runIdle(ctx context.Context, r *rig, s *section) error {
	for _, db := range r.databases {
		s.enter("mdmbatch, "+string(db), func(ctx context.Context) (sample, error) { return r.serveNothing(ctx, db) })
	}
	if err := s.measure(ctx); err != nil {
		return err
	}
	for _, c := range s.contenders {
		s.addFinding(c.name+": % of a core", c.median(func(s sample) float64 { return 100 * s.cpu.Seconds() / s.seconds() }), under(2))
	}
	return nil
}

func (r *rig) serveNothing(ctx context.Context, db database) (sample, error) {
	h, err := r.newHome(ctx, db, nil)
	if err != nil {
		return sample{}, err
	}
	daemon, err := r.start(ctx, h.launch("serve"))
	if err != nil {
		return sample{}, err
	}
	defer daemon.kill()
	if err := daemon.await(func() (bool, error) { return strings.Contains(daemon.output(), "node.started"), nil }); err != nil {
		return sample{}, err
	}
	span := r.span(5 * time.Second)
	before, errBefore := daemon.cpuSoFar()
	select {
	case <-time.After(span):
	case <-daemon.exited:
	}
	after, errAfter := daemon.cpuSoFar()
	result, err := daemon.drain()
	result.elapsed = span
	result.cpu = after - before
	return result, errors.Join(err, errBefore, errAfter)
}
