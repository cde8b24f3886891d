package plan

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"mdmbatch/config"
	"mdmbatch/internal/store/task"
	"mdmbatch/record"
	"mdmbatch/taskdef"
)

// Work returns what tells this task from others of its definition. The caller adds the checksum of a file.
func (p *Plan) Work() task.Work {
	reader := p.FileReader()
	isTick := p.order.Task.ScheduleID != 0
	work := task.Work{
		Variables: p.variablesInUse(),
		// The variables of a tick often hold its date, and nobody watches a task that starts by itself.
		AnyVariables: isTick || p.order.Dropped != "",
		Recurs:       isTick && (reader == nil || reader.Settings.Input.Duplicate == config.AllowDuplicates),
	}
	if p.order.Ticket != "" {
		work.Input = digest(p.order.Ticket)
	}
	return work
}

// variablesInUse leaves out what nothing uses, for that changes no request.
func (p *Plan) variablesInUse() task.Variables {
	unused := p.unusedVariables()
	given := map[string]string{}
	for _, v := range p.variables {
		if !slices.Contains(unused, v.Name) {
			given[record.Fold(v.Name)] = v.Value
		}
	}
	// A variable may be left out, so the variables are compared as a whole. A param always has a value.
	variables := task.Variables{"variables": digest(given), "selection": p.selection()}
	if reader := p.FileReader(); reader != nil {
		variables[task.SheetVariable] = digest(reader.source.SheetNames())
	}
	unused = p.unusedParams()
	for _, param := range p.Job.Params {
		if name := record.Fold(param.Name); !slices.Contains(unused, param.Name) {
			variables["param "+name] = digest(p.params[name].Text)
		}
	}
	return variables
}

// selection is a digest of what else chooses the records, or where they go at one address.
func (p *Plan) selection() string {
	c := &p.comment
	var datasource string
	if strings.HasPrefix(strings.ToLower(c.InputURL), "datasource:") {
		datasource = c.InputURL
	}
	return digest(append([]string{c.MDMInstance, datasource, c.SQLOverride, c.SQLPrefix, c.SQLSuffix}, c.TaskParameters...))
}

// variablesOf returns the variables that this task would have with those of another comment. It returns
// none if they cannot be told, and then nothing differs from them.
func (p *Plan) variablesOf(comment string) task.Variables {
	parsed, err := taskdef.ParseComment(comment)
	if err != nil || dueDate.MatchString(comment) {
		return nil
	}
	other := *p
	other.comment.Variables = parsed.Variables
	if len(p.Job.Params) == 0 {
		other.variables = parsed.Variables
	} else if err := other.bindParams(); err != nil {
		return nil
	}
	return other.variablesInUse()
}

// digest is the same for equal maps, since fmt prints their keys in order. It is kept short, for the
// home's note is written with each commit.
func digest[T string | []string | map[string]string](value T) string {
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%q", value)))
}
