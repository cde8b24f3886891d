// Package plan turns a task and the settings into what to run. It is the one place where trust is
// checked: which settings, files and datasources a task row may name.
package plan

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"mdmbatch/config"
	"mdmbatch/input"
	"mdmbatch/internal/engine/transform"
	"mdmbatch/internal/store/task"
	"mdmbatch/option"
	"mdmbatch/output"
	"mdmbatch/record"
	"mdmbatch/runtimeoverride"
	"mdmbatch/submitter"
	"mdmbatch/taskdef"
	"mdmbatch/template"
)

// Parts are what a program has to read, write, send and compute with.
type Parts struct {
	// Inputs and Outputs are keyed by name in lower case, and Submitters by URL scheme.
	Inputs     map[string]input.Type
	Outputs    map[string]output.Type
	Submitters map[string]submitter.Type
	// Options holds those that the program has declared for its own parts.
	Options   option.Own
	Functions transform.Functions
}

// SubmitStep is the name of the one step of a classic task.
const SubmitStep = "submit"

// A <<requestId>> reads as the task's id, the step's place and the record's number.
const (
	requestsPerTask = 100_000_000_000
	requestsPerStep = 1_000_000_000
)

// A Plan is a task that has been checked as far as is possible without reading its input.
type Plan struct {
	// Job is the job file or, for a classic task, a job of one step that reads and submits.
	Job     *taskdef.Job
	Classic bool
	// Steps is parallel to Job.Steps.
	Steps  []*Step
	Output Output
	// Folder is where the job's files go. It is Output.Dir, unless the engine finds that taken.
	Folder string

	file    *config.File
	parts   Parts
	order   task.Order
	comment taskdef.Comment
	params  record.Context
	due     time.Time
}

// New plans a task. It reads no input and has no effect.
func New(file *config.File, o task.Order, parts Parts) (*Plan, error) {
	p, err := Draft(file, o, parts)
	if err == nil {
		err = p.checkTask()
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

// Draft plans a job as New does, but does not ask for the params and the file that a task must give.
func Draft(file *config.File, o task.Order, parts Parts) (p *Plan, err error) {
	if o.Definition.Name == "" {
		return nil, fmt.Errorf("the definition %d is gone. Add it again with `mdmbatch define --id %[1]d`", o.Task.DefinitionID)
	}
	p = &Plan{file: file, parts: parts, order: o}
	if p.comment, err = taskdef.ParseComment(o.Comment); err != nil {
		return nil, err
	}
	if err := p.fillDates(); err != nil {
		return nil, err
	}
	if err := p.loadJob(); err != nil {
		return nil, err
	}
	for i, spec := range p.Job.Steps {
		step, err := p.planStep(spec, i)
		if err != nil {
			return nil, err
		}
		p.Steps = append(p.Steps, step)
	}
	if p.Output, err = planOutput(p.comment.OutputURL, o.Task, &p.Steps[0].Settings.Settings); err != nil {
		return nil, err
	}
	// A job names its own files, so a prefix would not keep them apart from another task's.
	if o := &p.Output; !p.Classic && o.Prefix != "" {
		o.Dir, o.Prefix = filepath.Join(o.Dir, strings.TrimSuffix(o.Prefix, "-")), ""
	}
	p.Folder = p.Output.Dir
	return p, nil
}

// fillDates replaces <<dueDate:…>> in the comment's file names and variables. The date is that of the
// schedule's time zone, or else the node's.
func (p *Plan) fillDates() error {
	zone, err := time.LoadLocation(cmp.Or(p.order.Zone, "Local"))
	if err != nil {
		return err
	}
	p.due = p.order.Task.DueAt.In(zone)
	c := &p.comment
	texts := []*string{&c.File, &c.InputURL, &c.OutputURL}
	for i := range c.Variables {
		texts = append(texts, &c.Variables[i].Value)
	}
	dates := template.Sources{Builtins: template.Builtins{Due: p.due}}
	for _, text := range texts {
		*text = dueDate.ReplaceAllStringFunc(*text, func(placeholder string) string {
			date, dateErr := dates.Expand(placeholder)
			err = cmp.Or(err, dateErr)
			return date
		})
	}
	return err
}

var dueDate = regexp.MustCompile(`(?i)<<dueDate(:[^<>]*)?>>`)

// Functions returns those that the program has added to expressions.
func (s *Step) Functions() transform.Functions { return s.plan.parts.Functions }

// Step returns the step of that name, or nil.
func (p *Plan) Step(name string) *Step {
	for _, s := range p.Steps {
		if s.Spec.Name == name {
			return s
		}
	}
	return nil
}

// sources returns what placeholders can stand for in a step, besides a record's fields.
func (s *Step) sources(ctx record.Context) template.Sources {
	p := s.plan
	src := template.Sources{Context: ctx, Builtins: template.Builtins{
		TaskID: p.order.Task.ID, ProcessID: p.order.Task.ProcessID, RequesterName: s.Settings.RequesterName,
		RequestBase: p.order.Task.ID*requestsPerTask + int64(s.position)*requestsPerStep, Due: p.due,
	}}
	if p.Classic {
		src.Context, src.Variables = nil, append(src.Variables, p.comment.Variables...)
	}
	for name, value := range p.taskHeaders() {
		src.Variables = append(src.Variables, template.Variable{Name: name, Value: value})
	}
	return src
}

func (p *Plan) taskHeaders() map[string]string {
	headers := map[string]string{}
	for name, value := range map[string]string{"BatchProperties": p.comment.BatchProperties, "MDMInstance": p.comment.MDMInstance} {
		if value != "" {
			headers[name] = value
		}
	}
	return headers
}

// Live holds the settings that a running task follows.
type Live struct {
	// Number may be config.Auto.
	Number, MaxNumber int
	Rate              float64
}

// LiveOf returns the live ones among the settings.
func LiveOf(s *config.Settings) Live {
	return Live{s.Submitter.Number, s.Submitter.MaxNumber, s.Submitter.Rate}
}

// Live returns the live settings under today's file and overrides, held to the administrator's limits.
// The error says which of the task's own values were lowered, or why the old ones stay.
func (s *Step) Live(file *config.File, overrides string, old Live) (Live, error) {
	layers := s.layers
	layers.Set, layers.Accepted = overrides, true
	now, err := runtimeoverride.Resolve(file, layers)
	if err == nil {
		for _, lowered := range now.Lowered {
			err = errors.Join(err, errors.New(lowered.Note))
		}
		return LiveOf(&now.Settings), err
	}
	layers.RuntimeOverride, layers.Set = "", ""
	trusted, trustedErr := runtimeoverride.Resolve(file, layers)
	if trustedErr != nil {
		return old, err
	}
	old.MaxNumber = trusted.Submitter.MaxNumber
	old.Number = min(old.Number, old.MaxNumber)
	if limit := trusted.Submitter.Rate; limit > 0 && (old.Rate == 0 || old.Rate > limit) {
		old.Rate = limit
	}
	return old, err
}

// errNoTarget is the reason of a task that has nowhere to send to.
var errNoTarget = errors.New("no target is set. Set Submitter.url in Batch.properties to the server's address, or to sandbox: for the stand-in")
