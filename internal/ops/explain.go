package ops

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"

	"mdmbatch/config"
	"mdmbatch/internal/plan"
	"mdmbatch/internal/stage"
	"mdmbatch/internal/task"
	"mdmbatch/record"
	"mdmbatch/runtimeoverride"
	"mdmbatch/submitter"
	"mdmbatch/taskdef"
)

// An Explanation says what a task would do under today's settings, template and input.
type Explanation struct {
	Definition string                  `json:"task_name"`
	Settings   []runtimeoverride.Value `json:"settings"`
	Warnings   []string                `json:"warnings,omitempty"`
	InputType  string                  `json:"input_type"`
	File       string                  `json:"file,omitempty"`
	Query      *taskdef.Query          `json:"query,omitempty"`
	Columns    []string                `json:"columns,omitempty"`
	// Total counts the records, the rejected ones included.
	Total    int64         `json:"total"`
	Rejected int64         `json:"rejected"`
	Rejects  []RejectGroup `json:"rejects,omitempty"`
	Requests []Request     `json:"requests"`
	// Fault says why the input could not be read to its end. The task would fail with it.
	Fault string `json:"fault,omitempty"`
}

// A RejectGroup counts the rejects with one code, and gives the reason of the first.
type RejectGroup struct {
	Code        string `json:"reason_code"`
	Count       int64  `json:"count"`
	FirstRecord int64  `json:"first_record"`
	Reason      string `json:"reason"`
}

// A Request is what would be sent for one record.
type Request struct {
	RecordNo int64  `json:"record_no"`
	Method   string `json:"method"`
	URL      string `json:"url"`
	Body     string `json:"body"`
}

// ExplainTask explains a task that exists, with up to so many of its requests.
func (o *Ops) ExplainTask(ctx context.Context, id int64, requests int) (*Explanation, error) {
	order, err := o.Store.Order(ctx, id)
	if err != nil {
		return nil, err
	}
	return o.explain(ctx, o.Config(), order, requests)
}

// Explain explains the task that Submit would insert, as task 0. It stores and copies nothing.
func (o *Ops) Explain(ctx context.Context, s Submission, requests int) (*Explanation, error) {
	def, file, err := o.locate(ctx, s)
	if err != nil {
		return nil, err
	}
	settings := *o.Config()
	if file.outside {
		// Submit would copy the file in, so here it may be read where it is.
		if file.name, err = filepath.EvalSymlinks(file.path); err != nil {
			return nil, WrongCall("explain reads only regular files: %w", err)
		}
		settings.Settings.InputRoots = append(slices.Clone(settings.Settings.InputRoots), filepath.Dir(file.name))
	}
	order := task.Order{Definition: def, Task: task.Task{DefinitionID: def.ID, ProcessID: cmp.Or(s.ProcessID, "0")}}
	if order.Comment, err = s.comment(file.name); err != nil {
		return nil, err
	}
	return o.explain(ctx, &settings, order, requests)
}

func (o *Ops) explain(ctx context.Context, file *config.File, order task.Order, requests int) (*Explanation, error) {
	p, err := plan.New(file, order, o.parts)
	if err != nil {
		return nil, err
	}
	e := &Explanation{
		Definition: order.Definition.Name, Settings: p.Settings.Values, Warnings: slices.Concat(file.Warnings, p.Settings.Warnings),
		InputType: p.Input.Type, File: p.Input.Path, Query: p.Input.Query, Requests: []Request{},
	}
	if err := e.read(ctx, p, requests); err != nil {
		e.Fault, e.Requests = err.Error(), []Request{}
	}
	return e, nil
}

func (e *Explanation) read(ctx context.Context, p *plan.Plan, requests int) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	in, err := stage.Open(ctx, p)
	if err != nil {
		return err
	}
	defer func() {
		cancel() // or closing would wait for the rest of a query's rows
		_ = in.Close()
	}()
	e.Columns = in.Schema().Names()
	target := &p.Settings.Submitter
	var rec record.Record
	for {
		reject, err := in.Next(&rec)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if e.Total++; reject != nil {
			e.addReject(reject, rec.No)
		} else if len(e.Requests) < requests {
			var req submitter.Request
			if err := in.Requests.Render(&req, &rec); err != nil {
				return err
			}
			e.Requests = append(e.Requests, Request{rec.No, target.Method, config.MaskURL(cmp.Or(string(req.URL), target.URL)), string(req.Body)})
		}
	}
}

func (e *Explanation) addReject(reject *record.Reject, recordNo int64) {
	e.Rejected++
	if at := slices.IndexFunc(e.Rejects, func(g RejectGroup) bool { return g.Code == reject.Code }); at >= 0 {
		e.Rejects[at].Count++
		return
	}
	e.Rejects = append(e.Rejects, RejectGroup{reject.Code, 1, recordNo, reject.Reason})
}
