package deliver

import (
	"time"

	"go.uber.org/zap"

	"mdmbatch/config"
	"mdmbatch/internal/logging"
)

const (
	// mostWriters bounds Writer.number=auto.
	mostWriters = 8
	// A number is tried for at least so many units of each writer, and for at least so long.
	trialUnits = 3
	trialTime  = 100 * time.Millisecond
	// worthwhileGain is the factor by which one more writer must raise the rate.
	worthwhileGain = 1.1
)

// A writerCount says how many units are written at once. With Writer.number=auto it adds one writer after
// another for as long as each brings a tenth more. A step has too few blocks for a finer search.
type writerCount struct {
	number    int
	searching bool
	// rateBefore is the records a second with one writer fewer.
	rateBefore float64

	// The trial of the present number.
	since          time.Time
	units, records int
}

func newWriterCount(setting int) *writerCount {
	return &writerCount{number: max(1, setting), searching: setting == config.Auto}
}

// observe takes note that a unit of so many records has been written.
func (c *writerCount) observe(now time.Time, records int, log *zap.Logger) {
	if !c.searching {
		return
	}
	if c.since.IsZero() {
		c.since = now
		return
	}
	c.units++
	c.records += records
	// Writers tend to finish together, so a trial ends only when each has had the same number of units.
	took := now.Sub(c.since)
	if c.units%c.number != 0 || c.units < trialUnits*c.number || took < trialTime {
		return
	}
	rate := float64(c.records) / took.Seconds()
	if rate < worthwhileGain*c.rateBefore {
		c.number--
	} else if c.number < mostWriters {
		*c = writerCount{number: c.number + 1, searching: true, rateBefore: rate}
		return
	}
	c.searching = false
	log.Info("Writer.number=auto has chosen a number", logging.Event("pool.sized"), zap.Int("writers", c.number))
}
