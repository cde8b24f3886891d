package store

import (
	"database/sql"
	"errors"
	"log/slog"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivertype"
)

// mostJobsAtOnce is the most jobs that River lists or deletes in one call.
const mostJobsAtOnce = 10_000

func (s *Store) riverDriver() riverdriver.Driver[*sql.Tx] { return s.dialect.river(s.writer.DB) }

// riverClient returns a client that reads and changes jobs, and works none. It holds nothing that needs closing.
func (s *Store) riverClient() (*river.Client[*sql.Tx], error) {
	return river.NewClient(s.riverDriver(), &river.Config{Logger: slog.New(slog.DiscardHandler)})
}

// A jobTx changes River's jobs within a transaction of ours.
type jobTx struct {
	*tx
	client *river.Client[*sql.Tx]
}

func (t *tx) jobs() (jobTx, error) {
	client, err := t.store.riverClient()
	return jobTx{tx: t, client: client}, err
}

// cancelJob makes sure that a job is not worked again. River only marks one that counts as running, and
// its leader removes that later.
func (t jobTx) cancelJob(id int64) error {
	_, err := t.client.JobCancelTx(t.ctx, t.raw.Tx, id)
	if errors.Is(err, river.ErrNotFound) {
		return nil
	}
	return fromDB(err)
}

func (t jobTx) deleteJobs(which *river.JobDeleteManyParams) error {
	_, err := t.client.JobDeleteManyTx(t.ctx, t.raw.Tx, which.First(mostJobsAtOnce))
	return fromDB(err)
}

// clearJobsOf deals with what a node that has gone leaves in River: the jobs that it was working, and
// its queue, which is named by its id.
func (t jobTx) clearJobsOf(nodeID string) error {
	running := river.NewJobListParams().Queues(nodeID, EventQueue).States(rivertype.JobStateRunning).First(mostJobsAtOnce)
	found, err := t.client.JobListTx(t.ctx, t.raw.Tx, running)
	if err != nil {
		return fromDB(err)
	}
	for _, job := range found.Jobs {
		if !lastWorkedBy(job, nodeID) {
			continue
		}
		if err := t.cancelJob(job.ID); err != nil {
			return err
		}
		if job.Queue == EventQueue {
			if err := t.postAgain(job); err != nil {
				return err
			}
		}
	}
	if err := t.deleteJobs(river.NewJobDeleteManyParams().Queues(nodeID)); err != nil {
		return err
	}
	// River's leader would remove the events that have ended, but there is none where only commands run.
	ended := []rivertype.JobState{rivertype.JobStateCompleted, rivertype.JobStateDiscarded, rivertype.JobStateCancelled}
	if err := t.deleteJobs(river.NewJobDeleteManyParams().Queues(EventQueue).States(ended...)); err != nil {
		return err
	}
	return t.deleteQueue(nodeID)
}

func lastWorkedBy(job *rivertype.JobRow, nodeID string) bool {
	attempts := len(job.AttemptedBy)
	return attempts > 0 && job.AttemptedBy[attempts-1] == nodeID
}
