package plan

import (
	"cmp"
	"slices"
	"strings"

	"mdmbatch/input"
	"mdmbatch/internal/store/task"
	"mdmbatch/taskdef"
	"mdmbatch/template"
)

// A classic task has no job file: its definition holds a template and a key, and its comment says what to
// read. This file lowers the two to a job of one step, which is then planned and run like any other.

// lowerComment gives the plan the job of a classic task.
//
// The one step stands for the whole task, so it has no Folder, Label or KeySuffix of its own. The job has no
// params and no context: the comment's variables fill placeholders as they are.
func (p *Plan) lowerComment() {
	p.Job = classicJob(p.order, p.comment)
	p.Steps = []*Step{{Spec: p.Job.Steps[0]}}
	p.StepIsTask = true
	p.variables = p.comment.Variables
}

func classicJob(order task.Order, comment taskdef.Comment) *taskdef.Job {
	submit := &taskdef.Submit{Key: taskdef.ParseKey(order.Definition.Key)}
	// Without a template, each record is a whole request.
	if text := order.Definition.Template; strings.TrimSpace(text) != "" {
		submit.Template = text
		submit.Inline = true
	}
	step := &taskdef.Step{
		Name:  task.SubmitStep,
		Read:  classicReader(order, comment, submit.Key),
		Write: []taskdef.Write{{Submit: submit}},
	}
	job := &taskdef.Job{Steps: []*taskdef.Step{step}, Variables: slices.Clone(submit.Key)}
	for _, part := range template.Split(submit.Template) {
		if part.Placeholder {
			job.Variables = append(job.Variables, part.Text)
		}
	}
	return job
}

// classicReader reads a ticket's record, or else the task's file, or else the rows of its query.
func classicReader(order task.Order, comment taskdef.Comment, key []string) *taskdef.Read {
	if order.Ticket != "" {
		return &taskdef.Read{Type: "jsonl"}
	}
	inputType := strings.ToLower(comment.InputType)
	datasource, namesDatasource := commentDatasource(&comment)
	if order.Dropped != "" || comment.File != "" || comment.InputURL != "" && !namesDatasource {
		return &taskdef.Read{Type: inputType}
	}
	read := &taskdef.Read{Type: cmp.Or(inputType, input.QueryType)}
	// A program's own input type may get its records elsewhere, so it has a query only if the comment gives one.
	if read.Type == input.QueryType || comment.SQLOverride != "" || len(comment.TaskParameters) > 0 {
		read.TaskQuery = &taskdef.TaskQuery{Comment: comment, Key: key}
		read.Datasource.Name = cmp.Or(datasource, defaultDatasource)
	}
	return read
}
