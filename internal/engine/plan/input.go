package plan

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mdmbatch/config"
	"mdmbatch/input"
	"mdmbatch/internal/datasource"
	"mdmbatch/record"
	"mdmbatch/runtimeoverride"
	"mdmbatch/taskdef"
	"mdmbatch/template"
)

// An Input is what a step reads: a file, a query or, for a custom type, neither.
type Input struct {
	Type string
	// Name is what messages call it.
	Name  string
	Path  string
	Query *taskdef.Query

	open       input.Type
	datasource config.Datasource
	fetch      []datasource.Fetch
	roots      Roots
	source     input.Source
}

const queryType = "db"

// TicketType is the Type of the input that is a ticket's one record.
const TicketType = "ticket"

func (s *Step) readsTaskFile() bool {
	read := s.read()
	return read != nil && read.File == "" && read.Type != "sql"
}

// ReadsNow reports whether the step's input is a file that no earlier step can be meant to make.
func (s *Step) ReadsNow(afterCommand bool) bool {
	if s.readsTaskFile() {
		return true
	}
	in, err := s.Input(s.plan.Context(nil))
	if err != nil || in.Path == "" || afterCommand || s.writtenEarlier(in.Path) {
		return false
	}
	_, _, err = InputRoots(&s.Settings.Settings).Locate(in.Path)
	return err == nil
}

// writtenEarlier reports whether a step before this one writes the file, so that what is there now is an old one.
func (s *Step) writtenEarlier(path string) bool {
	p := s.plan
	for _, earlier := range p.Steps[:slices.Index(p.Steps, s)] {
		for _, w := range slices.Concat(earlier.Spec.Write, earlier.Spec.OnSkip) {
			if w.File == nil {
				continue
			}
			// Whether it may be written there is found out when that step is bound.
			written, _, _ := earlier.jobPath(w.File.Name, p.writerBase(w.File), Roots{}, earlier.sources(p.Context(nil)))
			if written != "" && followLinks(written) == followLinks(path) {
				return true
			}
		}
	}
	return false
}

// writerBase returns the folder at which the name of a writer's file starts. A file that tasks append to
// is shared, so it stays in the folder that was asked for.
func (p *Plan) writerBase(f *taskdef.File) string {
	if f.Append {
		return p.Output.Dir
	}
	return p.Folder
}

// taskInput returns the file that the comment names or, without one, the datasource.
func (p *Plan) taskInput() (path, datasourceName string, err error) {
	c := &p.comment
	scheme, name, _ := strings.Cut(c.InputURL, ":")
	switch {
	case p.order.Dropped != "":
		if _, err := os.Lstat(p.order.Dropped); err != nil && p.order.DroppedNext != "" {
			return p.order.DroppedNext, "", nil
		}
		return p.order.Dropped, "", nil
	case c.File == "" && strings.EqualFold(scheme, "datasource"):
		return "", strings.TrimSpace(name), nil
	}
	if path = p.givenCopy(); path == "" {
		path, err = commentFile(c, &p.file.Settings)
	}
	return path, "default", err
}

// inputType returns the name of the step's input type. The settings lack only that type's layer.
func (s *Step) inputType(read *taskdef.Read) (string, error) {
	p := s.plan
	path, _, err := p.taskInput()
	name := cmp.Or(read.Type, strings.ToLower(p.comment.InputType))
	switch {
	case p.Classic && p.order.Ticket != "":
		name = "jsonl"
	case read.Type == "sql", name == "" && path == "":
		name = queryType
	case name != "":
	case s.Settings.ReaderQueue != "" && !s.keyOverrulesReaderQueue():
		name = strings.ToLower(s.Settings.ReaderQueue)
	case isFlat(taskdef.ParseKey(p.order.Definition.Key)):
		name = "flat"
	default:
		name = TypeFor(path, s.Settings.Input.Values)
	}
	if err == nil && p.parts.Inputs[name] == nil {
		err = fmt.Errorf("there is no input type %s. Use one of %s", name, strings.Join(slices.Sorted(maps.Keys(p.parts.Inputs)), ", "))
	}
	return name, err
}

// keyOverrulesReaderQueue reports whether Batch.properties names, for all definitions, a reader that this one's
// key rules out. As a title line, the first request of a flat file would be lost without a word.
func (s *Step) keyOverrulesReaderQueue() bool {
	key := taskdef.ParseKey(s.plan.order.Definition.Key)
	general := slices.ContainsFunc(s.Settings.Values, func(v runtimeoverride.Value) bool {
		return v.Key == "ReaderQueue" && v.Layer == runtimeoverride.BatchProperties
	})
	if isFlat(key) {
		return general && strings.EqualFold(s.Settings.ReaderQueue, "csv")
	}
	return general && len(key) > 0 && strings.EqualFold(s.Settings.ReaderQueue, "flat")
}

func isFlat(key []string) bool {
	return len(key) == 1 && strings.EqualFold(key[0], taskdef.NoTitleLine)
}

// Input returns what the step reads, now that the context is known.
func (s *Step) Input(ctx record.Context) (in *Input, err error) {
	read, src, settings := s.read(), s.sources(ctx), &s.Settings.Settings
	in = &Input{Type: s.layers.InputType, open: s.plan.parts.Inputs[s.layers.InputType], roots: InputRoots(settings)}
	switch {
	case s.plan.order.Ticket != "" && s.readsTaskFile():
		text := s.plan.order.Ticket
		in.Type, in.Name, in.open = TicketType, "the record", input.JSONL
		in.source = input.Source{Name: in.Name, Data: strings.NewReader(text), File: io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))}
		return in, nil
	case s.plan.Classic:
		err = s.classicInput(in, src.Builtins)
	case read.Type == "sql":
		err = s.queryInput(in, read, src)
	case read.File != "":
		in.Path, in.roots, err = s.jobPath(read.File, InputDir(settings), in.roots.with(s.plan.Folder), src)
	default:
		in.Path, _, err = s.plan.taskInput()
	}
	switch {
	case err != nil:
		return nil, s.at(read.At, err)
	case in.Path != "":
		in.Name = filepath.Base(in.Path)
	case in.Query != nil:
		in.Name = "the query"
	default:
		in.Name = "the input " + in.Type
	}
	in.source = s.source
	in.source.Name, in.source.Wanted = in.Name, s.wanted(src)
	return in, nil
}

func (s *Step) classicInput(in *Input, builtins template.Builtins) (err error) {
	c := &s.plan.comment
	var name string
	if in.Path, name, err = s.plan.taskInput(); err != nil || in.Path != "" || in.Type != queryType && c.SQLOverride == "" && len(c.TaskParameters) == 0 {
		return err
	}
	query, err := c.Query(taskdef.ParseKey(s.plan.order.Definition.Key), s.Settings.Search, builtins)
	if err != nil {
		return err
	}
	in.Query = &query
	if in.datasource, err = s.plan.datasource(taskdef.Datasource{Name: name}); err == nil && !in.datasource.Search && !strings.EqualFold(name, "default") {
		return fmt.Errorf("task rows may not query the datasource %s. To allow it, set datasource.%[1]s.search=true in Batch.properties", in.datasource.Name)
	}
	return err
}

func (s *Step) queryInput(in *Input, read *taskdef.Read, src template.Sources) error {
	query, err := taskdef.BindQuery(read.Query.Value, src)
	if err != nil {
		return err
	}
	in.Query = &query
	if in.fetch, err = bindFetch(read.Fetch, src); err != nil {
		return err
	}
	in.datasource, err = s.plan.datasource(read.Datasource)
	return err
}

func bindFetch(specs []taskdef.Fetch, src template.Sources) ([]datasource.Fetch, error) {
	fetch := make([]datasource.Fetch, len(specs))
	for i, spec := range specs {
		query, err := taskdef.BindQuery(spec.Query.Value, src)
		if err != nil {
			return nil, fmt.Errorf("fetch %s: %w", spec.Name, err)
		}
		fetch[i] = datasource.Fetch{Name: spec.Name, Query: query, On: spec.On}
		if fetch[i].Fetch, err = bindFetch(spec.Fetch, src); err != nil {
			return nil, err
		}
	}
	return fetch, nil
}

// wanted returns names that only the input can supply.
func (s *Step) wanted(src template.Sources) (names []string) {
	if s.Submit != nil && len(s.Spec.Process)+len(s.Spec.GroupBy) == 0 {
		names = s.Submit.names()
	}
	for _, f := range s.Spec.Fields {
		names = append(names, f.Name)
	}
	for _, key := range s.Spec.GroupBy {
		names = append(names, key.Value)
	}
	return slices.DeleteFunc(names, func(name string) bool {
		_, err := src.Resolve(name)
		return err == nil
	})
}

// dataLike matches what is rare in a title and common in a record.
var dataLike = regexp.MustCompile(`^\d+$|\d{4}.|@`)

// Untitled returns an error for a file whose first line seems to be a record. Other errors about
// columns list them, which would put that record into the logs.
func (in *Input) Untitled(schema record.Schema) error {
	found := slices.ContainsFunc(in.source.Wanted, func(name string) bool {
		at, _ := schema.Find(name)
		return at >= 0
	})
	if found || in.Path == "" || len(in.source.Wanted) == 0 || !slices.ContainsFunc(schema.Names(), dataLike.MatchString) {
		return nil
	}
	return fmt.Errorf("the first line of %s looks like a record, not like titles. Add a title line that names %s", in.Name, strings.Join(in.source.Wanted, ", "))
}
