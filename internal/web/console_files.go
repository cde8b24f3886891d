package web

import "mdmbatch/internal/ops"

type taskFiles struct {
	taskHead
	Files []ops.TaskFile
}

func (c *call) filesPage() (err error) {
	var p taskFiles
	p.taskHead, err = c.taskHead("files")
	if err != nil {
		return err
	}
	p.Files, err = c.ops.Files(c.ctx, p.ID)
	if err != nil {
		return err
	}
	return c.page("files", p)
}
