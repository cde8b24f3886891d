package e2e

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"
)

// BenchmarkCoexistenceBacklog times the first tasks of a backlog that all waits for one group.
func BenchmarkCoexistenceBacklog(b *testing.B) {
	const timed = 100
	for _, backlog := range []int{500, 5000} {
		b.Run(fmt.Sprint(backlog), func(b *testing.B) {
			var took time.Duration
			for b.Loop() {
				h := newHome(b, "sqlite:"+filepath.Join(b.TempDir(), "batch.db"),
					"Submitter.url=sandbox:", "poll.interval=250ms", "coexistence.exclusive.all=PersistEntities")
				h.exec(b, `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < $1)
					INSERT INTO task_request (task_name, description) SELECT 'PersistEntities', $2 FROM n`, backlog, h.entities(b, "one.csv", sequence(1)))
				d := h.serve(b)
				h.await(b, 1, "Completed")
				start := time.Now()
				h.await(b, 1+timed, "Completed")
				took += time.Since(start)
				d.kill()
			}
			b.ReportMetric(float64(took.Milliseconds())/timed/float64(b.N), "ms/task")
		})
	}
}
