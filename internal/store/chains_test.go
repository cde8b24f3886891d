package store

import (
	"errors"
	"testing"

	"mdmbatch/internal/store/task"
)

func TestEachChainHasItsOwnProcessID(t *testing.T) {
	each(t, func(f *fixture) {
		good := ChainTask{NewTask{DefinitionID: 100}, func(id string) (string, error) { return "of " + id, nil }}
		for _, c := range [][2]string{{"", "1"}, {"1", "1.run2"}, {"a_b", "a_b"}, {"a_b", "a_b.run2"}, {"axb", "axb"}, {"a_b", "a_b.run3"}} {
			id, err := f.InsertChain(f.ctx, c[0], []ChainTask{good, good})
			f.must(err)
			tasks, err := f.Chain(f.ctx, id)
			f.must(err)
			if id != c[1] || len(tasks) != 2 {
				f.t.Fatalf("the name %q gave %s with %d tasks, want %s with 2", c[0], id, len(tasks), c[1])
			}
			if o, err := f.Order(f.ctx, tasks[0].ID); err != nil || o.Comment != "of "+id {
				f.t.Errorf("comment %q, %v", o.Comment, err)
			}
		}
		for name, want := range map[string]string{"a_b": "a_b.run3", "a_b.run2": "a_b.run2", "a_b.run1": "a_b"} {
			if id, err := f.FindChain(f.ctx, name); err != nil || id != want {
				f.t.Errorf("%s found %s, %v", name, id, err)
			}
		}
		unknown := good
		unknown.DefinitionID = 7
		if _, err := f.InsertChain(f.ctx, "half", []ChainTask{good, unknown}); err == nil {
			f.t.Error("a task of an unknown definition was inserted")
		}
		if _, err := f.FindChain(f.ctx, "half"); !errors.Is(err, ErrNotFound) {
			f.t.Errorf("half a chain is left: %v", err)
		}
	})
}

func TestDefineAllAddsAndChanges(t *testing.T) {
	each(t, func(f *fixture) {
		want := []task.Definition{{ID: 10, Name: "Names", Template: "<a/>", Key: "A"}, {ID: 80, Name: "PersistEntities", Template: "<b/>", Key: "B"}}
		f.must(f.DefineAll(f.ctx, func([]task.Definition) ([]task.Definition, error) { return want, nil }))
		if got, err := f.Definitions(f.ctx); err != nil || len(got) != 3 || got[0] != want[0] || got[1] != want[1] {
			f.t.Errorf("got %+v, %v", got, err)
		}
	})
}
