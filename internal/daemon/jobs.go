package daemon

import (
	"context"
	"maps"
	"os"
	"slices"
	"time"

	"mdmbatch/config"
	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/home"
	"mdmbatch/internal/logging"
)

// followJobs gives each job file a row in taskdefinition, which task rows need, until ctx ends.
func (n *Node) followJobs(ctx context.Context, logs *logging.Logs) {
	complain := logging.Throttled(logs.Logger, "cannot register a job file; trying again", "database.waiting")
	known := map[string]time.Time{}
	var checked *config.File
	for {
		file := n.home.Config()
		settings := &file.Settings
		for _, name := range home.JobNames(settings) {
			path, _ := plan.JobPath(settings, name)
			info, err := os.Stat(path)
			if err != nil || info.ModTime().Equal(known[name]) {
				continue
			}
			if err := n.home.Register(ctx, name); err == nil {
				known[name] = info.ModTime()
			} else if ctx.Err() == nil {
				complain(err)
			}
		}
		if file != checked && n.warnOfStrayMembers(ctx, settings, logs) == nil {
			checked = file
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(settings.PollInterval):
		}
	}
}

// warnOfStrayMembers logs the names in coexistence groups that no definition has.
func (n *Node) warnOfStrayMembers(ctx context.Context, s *config.Settings, logs *logging.Logs) error {
	if len(s.Exclusive) == 0 {
		return nil
	}
	definitions, err := n.home.Store.Definitions(ctx)
	if err != nil {
		return err
	}
	for _, group := range slices.Sorted(maps.Keys(s.Exclusive)) {
		if err := home.CheckMembers(s.Exclusive[group], definitions); err != nil {
			logs.Warn("coexistence.exclusive."+group+": "+err.Error(), logging.Event("settings.warning"))
		}
	}
	return nil
}
