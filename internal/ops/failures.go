package ops

import (
	"context"

	"mdmbatch/internal/store/task"
	"mdmbatch/problem"
)

// A FailureGroup is the failures with one reason code, and some of their records.
type FailureGroup struct {
	task.FailureGroup
	Records []task.Failure `json:"records"`
}

// A FailureQuery chooses among a task's failures.
type FailureQuery struct {
	// Code is empty for every group.
	Code string
	// Limit is the most records of each group, from the one past After.
	After int64
	Limit int
	// Conceal leaves out the records, and takes their values out of the reasons.
	Conceal bool
}

// Failures returns a task's failures by reason, the commonest first.
func (o *Ops) Failures(ctx context.Context, id int64, q FailureQuery) ([]FailureGroup, error) {
	found, err := o.store.FailureGroups(ctx, id)
	groups := []FailureGroup{}
	for _, g := range found {
		if q.Code != "" && g.Code != q.Code {
			continue
		}
		group := FailureGroup{g, []task.Failure{}}
		if q.Conceal {
			first, err := o.store.GroupFailures(ctx, id, g, 0, 1)
			if err != nil {
				return nil, err
			}
			reason := &problem.Problem{}
			if len(first) > 0 {
				reason = conceal(problem.Restore(first[0].Reason, first[0].ReasonMarks), first[0].Record)
			}
			group.Reason = reason.Error()
			group.ReasonMarks = reason.Marks()
		} else if q.Limit > 0 {
			group.Records, err = o.store.GroupFailures(ctx, id, g, q.After, q.Limit)
			if err != nil {
				return nil, err
			}
		}
		groups = append(groups, group)
	}
	return groups, err
}

// FailuresOf returns up to limit records of one group, from the one past after.
func (o *Ops) FailuresOf(ctx context.Context, id int64, g task.FailureGroup, after int64, limit int) ([]task.Failure, error) {
	return o.store.GroupFailures(ctx, id, g, after, limit)
}
