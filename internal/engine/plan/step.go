package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mdmbatch/config"
	"mdmbatch/input"
	"mdmbatch/internal/engine/transform"
	"mdmbatch/record"
	"mdmbatch/runtimeoverride"
	"mdmbatch/taskdef"
	"mdmbatch/template"
)

// maxScriptSize is the most bytes that a script may have.
const maxScriptSize = 16 << 20

// A Step is a step with its settings, and with all that it names found. What depends on the job's
// context is left to its methods.
type Step struct {
	Spec     *taskdef.Step
	Settings *runtimeoverride.Resolved
	// Submit is nil for a step that sends no requests.
	Submit *Submit
	// Datasource is that of the script or the SQL writers, and SkipDatasource that of the SQL writers
	// of onSkip. They are nil where there are none.
	Datasource, SkipDatasource *config.Datasource
	// Script is the text of a script step.
	Script string

	plan     *Plan
	position int
	layers   runtimeoverride.Task
	// source says how the step's file is read.
	source input.Source
	// optionSettings holds the keys of the settings that the step's parts take as options.
	optionSettings []string
}

func (p *Plan) planStep(spec *taskdef.Step, position int) (*Step, error) {
	s := &Step{Spec: spec, plan: p, position: position}
	if err := s.resolveSettings(); err != nil {
		return nil, err
	}
	if err := transform.Check(spec, s.Functions()); err != nil {
		return nil, err
	}
	if read := s.read(); read != nil {
		if err := s.checkRead(read); err != nil {
			return nil, s.at(read.At, err)
		}
	}
	if err := s.planWriters(spec.Write, &s.Datasource); err != nil {
		return nil, err
	}
	if err := s.planWriters(spec.OnSkip, &s.SkipDatasource); err != nil {
		return nil, err
	}
	if spec.Script != nil {
		return s, s.at(spec.At, s.planScript(spec.Script))
	}
	if spec.Command != nil {
		return s, s.at(spec.Command.At, checkCommand(spec.Command.Args))
	}
	return s, nil
}

// at puts the place in the job file before an error.
func (s *Step) at(place taskdef.At, err error) error {
	if err == nil || s.plan.Classic {
		return err
	}
	return place.Errorf("%w", err)
}

func (s *Step) read() *taskdef.Read { return cmp.Or(s.Spec.Read, s.Spec.CheckEmpty) }

func (s *Step) resolveSettings() (err error) {
	p := s.plan
	ofStep, err := s.stepSettings()
	if err != nil {
		return err
	}
	s.layers = runtimeoverride.Task{
		ExtProperties: p.comment.ExtProperties, DefinitionID: p.order.Definition.ID, DefinitionName: p.order.Definition.Name,
		Job: jobSettings(p.Job.Settings), Step: jobSettings(ofStep), RuntimeOverride: p.comment.RuntimeOverride, Set: p.order.Overrides,
		// A task that has run, or that `set` has checked, is not failed for a limit that was lowered since.
		Accepted: p.order.Task.Total > 0 || p.order.Task.Output != "" || p.order.Overrides != "",
	}
	// ReaderQueue may choose the input type, which in turn chooses a layer.
	if s.Settings, err = runtimeoverride.Resolve(p.file, s.layers); err != nil || s.read() == nil {
		return err
	}
	if s.layers.InputType, err = s.inputType(s.read()); err != nil {
		return s.at(s.read().At, err)
	}
	s.Settings, err = runtimeoverride.Resolve(p.file, s.layers)
	return err
}

func jobSettings(settings []taskdef.Setting) []runtimeoverride.JobSetting {
	layer := make([]runtimeoverride.JobSetting, len(settings))
	for i, s := range settings {
		layer[i] = runtimeoverride.JobSetting{Pair: s.Pair, Origin: fmt.Sprintf("%s:%d", s.File, s.Line)}
	}
	return layer
}

// checkRead finds what is wrong with a reader before an earlier step has had an effect.
func (s *Step) checkRead(read *taskdef.Read) (err error) {
	if err := s.planSource(read); err != nil {
		return err
	}
	switch {
	case s.plan.Classic:
		_, err = s.Input(nil)
	case read.Type == "sql":
		_, err = s.plan.datasource(read.Datasource)
	}
	return err
}

func (s *Step) planWriters(writes []taskdef.Write, target **config.Datasource) (err error) {
	for _, w := range writes {
		switch outputs := s.plan.parts.Outputs; {
		case w.Submit != nil:
			s.Submit, err = s.planSubmit(w.Submit)
		case w.File == nil:
			*target = new(config.Datasource)
			**target, err = s.plan.datasource(w.Datasource)
		case outputs[w.File.Type] == nil:
			err = fmt.Errorf("there is no writer %s. Use one of submit, table, sql, %s", w.File.Type, strings.Join(slices.Sorted(maps.Keys(outputs)), ", "))
		default:
			err = s.planFile(w.File)
		}
		if err != nil {
			return s.at(w.At, err)
		}
	}
	return nil
}

func (s *Step) planScript(script *taskdef.Script) error {
	ds, err := s.plan.datasource(script.Datasource)
	if s.Datasource, s.Script = &ds, script.SQL.Value; err == nil && script.File.Value != "" {
		s.Script, err = s.plan.readBeside(script.File.Value, maxScriptSize)
	}
	return err
}

// Sources returns what placeholders stand for in records of a schema.
func (s *Step) Sources(ctx record.Context, schema record.Schema, inputName string) template.Sources {
	src := s.sources(ctx)
	src.Schema, src.Input = schema, inputName
	return src
}

// Folder returns where the step's result files go, below the task's folder.
func (s *Step) Folder() string {
	if s.plan.Classic {
		return ""
	}
	return s.Spec.Name
}
