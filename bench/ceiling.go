//go:build linux

package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// wrk enters the ceiling: one fixed request, sent for span and never read from a file. It returns nil
// under -peers=false.
func (r *rig) wrk(s *section, detail string, connections int, span time.Duration, m model) *contender {
	if !r.peers {
		return nil
	}
	return s.enter("wrk"+detail, func(ctx context.Context) (sample, error) {
		if err := writeFile(r.dir, "wrk.lua", wrkScript()); err != nil {
			return sample{}, err
		}
		seen := r.target.expect(1, m)
		seconds := max(1, int(r.span(span).Seconds()))
		p, err := r.execute(ctx, launch{dir: r.dir, argv: []string{
			"wrk", "-t2", "-c", strconv.Itoa(connections), "-d", strconv.Itoa(seconds), "-s", "wrk.lua", r.target.url,
		}})
		if err != nil {
			return sample{}, err
		}
		if err := r.target.settle(); err != nil {
			return sample{}, err
		}
		var replies, microseconds int64
		_, summary, _ := strings.Cut(p.output(), "summary:")
		if _, err := fmt.Sscan(summary, &replies, &microseconds); err != nil {
			return sample{}, fmt.Errorf("no summary in the output of wrk: %w\n%s", err, p.output())
		}
		// wrk leaves up to one request on each connection unanswered.
		if applied := seen.applied.Load(); applied < replies || applied > replies+int64(connections) {
			return sample{}, fmt.Errorf("wrong count at the target: wrk had %d replies, and %d requests were applied", replies, applied)
		}
		result := p.sample.of(int(replies), seen)
		result.elapsed = time.Duration(microseconds) * time.Microsecond
		return result, seen.check(1)
	})
}

func wrkScript() string {
	var script strings.Builder
	fmt.Fprintf(&script, "wrk.method = 'PUT'\nwrk.body = %q\n", request("1", "1", escapedEntityType))
	for name, value := range requestHeaders() {
		fmt.Fprintf(&script, "wrk.headers[%q] = %q\n", name, value)
	}
	script.WriteString("function done(s) print('summary:', s.requests, s.duration) end\n")
	return script.String()
}
