package web

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"go.uber.org/zap"

	"mdmbatch/internal/ops"
	"mdmbatch/internal/store/schedule"
	"mdmbatch/problem"
)

func (c *call) schedulesPage() error {
	all, err := c.ops.Schedules(c.ctx)
	if err != nil {
		return err
	}
	for i, s := range all {
		all[i].Fault = c.word(problem.Restore(s.Fault, s.FaultMarks))
		if s.LastTask != nil {
			all[i].LastTask = new(c.present(*s.LastTask))
		}
	}
	return c.page("schedules", slices.DeleteFunc(all, func(s ops.Schedule) bool { return !c.mayUse(s.DefinitionID, s.Name) }))
}

type scheduleForm struct {
	definitionForm
	// Schedule is set after a preview.
	Schedule ops.Schedule
}

func (c *call) newSchedulePage() error {
	f, err := c.definitionForm()
	if err != nil {
		return err
	}
	return c.page("schedule", scheduleForm{definitionForm: f})
}

func (c *call) addSchedule() (err error) {
	var f scheduleForm
	f.definitionForm, err = c.definitionForm()
	if err != nil {
		return err
	}
	if err := c.r.ParseForm(); err != nil {
		return unreadable(err)
	}
	f.Given = c.r.PostForm
	text := func(name string) string { return strings.TrimSpace(f.Given.Get(name)) }
	n := ops.NewSchedule{
		Syntax: schedule.Syntax(text("syntax")), Expression: text("expression"), Zone: text("zone"),
		Overlap: schedule.Overlap(text("overlap")), Missed: schedule.Missed(text("missed")),
	}
	n.Submission, err = c.submission(&taskRequest{Name: f.Name, File: text("file"), SQL: text("sql"), Variables: variablesIn(f.Given)})
	if err == nil && f.Given.Has("preview") {
		f.Schedule, err = n.Preview()
	} else if err == nil {
		f.Schedule, err = c.ops.AddSchedule(c.ctx, n)
		c.subject = append(c.subject, zap.Int64("schedule_id", f.Schedule.ID))
	}
	switch {
	case err != nil:
		return formError{err, "schedule", f}
	case f.Schedule.ID == 0:
		return c.page("schedule", f)
	case len(f.Schedule.Warnings) > 0:
		// A redirect, so that a reload adds no second schedule. A remote call's one warning is about its file.
		return c.redirect("/schedules?nofile=%d", f.Schedule.ID)
	}
	return c.redirect("/schedules")
}

func (c *call) pauseSchedule() error  { return c.changeSchedule(c.ops.PauseSchedule) }
func (c *call) resumeSchedule() error { return c.changeSchedule(c.ops.ResumeSchedule) }

func (c *call) removeSchedule() error {
	return c.changeSchedule(func(ctx context.Context, id int64, _ string) (ops.Schedule, error) {
		return c.ops.RemoveSchedule(ctx, id)
	})
}

func (c *call) changeSchedule(change func(ctx context.Context, id int64, by string) (ops.Schedule, error)) error {
	id, err := strconv.ParseInt(c.r.PathValue("id"), 10, 64)
	if err != nil {
		return refuse(http.StatusNotFound, "there is no such schedule")
	}
	c.subject = append(c.subject, zap.Int64("schedule_id", id))
	if _, err := change(c.ctx, id, c.user.Name); err != nil {
		return err
	}
	return c.redirect("/schedules")
}
