package store

import (
	"fmt"
	"slices"
	"strings"

	"mdmbatch/internal/store/task"
)

// nextInLine returns the first New tasks that could start if they had a slot. Leaving the others out
// here is what keeps a round of admission from judging a whole backlog, one task after another.
func (t *tx) nextInLine(a Admission) ([]task.Candidate, error) {
	barred, err := t.barredDefinitions(a.Exclusive)
	if err != nil {
		return nil, err
	}
	return list[task.Candidate](t, selectCandidate+`t.status = 'New' AND t.is_ticket = FALSE
		AND $2 NOT LIKE '%<' || t.task_definition_id || '>%'
		AND (t.schedule_id IS NULL OR NOT EXISTS (
			SELECT 1 FROM task_run held WHERE held.active AND held.job_id IS NOT NULL
			AND (SELECT schedule_id FROM taskinstance WHERE task_id = held.task_id) = t.schedule_id))
		AND t.due_at <= {now} AND a.task_id = t.task_id AND (r.not_before IS NULL OR r.not_before <= {now})
		AND EXISTS (SELECT 1 FROM alert WHERE instance_pk = t.task_id) ORDER BY t.priority, t.task_id LIMIT $1`, a.Limit, barred)
}

// barredDefinitions returns the ids of the definitions in the coexistence groups that a task holds, as <3><7>….
// One text serves both databases, whose ways to pass a list differ.
func (t *tx) barredDefinitions(groups map[string][]string) (string, error) {
	if len(groups) == 0 {
		return "", nil
	}
	holders, err := t.holders()
	if err != nil {
		return "", err
	}
	definitions, err := list[task.Definition](t, `SELECT task_definition_id, task_name FROM taskdefinition`)
	var barred strings.Builder
	for _, members := range groups {
		if !slices.ContainsFunc(holders, func(h task.Holder) bool { return task.InGroup(members, h.DefinitionID, h.Name) }) {
			continue
		}
		for _, d := range definitions {
			if task.InGroup(members, d.ID, d.Name) {
				fmt.Fprintf(&barred, "<%d>", d.ID)
			}
		}
	}
	return barred.String(), err
}
