// Package ops is all that an operator can do: the verbs, and the plain queries whose answers the command
// line, the console and the API show. Those front ends only parse, call it and show the result.
package ops

import (
	"context"
	"io"
	"net/http"

	"mdmbatch/config"
	"mdmbatch/internal/daemon"
	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/home"
	"mdmbatch/internal/logging"
	"mdmbatch/internal/store"
)

// Parts are the readers, writers, submitters and functions of the program. A front end only hands them on.
type Parts = plan.Parts

// Ops works on one home and its database.
type Ops struct {
	home  *home.Home
	store *store.Store
	node  *daemon.Node
}

// Open reads Batch.properties and opens the task database.
func Open(ctx context.Context, configPath string, parts Parts) (*Ops, error) {
	h, err := home.Open(ctx, configPath, parts)
	if err != nil {
		return nil, err
	}
	return &Ops{home: h, store: h.Store, node: daemon.New(h)}, nil
}

// Close closes the database.
func (o *Ops) Close() error { return o.home.Close() }

// Config returns Batch.properties as it now stands or, after a bad edit, as it last was good.
func (o *Ops) Config() *config.File { return o.home.Config() }

// Unavailable reports whether an error means that the task database did not answer. A change that ended
// with such an error may have been made all the same.
func (o *Ops) Unavailable(err error) bool { return o.store.Transient(err) }

// NewLogs returns the logs that the settings ask for.
func (o *Ops) NewLogs(stderr io.Writer) (*logging.Logs, error) { return o.home.NewLogs(stderr) }

// LogEdits has each edit of Batch.properties logged, good or bad.
func (o *Ops) LogEdits(logs *logging.Logs) { o.home.LogEdits(logs) }

// Serve is the daemon. When ctx ends it drains and returns.
func (o *Ops) Serve(ctx context.Context, logs *logging.Logs) error { return o.node.Serve(ctx, logs) }

// Metrics returns the handler that serves this process's metrics to Prometheus.
func (o *Ops) Metrics() http.Handler { return o.node.Metrics() }
