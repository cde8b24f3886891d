// Package plan turns a task and the settings into what to run. It is the one place where trust is
// checked: which settings, files and datasources a task row may name.
package plan

import (
	"errors"
	"fmt"

	"mdmbatch/config"
	"mdmbatch/input"
	"mdmbatch/internal/task"
	"mdmbatch/runtimeoverride"
	"mdmbatch/submitter"
	"mdmbatch/taskdef"
	"mdmbatch/template"
)

// Parts are what a program has to read and send with.
type Parts struct {
	// Inputs is keyed by InputType in lower case, and Submitters by URL scheme.
	Inputs     map[string]input.Type
	Submitters map[string]submitter.Type
}

// SubmitStep is the name of the one step of a classic task.
const SubmitStep = "submit"

// requestsPerTask spaces the <<requestId>>s of tasks, so that one reads as task id and record number.
const requestsPerTask = 10_000_000_000

// A Plan is a task that has been checked as far as is possible without reading its input.
type Plan struct {
	Settings *runtimeoverride.Resolved
	Input    Input
	Submit   Submit
	Output   Output

	layers runtimeoverride.Task
}

// New plans a task. It reads no input and has no effect.
func New(file *config.File, o task.Order, parts Parts) (*Plan, error) {
	def := o.Definition
	if def.Name == "" {
		return nil, fmt.Errorf("the definition %d is gone. Add it again with `mdmbatch define --id %[1]d`", o.Task.DefinitionID)
	}
	comment, err := taskdef.ParseComment(o.Comment)
	if err != nil {
		return nil, err
	}
	p := &Plan{layers: runtimeoverride.Task{
		ExtProperties: comment.ExtProperties, DefinitionID: def.ID, DefinitionName: def.Name,
		RuntimeOverride: comment.RuntimeOverride, Set: o.Overrides,
	}}
	key := taskdef.ParseKey(def.Key)
	// ReaderQueue may choose the input type, which in turn chooses a layer.
	if p.Settings, err = runtimeoverride.Resolve(file, p.layers); err != nil {
		return nil, err
	}
	if p.Input, err = locateInput(comment, key, &p.Settings.Settings, parts); err != nil {
		return nil, err
	}
	p.layers.InputType = p.Input.Type
	if p.Settings, err = runtimeoverride.Resolve(file, p.layers); err != nil {
		return nil, err
	}
	settings := &p.Settings.Settings
	builtins := template.Builtins{
		TaskID: o.Task.ID, ProcessID: o.Task.ProcessID, RequesterName: settings.RequesterName, RequestBase: o.Task.ID * requestsPerTask,
	}
	if p.Submit, err = planSubmit(def, comment, key, settings, builtins, parts); err != nil {
		return nil, err
	}
	if err := p.Input.complete(comment, key, settings, builtins, p.Submit.wanted()); err != nil {
		return nil, err
	}
	p.Output, err = planOutput(comment.OutputURL, o.Task, settings)
	return p, err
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

// Live returns the live settings under today's file and overrides. If the task's own values no longer
// fit the administrator's, it returns the cause, and the old values held to the new limits.
func (p *Plan) Live(file *config.File, overrides string, old Live) (Live, error) {
	layers := p.layers
	layers.Set = overrides
	now, err := runtimeoverride.Resolve(file, layers)
	if err == nil {
		return LiveOf(&now.Settings), nil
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
