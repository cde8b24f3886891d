package store

import "testing"

func TestARoundLooksPastAHeldGroup(t *testing.T) {
	each(t, func(f *fixture) {
		first := f.add("", 100)
		for range 20 {
			f.add("", 100)
		}
		free, err := f.Insert(f.ctx, NewTask{DefinitionID: 100, Comment: "<File>a.csv</File>", Priority: 100})
		f.must(err)
		round := Admission{Limit: 4, Exclusive: map[string][]string{"g": {"PERSISTENTITIES"}}}
		_, admitted := f.admit(round)
		f.equal("the first round", admitted, []int64{first})
		for _, member := range []string{"PERSISTENTITIES", "80"} {
			round.Exclusive["g"] = []string{member, "10"}
			verdicts, err := f.Survey(f.ctx, round)
			f.must(err)
			f.equal("the tasks that the next round judges", len(verdicts), 1)
			f.equal("the first of them", verdicts[0].ID, free)
		}
	})
}
