package stage

import (
	"maps"
	"slices"

	"mdmbatch/internal/engine/transform"
	"mdmbatch/record"
	"mdmbatch/taskdef"
)

// AllReasons returns what is wrong with each typed field of a rejected record or, if those are right,
// each rule that it breaks. Staging stops at the first fault; someone who fills in a form wants them all.
func (in *Input) AllReasons(rec *record.Record) (reasons []string) {
	try := func(spec taskdef.Step) {
		p, err := transform.Compile(&spec, in.Layout.Columns(), maps.Clone(in.values), in.functions)
		if err != nil {
			return
		}
		for row := range in.Layout.Rows(rec.Values) {
			_, reject, _ := p.Next(func(r *record.Record) error {
				r.Values = append(r.Values[:0], row...)
				return nil
			}, &record.Record{No: rec.No})
			if reject != nil && !slices.Contains(reasons, reject.Reason) {
				reasons = append(reasons, reject.Reason)
			}
		}
	}
	for _, f := range in.spec.Fields {
		try(taskdef.Step{Fields: []taskdef.Field{f}})
	}
	if len(reasons) > 0 || len(in.spec.GroupBy) > 0 {
		return reasons
	}
	var before []taskdef.Action
	for _, action := range in.spec.Process {
		if action.Rule.Value == "" {
			before = append(before, action)
		} else {
			try(taskdef.Step{Fields: in.spec.Fields, Process: append(slices.Clone(before), action)})
		}
	}
	return reasons
}
