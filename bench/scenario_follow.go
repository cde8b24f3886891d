//go:build linux

package main

import (
	"context"
	"fmt"
)

// runFollow holds auto against a client that always knows the target's capacity.
// The task database has no part in this, so only the first one runs.
func runFollow(ctx context.Context, r *rig, s *section) error {
	const limit = 32
	var (
		phases []phase
		fixed  []*contender
		rows   int
	)
	for _, capacity := range []int{32, 8, 64} {
		p := phase{capacity, recordsIn(r.span(autoSpan/3), capacity)}
		phases = append(phases, p)
		rows += p.records
		fixed = append(fixed, r.wrk(s, fmt.Sprint(", capacity ", capacity), capacity, fixedSpan, thrashing(capacity)))
	}
	db := r.databases[0]
	changed := r.mdmbatch(s, ", capacity 32, 8, 64", load{db: db, rows: rows, model: changing(phases), settings: autoSettings()})
	refused := r.mdmbatch(s, fmt.Sprint(", 429 above ", limit),
		load{db: db, rows: recordsIn(r.span(autoSpan), limit), model: refusing(limit), settings: autoSettings()})
	atLimit := r.wrk(s, fmt.Sprint(", fixed at ", limit), limit, fixedSpan, refusing(limit))
	if err := s.measure(ctx); err != nil || !r.peers {
		return err
	}
	var best float64
	for i, p := range phases {
		best += float64(p.records) / fixed[i].rate()
	}
	s.addFinding(changed.name+" ÷ wrk at each capacity", best/changed.seconds(), goal{})
	s.compare(refused, atLimit, goal{})
	return nil
}
