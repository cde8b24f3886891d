package web

import (
	"reflect"
	"slices"

	"mdmbatch/runtimeoverride"
)

type taskSettings struct {
	taskHead
	Comment, Overrides string
	Sets               []settingSet
}

// A settingSet is the settings that some steps share, with those that someone has chosen apart from the defaults.
type settingSet struct {
	Steps            []string
	Chosen, Defaults []runtimeoverride.Value
}

func (c *call) settingsPage() (err error) {
	var p taskSettings
	p.taskHead, err = c.taskHead("settings")
	if err != nil {
		return err
	}
	p.Overrides = p.order.Overrides
	if c.seesRecords() {
		p.Comment = p.order.Comment
	}
	for _, step := range p.Steps {
		set := settingSet{Steps: []string{step.Name}}
		for _, v := range step.Settings {
			if v.Layer == runtimeoverride.Default {
				set.Defaults = append(set.Defaults, v)
			} else {
				set.Chosen = append(set.Chosen, v)
			}
		}
		if at := slices.IndexFunc(p.Sets, func(other settingSet) bool { return reflect.DeepEqual(other.Chosen, set.Chosen) }); at >= 0 {
			p.Sets[at].Steps = append(p.Sets[at].Steps, step.Name)
		} else {
			p.Sets = append(p.Sets, set)
		}
	}
	return c.page("settings", p)
}
