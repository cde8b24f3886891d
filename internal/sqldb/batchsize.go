package sqldb

import "math"

// A batchSizer chooses how many records to try at once.
type batchSizer struct {
	// meanGap is the running mean of the records from one bad record to the next, or 0 before the first.
	meanGap float64
	// sinceBad counts the good records since the last bad one.
	sinceBad int
}

// size weighs the cost of a try, which is that of about 100 rows, against the rows that a bad record
// wastes. It never exceeds the gaps by much, which keeps the time linear however many records are bad.
func (s *batchSizer) size() int {
	sinceBad := float64(s.sinceBad)
	if s.meanGap == 0 {
		return math.MaxInt
	}
	if sinceBad > 4*s.meanGap {
		// The bad records seem to have stopped, so the batches grow again.
		return s.sinceBad / 2
	}
	gap := max(s.meanGap, sinceBad)
	return max(1, int(min(gap/2, math.Sqrt(200*gap))))
}

func (s *batchSizer) countGood(records int) { s.sinceBad += records }

func (s *batchSizer) countBad() {
	// A long gap counts only so far, since the bad records that end it may well come in a burst.
	gap := float64(min(s.sinceBad+1, 10000))
	if s.meanGap > 0 {
		gap = (3*s.meanGap + gap) / 4
	}
	s.meanGap = gap
	s.sinceBad = 0
}
