package web

import (
	"maps"
	"slices"

	"mdmbatch/internal/store/task"
)

// A matrixRow is a definition that is in a coexistence group.
type matrixRow struct {
	Name   string
	Groups []string
	// Apart holds, for each row, the groups that keep its tasks from running beside this one's.
	Apart [][]string
}

func (c *call) coexistencePage() error {
	all, err := c.definitions()
	if err != nil {
		return err
	}
	exclusive := c.ops.Config().Settings.Exclusive
	var rows []matrixRow
	for _, d := range all {
		groups := slices.DeleteFunc(slices.Sorted(maps.Keys(exclusive)), func(g string) bool { return !task.InGroup(exclusive[g], d.ID, d.Name) })
		if len(groups) > 0 {
			rows = append(rows, matrixRow{Name: d.Name, Groups: groups})
		}
	}
	for i, row := range rows {
		for _, other := range rows {
			shared := slices.DeleteFunc(slices.Clone(row.Groups), func(g string) bool { return !slices.Contains(other.Groups, g) })
			rows[i].Apart = append(rows[i].Apart, shared)
		}
	}
	return c.page("coexistence", rows)
}
