package web

import "mdmbatch/internal/ops"

type taskFiles struct {
	taskHead
	Files []ops.TaskFile
}

func (c *call) filesPage() (err error) {
	var p taskFiles
	if p.taskHead, err = c.taskHead("files"); err != nil {
		return err
	}
	if p.Files, err = c.ops.Files(c.ctx, p.ID); err != nil {
		return err
	}
	return c.page("files", p)
}
