package note

import (
	"os"
	"slices"
	"testing"
)

func tokens(t *testing.T, n Note) (all []string) {
	t.Helper()
	err := n.Each(func(e Entry) error {
		all = append(all, e.Token)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestDamagedLinesAreLeftOutAndSpoilNoOthers(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	n := In(t.TempDir())
	must(n.Write(Entry{Token: "old", Mark: 1}))
	must(n.Write(Entry{Token: "new", Mark: 1, Input: "a long name, which the next entry does not have"}))
	must(n.Write(Entry{Token: "new", Mark: 2}))
	must(os.WriteFile(n.path("torn"+latestSuffix), []byte(`00000000 {"token":"torn","mark":9}`+"\n"), 0o600))
	must(os.WriteFile(n.path(historyFile), []byte(`1234abcd {"token":"cut sh`), 0o600))
	must(n.Archive("old"))

	if got := tokens(t, n); !slices.Equal(got, []string{"new", "old"}) {
		t.Errorf("the note holds %v", got)
	}
	latest, err := n.Latest()
	must(err)
	if len(latest) != 1 || latest[0].Mark != 2 {
		t.Errorf("the latest entries are %+v", latest)
	}
}

func TestAnEntryFromBeforeTheMachineStartedIsNotExact(t *testing.T) {
	n := In(t.TempDir())
	if n.Exact(Entry{Boot: "an earlier one"}) || n.Exact(Entry{}) {
		t.Error("such an entry may have lost its last writes")
	}
}
