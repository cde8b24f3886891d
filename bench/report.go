//go:build linux

package main

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
)

func printHeading(w io.Writer, o options) {
	cpu := runtime.GOARCH
	info, _ := os.ReadFile("/proc/cpuinfo") // not every architecture names its model there
	if m := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); m != nil {
		cpu = string(m[1])
	}
	fmt.Fprintf(w, "%d cores (%s), %s.\n", runtime.NumCPU(), cpu, runtime.Version())
	if o.scale < 1 {
		fmt.Fprintf(w, "\nRun at %g of full size. The goals are meant for full size.\n", o.scale)
	}
	if len(o.settings) > 0 {
		fmt.Fprintf(w, "\nChanged settings: %v.\n", o.settings)
	}
}

func (s *section) print(w io.Writer) {
	fmt.Fprintf(w, "\n### %s\n\n", s.title)
	fmt.Fprintln(w, "| Contender | Runs | Records | Seconds | Records/s | Range | CPU µs/record | Peak MiB | Last run |")
	fmt.Fprintln(w, "|---|--:|--:|--:|--:|--:|--:|--:|---|")
	for _, c := range s.contenders {
		last := c.samples[len(c.samples)-1]
		work := " | | "
		if last.records > 0 {
			rates := c.values(sample.rate)
			cpu := c.median(func(s sample) float64 { return float64(s.cpu.Microseconds()) / float64(s.records) })
			work = fmt.Sprintf("%.0f | %.0f–%.0f | %.1f", c.rate(), rates[0], rates[len(rates)-1], cpu)
		}
		records := c.median(func(s sample) float64 { return float64(s.records) })
		fmt.Fprintf(w, "| %s | %d | %.0f | %.2f | %s | %.0f | %s |\n", c.name, len(c.samples), records, c.seconds(), work, c.peakMiB(), last.note)
	}
	if len(s.findings) == 0 {
		return
	}
	fmt.Fprintln(w, "\n| Figure | Value | Goal | Met |\n|---|--:|---|---|")
	for _, f := range s.findings {
		fmt.Fprintf(w, "| %s | %.3f | %s | %s |\n", f.what, f.value, f.goal.text, f.verdict())
	}
}

func (f finding) verdict() string {
	switch {
	case f.goal.met == nil:
		return ""
	case f.goal.met(f.value):
		return "yes"
	default:
		return "**no**"
	}
}
