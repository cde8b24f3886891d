package store

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivermigrate"
)

type probeJob struct{}

func (probeJob) Kind() string { return "probe" }

// startClient works the queue of the fixture's node, and never polls it.
func (f *fixture) startClient(work func()) (client *river.Client[*sql.Tx], fetchNow func()) {
	f.t.Helper()
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(context.Context, *river.Job[probeJob]) error {
		work()
		return nil
	}))
	driver, fetchNow := f.RiverDriverFor(host.ID)
	client, err := river.NewClient(driver, &river.Config{
		ID:                     host.ID,
		Logger:                 slog.New(slog.DiscardHandler),
		Workers:                workers,
		Queues:                 map[string]river.QueueConfig{host.ID: {MaxWorkers: 10}},
		FetchCooldown:          time.Millisecond,
		FetchPollInterval:      24 * time.Hour,
		LeaderElectionDisabled: true,
	})
	f.must(err)
	ctx := context.WithoutCancel(f.ctx)
	f.must(client.Start(ctx))
	f.t.Cleanup(func() { f.must(client.Stop(ctx)) })
	return client, fetchNow
}

func TestRiverFetchesWhenItIsToldTo(t *testing.T) {
	each(t, func(f *fixture) {
		worked := make(chan struct{}, 1)
		client, fetchNow := f.startClient(func() { worked <- struct{}{} })
		// River fetches once as it starts, which may find the first job.
		for range 3 {
			f.must(f.write(f.ctx, func(t *tx) error {
				_, err := client.InsertTx(f.ctx, t.raw.Tx, probeJob{}, &river.InsertOpts{Queue: host.ID})
				return err
			}))
			fetchNow()
			select {
			case <-worked:
			case <-time.After(time.Minute):
				f.t.Fatal("River has not fetched the job: compare localListener with the notification that River sends on an insert")
			}
		}
	})
}

func TestRiverForgetsTheQueueOfARetiredNode(t *testing.T) {
	each(t, func(f *fixture) {
		client, _ := f.startClient(func() {})
		f.must(client.Stop(f.ctx))
		_, err := client.QueueGet(f.ctx, host.ID)
		f.must(err)

		_, _, err = f.Retire(f.ctx, host)
		f.must(err)
		if _, err := client.QueueGet(f.ctx, host.ID); !errors.Is(err, river.ErrNotFound) {
			f.t.Errorf("River still knows the queue: %v", err)
		}
	})
}

func TestRiversVersionIsTheOneThatItsMigratorReports(t *testing.T) {
	each(t, func(f *fixture) {
		migrator, err := rivermigrate.New(f.riverDriver(), nil)
		f.must(err)
		applied, err := migrator.ExistingVersions(f.ctx)
		f.must(err)
		version, err := f.riverVersion(f.ctx)
		f.must(err)
		f.equal("version", version, applied[len(applied)-1].Version)
		f.equal("up to date", f.upToDate(f.ctx), true)
	})
}
