package store

import (
	"context"
	"log/slog"
	"testing"

	"github.com/riverqueue/river"

	"mdmbatch/internal/store/task"
)

func TestOnlyTheEventsOfARetiredNodeArePostedAgain(t *testing.T) {
	each(t, func(f *fixture) {
		// The node takes an event, and hangs while it posts it.
		posting := make(chan struct{})
		workers := river.NewWorkers()
		river.AddWorker(workers, river.WorkFunc(func(context.Context, *river.Job[EventJob]) error {
			close(posting)
			<-f.ctx.Done()
			return nil
		}))
		driver, _ := f.RiverDriverFor(host.ID)
		client, err := river.NewClient(driver, &river.Config{
			ID:                     host.ID,
			Logger:                 slog.New(slog.DiscardHandler),
			Workers:                workers,
			Queues:                 map[string]river.QueueConfig{EventQueue: {MaxWorkers: 1}},
			LeaderElectionDisabled: true,
		})
		f.must(err)
		_, err = client.Insert(f.ctx, EventJob{Event: task.Event{ID: "e1"}}, nil)
		f.must(err)
		ctx := context.WithoutCancel(f.ctx)
		f.must(client.Start(ctx))
		f.t.Cleanup(func() { f.must(client.Stop(ctx)) })
		<-posting

		waitingAfterRetiring := func(n Node) bool {
			_, _, err := f.Retire(f.ctx, n)
			f.must(err)
			waiting, err := f.EventsWaiting(f.ctx)
			f.must(err)
			return waiting
		}
		other := Node{ID: "n2", Name: "two"}
		_, err = f.Join(f.ctx, other)
		f.must(err)
		f.equal("waiting after another node has gone", waitingAfterRetiring(other), false)
		f.equal("waiting after its own node has gone", waitingAfterRetiring(host), true)

		events, err := client.JobList(f.ctx, river.NewJobListParams().Queues(EventQueue))
		f.must(err)
		f.equal("jobs", len(events.Jobs), 2)
		f.equal("the event", string(events.Jobs[1].EncodedArgs), string(events.Jobs[0].EncodedArgs))
	})
}
