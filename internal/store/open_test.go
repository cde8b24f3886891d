package store

import (
	"crypto/rand"
	"strings"
	"sync"
	"testing"
	"time"

	"mdmbatch/internal/store/task"
	"mdmbatch/internal/testdb"
)

func TestManyOpenAFreshDatabaseAtOnce(t *testing.T) {
	testdb.Each(t, func(t *testing.T, url string) {
		var wg sync.WaitGroup
		for range 6 {
			wg.Go(func() {
				s, err := Open(t.Context(), url, time.Minute)
				if err != nil {
					t.Error(err)
					return
				}
				defer s.Close()
				if defs, err := s.Definitions(t.Context()); err != nil || len(defs) != 2 {
					t.Errorf("%d definitions, %v", len(defs), err)
				}
			})
		}
		wg.Wait()
	})
}

func TestANewerDatabaseIsRefused(t *testing.T) {
	each(t, func(f *fixture) {
		f.must(f.try(`INSERT INTO mdmbatch_version (version_id, is_applied) VALUES (9999, TRUE)`))
		_, err := Open(f.ctx, f.url, time.Minute)
		f.refused(err, "Upgrade mdmbatch")
	})
}

func TestDefine(t *testing.T) {
	each(t, func(f *fixture) {
		for _, c := range []struct {
			def  task.Definition
			id   int64
			hint string
		}{
			{task.Definition{Name: "A"}, 1000, ""},
			{task.Definition{Name: "B", ID: 7}, 7, ""},
			{task.Definition{Name: "C"}, 1001, ""},
			{task.Definition{Name: "a", Template: "<a/>"}, 1000, ""},
			{task.Definition{Name: "A", ID: 8}, 0, "has the id 1000"},
			{task.Definition{Name: "D", ID: 7}, 0, "belongs to the definition B"},
		} {
			id, err := f.Define(f.ctx, c.def)
			if c.hint != "" {
				f.refused(err, c.hint)
				continue
			}
			f.must(err)
			f.equal(c.def.Name, id, c.id)
		}
		for _, name := range []string{"a", "1000"} {
			d, err := f.Definition(f.ctx, name)
			f.must(err)
			f.equal(name, d, task.Definition{ID: 1000, Name: "A", Template: "<a/>"})
		}
		_, err := f.Definition(f.ctx, "Z")
		f.refused(err, "no definition Z")
	})
}

func TestTaskRequest(t *testing.T) {
	each(t, func(f *fixture) {
		f.must(f.try(`INSERT INTO task_request (task_name, description) VALUES ('persistentities', 'first'), ('PureBatch', 'second')`))
		o, err := f.Order(f.ctx, 2)
		f.must(err)
		f.equal("defaults", []any{o.Comment, o.Definition.ID, o.Task.ProcessID, o.Task.Priority, o.Task.Status}, []any{"second", 100, "2", 100, task.New})
		f.admits(1, 2)

		const insert = `INSERT INTO task_request (task_name, description, process_id, due_at) VALUES ($1, 'c', $2, $3)`
		f.refused(f.try(insert, "Nope", nil, nil), "no definition has")
		for _, name := range []string{"", "..", "../x", "a/b", `a\b`, "a b", ".hidden", "-x", "a\n", "é", strings.Repeat("a", 101)} {
			f.refused(f.try(insert, "PureBatch", name, nil), "process_id_is_letters")
		}
		for _, due := range []string{"", "soon", "2130-13-01", "2130-02-31", "31.31.2130", "infinity"} {
			if f.try(insert, "PureBatch", nil, due) == nil {
				f.t.Errorf("the due_at %q is taken", due)
			}
		}
		f.equal("rows after refusals", f.number(`SELECT (SELECT count(*) FROM taskinstance) + (SELECT count(*) FROM alert)`), 4)

		want := time.Date(2130, 1, 31, 23, 30, 0, 0, time.UTC)
		for _, due := range []any{"2130-01-31 23:30:00Z", "2130-01-31T23:30:00.000Z", "2130-02-01T01:30:00+02:00", "2130-01-31 18:30-05:00", want.In(time.FixedZone("", 3600))} {
			f.must(f.try(insert, "PureBatch", nil, due))
			f.equal("due_at", f.row(f.number(`SELECT max(task_id) FROM taskinstance`)).DueAt.UTC(), want)
		}
		for _, due := range []string{"2130-01-31", "2130-01-31 23:30", "2130-01-31T23:30:00"} {
			f.must(f.try(insert, "PureBatch", nil, due))
		}
		f.admits()
		last := f.number(`SELECT max(task_id) FROM taskinstance`)
		f.must(f.try(`UPDATE taskinstance SET due_at = $2 WHERE task_id = $1`, last, time.Now().Add(-time.Minute).In(time.FixedZone("", 5*3600)).Format(time.RFC3339)))
		f.admits(last)
	})
}

func TestARequesterNeedsOneGrant(t *testing.T) {
	f := newFixture(t, testdb.Postgres(t))
	role := "requester_" + strings.ToLower(rand.Text()) // roles outlive the database
	f.must(f.try(`CREATE ROLE ` + role + ` LOGIN; GRANT INSERT ON task_request TO ` + role))
	f.user = testdb.Open(t, strings.Replace(f.url, "//postgres@", "//"+role+"@", 1))
	f.must(f.try(`INSERT INTO task_request (task_name, description, priority) VALUES ('PureBatch', 'c', 5)`))
	f.equal("created_by", f.row(1).CreatedBy, role)
	for _, statement := range []string{`SELECT * FROM task_request`, `SELECT * FROM task_failure`, `UPDATE taskinstance SET status = 'Terminated'`} {
		f.refused(f.try(statement), "permission denied")
	}
}
