package web

func (c *call) nodesPage() error {
	nodes, err := c.ops.Nodes(c.ctx)
	if err != nil {
		return err
	}
	return c.page("nodes", nodes)
}
