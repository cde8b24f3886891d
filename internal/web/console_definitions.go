package web

import (
	"mdmbatch/internal/inspect"
	"mdmbatch/internal/store/task"
)

type definitionCard struct {
	task.Definition
	Outline inspect.Outline
	Flow    []flowStep
	Fault   string
}

func (c *call) definitionsPage() error {
	all, err := c.definitions()
	if err != nil {
		return err
	}
	cards := make([]definitionCard, len(all))
	for i, d := range all {
		card := &cards[i]
		card.Definition = d
		card.Outline, card.Fault = c.outline(d.Name)
		if card.Fault == "" && card.Outline.Path != "" {
			card.Flow = flowOf(card.Outline.Job)
		}
	}
	return c.page("definitions", cards)
}
