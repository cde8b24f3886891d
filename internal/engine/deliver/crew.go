package deliver

import (
	"time"

	"go.uber.org/zap"

	"mdmbatch/config"
	"mdmbatch/internal/logging"
)

// mostWriters bounds Writer.number=auto.
const mostWriters = 8

// A crew says how many units are written at once. With Writer.number=auto it adds one writer after
// another for as long as each brings a tenth more. Blocks are too few for a finer search.
type crew struct {
	size    int
	growing bool
	// best is the records a second with one writer fewer.
	best           float64
	since          time.Time
	units, records int
}

func newCrew(writers int) *crew {
	return &crew{size: max(1, writers), growing: writers == config.Auto}
}

func (c *crew) observe(now time.Time, records int, log *zap.Logger) {
	if !c.growing {
		return
	}
	if c.since.IsZero() {
		c.since = now
		return
	}
	c.units, c.records = c.units+1, c.records+records
	if c.units%c.size != 0 || c.units < 3*c.size || now.Sub(c.since) < 100*time.Millisecond {
		return
	}
	switch rate := float64(c.records) / now.Sub(c.since).Seconds(); {
	case rate < 1.1*c.best:
		c.size, c.growing = c.size-1, false
	case c.size == mostWriters:
		c.growing = false
	default:
		*c = crew{size: c.size + 1, growing: true, best: rate}
	}
	if !c.growing {
		log.Info("Writer.number=auto has chosen a number", logging.Event("pool.sized"), zap.Int("writers", c.size))
	}
}
