//go:build linux

package main

import (
	"context"
	"time"
)

// runDelay shows whether every submitter is kept busy when the target is the limit.
func runDelay(ctx context.Context, r *rig, s *section) error {
	rows := recordsIn(r.span(15*time.Second), submitters)
	var ours []*contender
	for _, db := range r.databases {
		ours = append(ours, r.mdmbatch(s, "", load{db: db, rows: rows, model: delayed(serviceTime)}))
	}
	ceiling := r.wrk(s, "", submitters, 5*time.Second, delayed(serviceTime))
	if err := s.measure(ctx); err != nil {
		return err
	}
	for _, c := range ours {
		s.compare(c, ceiling, atLeast(0.97))
	}
	return nil
}
