package runtimeoverride

import (
	"fmt"

	"mdmbatch/config"
)

// keepLimits checks what the task's row asks for against the administrator's limits. rate is the
// limit of the rate, and rateValue says where it was set. For a task that was accepted earlier, a
// value above its limit is lowered and not refused.
func (r *Resolved) keepLimits(rate float64, rateValue Value, accepted bool) error {
	// A rate of 0 means no limit, which is above any other.
	if asked := r.Submitter.Rate; rate > 0 && (asked == 0 || asked > rate) {
		excess := fmt.Errorf("%s: a task row may only lower %s, which is %s (%s): ask for that or less",
			r.value(config.KeyRate).Origin, config.KeyRate, rateValue.Value, rateValue.Origin)
		if !accepted {
			return excess
		}
		r.Submitter.Rate = rate
		r.noteLowered(config.KeyRate, rateValue, excess)
	}
	if err := r.CheckNumber(); err != nil {
		asked, limit := r.value(config.KeyNumber), r.value(config.KeyMaxNumber)
		excess := fmt.Errorf("%s: %w (%s)", asked.Origin, err, limit.Origin)
		if !accepted || asked.Layer < RuntimeOverride {
			return excess
		}
		r.Submitter.Number = r.Submitter.MaxNumber
		r.noteLowered(config.KeyNumber, *limit, excess)
	}
	return nil
}

// A Lowered is a value of the task's row that a limit has replaced.
type Lowered struct {
	Key string
	// Note says so for people. Refusal is the error for anyone who asks for the value now.
	Note    string
	Refusal error
}

func (r *Resolved) noteLowered(key string, limit Value, refusal error) {
	note := fmt.Sprintf("the task's %s=%s is above the limit that %s now sets, so it goes on with %s",
		key, r.value(key).Value, limit.Origin, limit.Value)
	r.Lowered = append(r.Lowered, Lowered{Key: key, Note: note, Refusal: refusal})
	r.Warnings = append(r.Warnings, note)
	r.note(limit.Layer, config.Assignment{Key: key, Shown: limit.Value, Origin: limit.Origin})
}
