//go:build linux

package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"syscall"
	"time"
)

// A sample is what one run of one contender cost.
type sample struct {
	records      int
	elapsed, cpu time.Duration
	peakMiB      float64
	note         string
}

// of completes the sample of a process with the work that it did.
func (s sample) of(records int, seen *tally) sample {
	s.records = records
	s.note = fmt.Sprintf("%d connections", seen.connections.Load())
	// A target that answers at once holds no more requests than it has cores.
	if wait, _ := seen.model(1, 0); wait > 0 {
		s.note += fmt.Sprintf(", at most %d in flight", seen.mostInFlight.Load())
	}
	if refused := seen.refused.Load(); refused > 0 {
		s.note += fmt.Sprintf(", %d × 429", refused)
	}
	return s
}

// A contender is one program with one piece of work: a row of a section's table.
type contender struct {
	name    string
	run     func(context.Context) (sample, error)
	samples []sample
}

func (c *contender) values(of func(sample) float64) []float64 {
	var values []float64
	for _, s := range c.samples {
		values = append(values, of(s))
	}
	slices.Sort(values)
	return values
}

func (c *contender) median(of func(sample) float64) float64 {
	v := c.values(of)
	return (v[(len(v)-1)/2] + v[len(v)/2]) / 2
}

func (s sample) seconds() float64 { return s.elapsed.Seconds() }
func (s sample) rate() float64    { return float64(s.records) / s.seconds() }

func (c *contender) rate() float64    { return c.median(sample.rate) }
func (c *contender) seconds() float64 { return c.median(sample.seconds) }

// peakMiB is the highest of all runs, because a limit on memory is not met on average.
func (c *contender) peakMiB() float64 {
	return slices.Max(c.values(func(s sample) float64 { return s.peakMiB }))
}

// A section is the measurement of one scenario.
type section struct {
	scenario
	progress   io.Writer
	contenders []*contender
	findings   []finding
}

// enter adds a contender, which measure will run.
func (s *section) enter(name string, run func(context.Context) (sample, error)) *contender {
	c := &contender{name: name, run: run}
	s.contenders = append(s.contenders, c)
	return c
}

// measure runs each contender once in every round, so that a drift of the machine falls on all alike.
func (s *section) measure(ctx context.Context) error {
	for round := 1; round <= s.repetitions; round++ {
		for _, c := range s.contenders {
			// What the last contender left unwritten must not slow this one's commits.
			syscall.Sync()
			result, err := c.run(ctx)
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			c.samples = append(c.samples, result)
			fmt.Fprintf(s.progress, "%s %d/%d: %s: %d records in %.2f s\n", s.name, round, s.repetitions, c.name, result.records, result.seconds())
		}
	}
	return nil
}

// A finding is a figure, and how it stands to its goal.
type finding struct {
	what  string
	value float64
	goal  goal
}

// A goal is a bound on a figure. The zero goal judges nothing.
type goal struct {
	text string
	met  func(float64) bool
}

func atLeast(bound float64) goal {
	return goal{fmt.Sprint("at least ", bound), func(v float64) bool { return v >= bound }}
}

func atMost(bound float64) goal {
	return goal{fmt.Sprint("at most ", bound), func(v float64) bool { return v <= bound }}
}

func under(bound float64) goal {
	return goal{fmt.Sprint("under ", bound), func(v float64) bool { return v < bound }}
}

// addFinding adds a figure to the report.
func (s *section) addFinding(what string, value float64, g goal) {
	s.findings = append(s.findings, finding{what, value, g})
}

// compare adds the ratio of two rates to the report, unless the other contender did not take part.
func (s *section) compare(c, other *contender, g goal) {
	if other != nil {
		s.addFinding(c.name+" ÷ "+other.name, c.rate()/other.rate(), g)
	}
}
