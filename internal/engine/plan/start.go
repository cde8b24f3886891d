package plan

import (
	"slices"

	"mdmbatch/config"
	"mdmbatch/internal/sqldb"
	"mdmbatch/internal/store/task"
	"mdmbatch/problem"
	"mdmbatch/runtimeoverride"
	"mdmbatch/taskdef"
)

// Precondition returns the query of one of the job's preconditions, and the database to ask.
func (p *Plan) Precondition(required *taskdef.Requirement) (taskdef.Query, config.Datasource, error) {
	ds, errDatasource := p.datasource(required.Datasource)
	query, err := sqldb.Syntax(ds).BindQuery(required.Query, p.Steps[0].sources(p.Context(nil)))
	if err != nil {
		return taskdef.Query{}, config.Datasource{}, err
	}
	return query, ds, errDatasource
}

// NeedsConfirm reports whether the task is to stop at Validated.
func (p *Plan) NeedsConfirm() bool {
	return p.order.Task.ConfirmedAt == nil && slices.ContainsFunc(p.Steps, func(s *Step) bool { return s.Settings.Confirm })
}

// TicketStep returns the step that reads a ticket's record: the first that would read the task's file.
func (p *Plan) TicketStep() (*Step, error) {
	if c := &p.comment; c.File != "" || c.InputURL != "" || hasSQL(c) {
		return nil, problem.Errorf("a ticket is one record, and its comment may name no file and no query. Give one or the other")
	}
	for _, s := range p.Steps {
		if s.Spec.Read != nil && s.ReadsTaskFile() {
			return s, nil
		}
	}
	return nil, problem.Errorf("no step of the job reads the task's file, so it takes no record. Leave the record out")
}

// Notify returns the webhook settings of a task. For one that cannot be planned, it goes by those layers
// of settings that can still be read, so that the failure is announced in the right place.
func Notify(file *config.File, o task.Order, parts Parts) config.Notify {
	if p, err := Draft(file, o, parts); err == nil {
		return p.Steps[0].Settings.Notify
	}
	ofDefinition := runtimeoverride.Task{DefinitionID: o.Definition.ID, DefinitionName: o.Definition.Name}
	ofTask := ofDefinition
	if comment, err := taskdef.ParseComment(o.Comment); err == nil {
		ofTask.ExtProperties = comment.ExtProperties
	}
	if job, err := JobOf(file, o); err == nil {
		ofTask.Job = jobSettings(job.Settings)
	}
	for _, layers := range []runtimeoverride.Task{ofTask, ofDefinition} {
		if resolved, _ := runtimeoverride.Resolve(file, layers); resolved != nil {
			return resolved.Notify
		}
	}
	return file.Settings.Notify
}
