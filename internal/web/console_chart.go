package web

import (
	"fmt"
	"math"
	"strings"
	"time"

	"mdmbatch/internal/ops"
	"mdmbatch/internal/store/ledger"
	"mdmbatch/internal/store/task"
)

func rateBetween(a, b task.Sample) float64 {
	if !b.At.After(a.At) {
		return 0
	}
	return float64(max(0, b.Done-a.Done)) / b.At.Sub(a.At).Seconds()
}

// A chart is one measure over time, in a box of 1000 by 100.
type chart struct {
	Title, Unit string
	// Last, Top and Middle are the latest value and the labels of the axis.
	Last, Top, Middle string
	Points            string
	From, To          time.Time
}

// chartsOf draws throughput and, if the task sends requests, latency.
func chartsOf(samples []task.Sample) (charts []chart) {
	if len(samples) < 3 {
		return nil
	}
	samples = thinned(samples)
	var rates, latencies []float64
	for i, s := range samples[1:] {
		rates = append(rates, rateBetween(samples[i], s))
		latencies = append(latencies, s.Latency.Seconds()*1000)
	}
	for _, m := range []struct {
		title, unit string
		values      []float64
	}{{"Throughput", "records/s", rates}, {"Latency", "ms", latencies}} {
		if c, ok := draw(samples[1:], m.values); ok {
			c.Title, c.Unit = m.title, m.unit
			charts = append(charts, c)
		}
	}
	return charts
}

// thinned keeps samples about evenly apart in time, so that a rate is not taken over a mere moment. Each
// that stays has the mean latency of those that it stands for.
func thinned(samples []task.Sample) []task.Sample {
	const mostPoints = 60
	gap := samples[len(samples)-1].At.Sub(samples[0].At) / mostPoints
	kept := []task.Sample{samples[0]}
	var sum, n time.Duration
	for _, s := range samples[1:] {
		if s.Latency > 0 {
			sum, n = sum+s.Latency, n+1
		}
		if s.At.Sub(kept[len(kept)-1].At) >= gap {
			s.Latency = sum / max(1, n)
			kept = append(kept, s)
			sum = 0
			n = 0
		}
	}
	return kept
}

func draw(samples []task.Sample, values []float64) (c chart, ok bool) {
	c.From = samples[0].At.Local()
	c.To = samples[len(samples)-1].At.Local()
	most := 0.0
	for _, v := range values {
		most = max(most, v)
	}
	if most == 0 || !c.To.After(c.From) {
		return c, false
	}
	// The axis ends on an even multiple of a power of ten, so that its middle is round too.
	unit := 2 * math.Pow(10, math.Floor(math.Log10(most/2)))
	top := unit * math.Ceil(most*1.05/unit)
	var points strings.Builder
	for i, v := range values {
		fmt.Fprintf(&points, "%.1f,%.1f ", 1000*samples[i].At.Sub(c.From).Seconds()/c.To.Sub(c.From).Seconds(), 100-100*v/top)
	}
	c.Points = points.String()
	c.Last = measure(values[len(values)-1])
	c.Top = measure(top)
	c.Middle = measure(top / 2)
	return c, true
}

// A trail is the blocks of one step. Past maxCells, a cell stands for several.
type trail struct {
	Step          string
	Blocks, Done  int64
	Cells         []trailCell
	Failed, Doubt ledger.Set
}

type trailCell struct {
	ops.Block
	LastNo int64
}

const maxCells = 300

func trailsOf(blocks []ops.Block) (trails []trail) {
	for len(blocks) > 0 {
		t := trail{Step: blocks[0].Step}
		for int(t.Blocks) < len(blocks) && blocks[t.Blocks].Step == t.Step {
			t.Blocks++
		}
		each := int(t.Blocks+maxCells-1) / maxCells
		for i, b := range blocks[:t.Blocks] {
			t.add(b, i%each == 0)
		}
		trails = append(trails, t)
		blocks = blocks[t.Blocks:]
	}
	return trails
}

func (t *trail) add(b ops.Block, newCell bool) {
	if b.Done {
		t.Done++
	}
	if b.Failed > 0 {
		t.Failed.Add(b.No)
	}
	if b.InDoubt > 0 {
		t.Doubt.Add(b.No)
	}
	if newCell {
		t.Cells = append(t.Cells, trailCell{b, b.No})
		return
	}
	cell := &t.Cells[len(t.Cells)-1]
	cell.LastNo, cell.Last, cell.Done = b.No, b.Last, cell.Done && b.Done
	cell.Failed += b.Failed
	cell.InDoubt += b.InDoubt
}
