package plan

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"time"

	"mdmbatch/config"
	"mdmbatch/internal/datasource"
	"mdmbatch/internal/store/task"
	"mdmbatch/runtimeoverride"
	"mdmbatch/taskdef"
)

// requireTimeout bounds the query of one precondition.
const requireTimeout = time.Minute

// Unmet returns the first precondition that does not hold, or nil. With an error it returns the one
// that could not be tried.
func (p *Plan) Unmet(ctx context.Context) (*taskdef.Requirement, error) {
	for i := range p.Job.Require {
		r := &p.Job.Require[i]
		if holds, err := p.holds(ctx, r); err != nil {
			return r, r.Errorf("require: %w", err)
		} else if !holds {
			return r, nil
		}
	}
	return nil, nil
}

// holds reports whether a query gives a row whose first value is not NULL, empty, zero or false.
func (p *Plan) holds(ctx context.Context, r *taskdef.Requirement) (bool, error) {
	query, err := taskdef.BindQuery(r.Query, p.Steps[0].sources(p.Context(nil)))
	if err != nil {
		return false, err
	}
	ds, err := p.datasource(r.Datasource)
	if err != nil {
		return false, err
	}
	db, err := datasource.Open(ds)
	if err != nil {
		return false, err
	}
	defer db.Close()
	ctx, cancel := context.WithTimeout(ctx, requireTimeout)
	defer cancel()
	rows, err := db.Query(ctx, query)
	if err != nil {
		return false, err
	}
	defer rows.Close()
	defer cancel() // or closing would wait for the other rows
	if !rows.Next() {
		return false, rows.Err()
	}
	columns, err := rows.Columns()
	if err != nil || len(columns) == 0 {
		return true, err
	}
	var first sql.NullString
	values := []any{&first}
	for range columns[1:] {
		values = append(values, new(sql.NullString))
	}
	err = rows.Scan(values...)
	text := strings.ToLower(strings.TrimSpace(first.String))
	return strings.Trim(text, "0.") != "" && !slices.Contains([]string{"false", "f", "no", "n"}, text), err
}

// NeedsConfirm reports whether the task is to stop at Validated.
func (p *Plan) NeedsConfirm() bool {
	return p.order.Task.ConfirmedAt == nil && slices.ContainsFunc(p.Steps, func(s *Step) bool { return s.Settings.Confirm })
}

// TicketStep returns the step that reads a ticket's record: the first that would read the task's file.
func (p *Plan) TicketStep() (*Step, error) {
	if c := &p.comment; c.File+c.InputURL+c.SQLOverride+c.SQLPrefix+c.SQLSuffix != "" || len(c.TaskParameters) > 0 {
		return nil, errors.New("a ticket is one record, and its comment may name no file and no query. Give one or the other")
	}
	for _, s := range p.Steps {
		if s.Spec.Read != nil && s.readsTaskFile() {
			return s, nil
		}
	}
	return nil, errors.New("no step of the job reads the task's file, so it takes no record. Leave the record out")
}

// Notify returns the webhook settings of a task, also of one that cannot be planned.
func Notify(file *config.File, o task.Order, parts Parts) config.Notify {
	if p, err := Draft(file, o, parts); err == nil {
		return p.Steps[0].Settings.Notify
	}
	comment, _ := taskdef.ParseComment(o.Comment)
	layers := runtimeoverride.Task{ExtProperties: comment.ExtProperties, DefinitionID: o.Definition.ID, DefinitionName: o.Definition.Name}
	if job, err := JobOf(file, o); err == nil {
		layers.Job = jobSettings(job.Settings)
	}
	withExtension, _ := runtimeoverride.Resolve(file, layers)
	without, _ := runtimeoverride.Resolve(file, runtimeoverride.Task{DefinitionID: layers.DefinitionID, DefinitionName: layers.DefinitionName})
	return cmp.Or(withExtension, without, &runtimeoverride.Resolved{Settings: file.Settings}).Notify
}
