// Package ops is all that an operator can do. The command line only parses, calls it and prints.
package ops

import (
	"context"
	"errors"
	"io"
	"sync"

	"go.uber.org/zap"

	"mdmbatch/config"
	"mdmbatch/internal/daemon/cluster"
	"mdmbatch/internal/daemon/metrics"
	"mdmbatch/internal/daemon/notify"
	"mdmbatch/internal/engine"
	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/logging"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
)

// Ops works on one home and its database.
type Ops struct {
	// Store is for reading. Every change goes through a method of Ops.
	Store    *store.Store
	Metrics  *metrics.Metrics
	parts    plan.Parts
	follower *config.Follower

	mu sync.Mutex
	// logs is nil outside a node. logged is the last edit that it has been told of.
	logs   *logging.Logs
	logged *config.File
}

// Open reads Batch.properties and opens the task database.
func Open(ctx context.Context, configPath string, parts plan.Parts) (*Ops, error) {
	follower, err := config.Follow(configPath, parts.Options)
	if err != nil {
		return nil, err
	}
	o := &Ops{parts: parts, follower: follower}
	settings := &o.Config().Settings
	if err := actAsOwner(settings.Home); err != nil {
		return nil, err
	}
	if o.Store, err = store.Open(ctx, settings.DatabaseURL, settings.NodeTimeout); err != nil {
		return nil, err
	}
	o.Store.Home, o.Metrics = settings.Home, metrics.New(o.Store)
	return o, nil
}

// Close closes the database.
func (o *Ops) Close() error { return o.Store.Close() }

// Config returns Batch.properties as it now stands or, after a bad edit, as it last was good.
func (o *Ops) Config() *config.File {
	o.mu.Lock()
	defer o.mu.Unlock()
	file, err := o.follower.Current()
	if o.logs == nil {
		return file
	}
	if err != nil {
		o.logs.Error("Batch.properties has a fault; the old settings stay in force", logging.Event("settings.refused"), zap.Error(err))
	}
	if file == o.logged {
		return file
	}
	if o.logged != nil {
		o.logs.SetLevel(file.Settings.Log.Level)
		o.logs.Info("Batch.properties was read again", logging.Event("settings.reloaded"))
	}
	for _, warning := range file.Warnings {
		o.logs.Warn(warning, logging.Event("settings.warning"))
	}
	o.logged = file
	return file
}

// LogEdits has Config log each edit of Batch.properties, good or bad.
func (o *Ops) LogEdits(logs *logging.Logs) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.logs = logs
}

// Serve is the daemon. When ctx ends it drains and returns.
func (o *Ops) Serve(ctx context.Context, logs *logging.Logs) error { return o.runNode(ctx, logs, 0) }

// NewLogs returns the logs that the settings ask for.
func (o *Ops) NewLogs(stderr io.Writer) (*logging.Logs, error) {
	settings := &o.Config().Settings
	return logging.New(settings.Log, stderr, settings.InstanceName)
}

func (o *Ops) runNode(ctx context.Context, logs *logging.Logs, only int64) error {
	o.LogEdits(logs)
	current := o.Config
	e := &engine.Engine{Store: o.Store, Config: current, Parts: o.parts, Logs: logs, Metrics: o.Metrics}
	work := func(ctx context.Context, job cluster.Job) {
		e.Work(ctx, job)
		_ = o.removeSpareCopy(context.WithoutCancel(ctx), job.TaskID) // retention removes a copy that is left
	}
	return cluster.Run(ctx, cluster.Options{
		Store: o.Store, Config: current, Logs: logs, Work: work, Only: only, Purged: o.removeSpentUploads,
		Post: func(ctx context.Context, e task.Event) error { return o.post(ctx, current(), e) },
		Duties: []cluster.Duty{
			func(ctx context.Context, _ cluster.Daemon) { o.followJobs(ctx, current, logs) },
			func(ctx context.Context, d cluster.Daemon) { o.keepSchedules(ctx, d, logs) },
			func(ctx context.Context, _ cluster.Daemon) { o.followActions(ctx, logs) },
			o.watchFolders(current, logs),
		},
	})
}

// post finds the webhook anew for each attempt, since its URL is a secret and is not stored.
func (o *Ops) post(ctx context.Context, file *config.File, e task.Event) (err error) {
	var order task.Order
	if e.Task != nil {
		order, err = o.Store.Order(ctx, e.Task.ID)
	} else {
		order.Definition, err = o.Store.Definition(ctx, e.Name)
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if to := plan.Notify(file, order, o.parts).URL; to != "" {
		return notify.Post(ctx, to, e)
	}
	return nil
}
