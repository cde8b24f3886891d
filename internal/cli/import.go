package cli

import (
	"context"

	"mdmbatch/internal/ops"
)

func (a *app) importDefinitions(ctx context.Context, o *ops.Ops, path string) error {
	imported, err := o.Import(ctx, path)
	if err != nil {
		return err
	}
	return a.show(imported, func() {
		rows := table{{"ID", "NAME", "RESULT", "NOTE"}}
		n := map[ops.ImportResult]int{}
		for _, row := range imported {
			rows.add(plain(row.ID), row.Name, string(row.Result), row.Note)
			n[row.Result]++
		}
		a.printTable("", rows)
		a.printf("%d added, %d changed, %d unchanged, %d skipped.\n", n[ops.ImportAdded], n[ops.ImportChanged], n[ops.ImportUnchanged], n[ops.ImportSkipped])
	})
}
