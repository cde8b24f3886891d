package plan

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"mdmbatch/config"
	"mdmbatch/internal/store/task"
	"mdmbatch/record"
	"mdmbatch/taskdef"
	"mdmbatch/template"
)

// FileClaim returns what tells this task's use of its file from another's. The caller adds the checksum.
func (p *Plan) FileClaim() task.FileClaim {
	given := variableValues(p.comment.Variables)
	values := maps.Clone(given)
	// A job's param is the same whether it has its default or was given that value.
	for name, param := range p.params {
		values[name] = param.Text
	}
	return task.FileClaim{
		DefinitionID: p.order.Definition.ID,
		Variables:    digest(values),
		// The variables of a tick often hold its date, and nobody watches a task that starts by itself.
		AnyVariables: p.order.Task.ScheduleID != 0 || p.order.Dropped != "",
		SameVariables: func(comment string) bool {
			other, err := taskdef.ParseComment(comment)
			return err != nil || dueDate.MatchString(comment) || maps.Equal(variableValues(other.Variables), given)
		},
		Steps: p.fileSteps(),
	}
}

func variableValues(variables []template.Variable) map[string]string {
	values := map[string]string{}
	for _, v := range variables {
		values[record.Fold(v.Name)] = v.Value
	}
	return values
}

// digest is the same for equal maps, since fmt prints their keys in order.
func digest(values map[string]string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", values)))
}

// fileSteps returns the steps whose effect the same file must not have twice. A step need not read the
// file itself, for an earlier one may pass the records on.
func (p *Plan) fileSteps() []task.FileStep {
	reader := p.FileReader()
	// Beside a step that delivers records, a script or a command only prepares or reports.
	delivers := slices.ContainsFunc(p.Steps, func(s *Step) bool { return s.Spec.Read != nil && s.effect().target != "" })
	var steps []task.FileStep
	for _, s := range p.Steps {
		effect := s.effect()
		setting := cmp.Or(s.Settings.Input.Duplicate, reader.Settings.Input.Duplicate)
		recordless := s.Spec.Read == nil
		refuses := setting == config.RefuseDuplicates
		// A job that only writes files does no harm if it is repeated. It is guarded if the settings ask for that.
		if effect.target == "" && refuses && !delivers && s == reader && !recordless {
			effect.target = "files"
		}
		if effect.target == "" || recordless && delivers || effect.repeatable && !refuses {
			continue
		}
		steps = append(steps, task.FileStep{
			Name: s.Spec.Name,
			// Another sheet of a workbook holds other records.
			Target:     digest(map[string]string{"target": effect.target, "sheet": reader.source.Sheet}),
			Recordless: recordless,
			Allowed:    setting == config.AllowDuplicates,
		})
	}
	return steps
}

// An effect is what a step changes, apart from files that it writes anew.
type effect struct {
	// target says where, and is empty for a step that changes nothing.
	target string
	// repeatable is true if doing it twice does no harm.
	repeatable bool
}

func (s *Step) effect() effect {
	switch {
	case s.Submit != nil:
		submitter := &s.Settings.Submitter
		rehearsal := strings.HasPrefix(strings.ToLower(submitter.URL), "sandbox:")
		// One address may serve several instances of MDM.
		return effect{target: address(submitter.URL) + " " + s.plan.comment.MDMInstance, repeatable: rehearsal || submitter.Idempotent}
	case s.Datasource != nil:
		// A SQLite file in the home is the same database after the home has moved.
		return effect{target: address(strings.Replace(s.Datasource.URL, s.Settings.Home, "", 1))}
	case s.Spec.Command != nil:
		return effect{target: "a command", repeatable: s.Spec.Idempotent}
	}
	for _, w := range s.Spec.Write {
		if w.File != nil && w.File.Append {
			return effect{target: "append to " + w.File.Name}
		}
	}
	return effect{}
}

var defaultPorts = map[string]string{"http": "80", "https": "443", "postgres": "5432", "postgresql": "5432"}

// address returns the host, port and path of a URL. The login and the query are left out, since a new
// password or token does not make another target.
func address(rawURL string) string {
	plain, _, _ := strings.Cut(strings.TrimPrefix(rawURL, "jdbc:"), "?")
	u, err := url.Parse(plain)
	if err != nil || u.Host == "" {
		return plain
	}
	port := u.Port()
	if port == defaultPorts[u.Scheme] {
		port = ""
	}
	return strings.ToLower(u.Hostname()) + ":" + port + strings.TrimSuffix(u.Path, "/")
}
