package submitter

import (
	"testing"
	"time"
)

func TestPacerFollowsTheTarget(t *testing.T) {
	const ms = time.Millisecond
	refusal, success := Attempt{Category: NotApplied, Others: 2}, Attempt{Category: Succeeded, Others: 2}
	lone, probeRefused := Attempt{Category: NotApplied}, Attempt{Category: NotApplied, Probe: true}
	for name, c := range map[string]struct {
		attempts []Attempt
		hold     time.Duration
		limit    int
		down     bool
	}{
		"a refusal eases":                {[]Attempt{refusal}, 0, 3, false},
		"never below one":                {[]Attempt{refusal, refusal, refusal, refusal, refusal}, 0, 1, false},
		"ten clear replies restore":      {[]Attempt{refusal, success, success, success, success, success, success, success, success, success, success}, 0, 4, false},
		"the last refusal pauses":        {[]Attempt{lone}, 50 * ms, 1, true},
		"probes move apart":              {[]Attempt{lone, probeRefused, probeRefused}, 200 * ms, 1, true},
		"Retry-After holds all":          {[]Attempt{{Category: NotApplied, Others: 2, RetryAfter: time.Minute}, lone}, time.Minute, 1, true},
		"a doubt drops to probes":        {[]Attempt{{Category: InDoubt}}, 0, 1, false},
		"a late success proves nothing":  {[]Attempt{{Category: InDoubt}, success}, 0, 1, false},
		"a probe in doubt waits":         {[]Attempt{{Category: InDoubt, Probe: true}}, 50 * ms, 1, false},
		"a clear probe ends the outage":  {[]Attempt{lone, {Category: Failed, Probe: true}}, 50 * ms, 4, false},
		"a wrong password moves nothing": {[]Attempt{{Category: Misconfigured}}, 0, 4, false},
	} {
		var p Pacer
		p.Set(time.Time{}, 4, 0)
		now := time.Unix(1e9, 0)
		for _, a := range c.attempts {
			p.Observe(now, a)
		}
		if c.hold > 0 && p.Limit(now.Add(c.hold-1)) != 0 {
			t.Errorf("%s: no hold of %s", name, c.hold)
		}
		now = now.Add(c.hold)
		if lasted, down := p.Down(now); p.Limit(now) != c.limit || down != c.down || down && lasted != c.hold {
			t.Errorf("%s: limit %d, down %t for %s", name, p.Limit(now), down, lasted)
		}
	}
}

func TestPacerKeepsTheRate(t *testing.T) {
	for _, perSecond := range []float64{0.5, 7, 1000} {
		var p Pacer
		p.Set(time.Time{}, 4, perSecond)
		start, sent := time.Unix(1e9, 0), 0.0
		for now := start; now.Sub(start) < 10*time.Second; {
			wait := p.Take(now, 1)
			if now = now.Add(wait); wait == 0 {
				sent++
			}
		}
		if want := 10 * perSecond; sent < want || sent > want+1+perSecond/50 {
			t.Errorf("%v requests in 10 s at %v a second", sent, perSecond)
		}
	}
}

func TestTheRateCountsTheRecordsOfAParcel(t *testing.T) {
	var p Pacer
	now := time.Unix(1e9, 0)
	p.Set(now, 4, 10)
	if first, second := p.Take(now, 200), p.Take(now, 200); first != 0 || second.Round(time.Millisecond) != 20*time.Second {
		t.Errorf("parcels of 200 at 10 records a second wait %s and %s", first, second)
	}
}

func TestPacerShrinksWhileCut(t *testing.T) {
	var p Pacer
	now := time.Unix(1e9, 0)
	p.Set(time.Time{}, 10, 1)
	for range 8 {
		p.Observe(now, Attempt{Category: NotApplied, Others: 1})
	}
	p.Set(time.Time{}, 2, 0)
	if limit, waits := p.Limit(now), p.Take(now, 1)+p.Take(now, 1); limit != 1 || waits != 0 {
		t.Errorf("limit %d, waits %s", limit, waits)
	}
}

func TestBackoffIsBounded(t *testing.T) {
	for n, want := range map[int]time.Duration{1: 50 * time.Millisecond, 3: 200 * time.Millisecond, 7: 2 * time.Second, 1 << 30: 2 * time.Second} {
		if got := Backoff(n); got != want {
			t.Errorf("Backoff(%d) is %s, want %s", n, got, want)
		}
	}
}
