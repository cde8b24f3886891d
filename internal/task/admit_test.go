package task

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"
)

// scene draws what the store could report: each chain has at most one task under way.
func scene(t *rapid.T) (s Scene) {
	for i := range rapid.IntRange(0, 3).Draw(t, "hosts") {
		s.Hosts = append(s.Hosts, Host{ID: fmt.Sprint("n", i), Slots: rapid.IntRange(1, 3).Draw(t, "slots")})
	}
	held, ahead := map[string]bool{}, map[string]int64{}
	mostly := rapid.SampledFrom([]bool{true, true, true, false})
	for id := range rapid.Int64Range(0, 14).Draw(t, "tasks") {
		c := Candidate{Claim: Claim{ID: id + 1, ProcessID: fmt.Sprint(rapid.IntRange(0, 7).Draw(t, "chain"))}, Due: mostly.Draw(t, "due"), HasComment: mostly.Draw(t, "comment")}
		c.Status = rapid.SampledFrom([]Status{New, New, New, Pending, InProgress, Stopping}).Draw(t, "status")
		if c.Status == InProgress && !held[c.ProcessID] {
			held[c.ProcessID], c.Active = true, true
			node := rapid.SampledFrom([]string{"", "n0", "n1"}).Draw(t, "node")
			if s.Holders = append(s.Holders, Holder{c.Claim, node}); node != "" {
				continue
			}
		}
		if ahead[c.ProcessID] == 0 {
			ahead[c.ProcessID] = c.ID
		}
		c.Ahead, c.AheadStatus = ahead[c.ProcessID], New
		s.Candidates = append(s.Candidates, c)
	}
	return s
}

func TestAdmit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := scene(t)
		load, working := map[string]int{}, map[string]int64{}
		for _, h := range s.Holders {
			load[h.NodeID]++
			working[h.ProcessID] = h.ID
		}
		for i, v := range Admit(s) {
			free := false
			for _, h := range s.Hosts {
				free = free || load[h.ID] < h.Slots
			}
			other := working[v.ProcessID]
			mayStart := v.Active || v.Due && v.HasComment && v.Ahead == v.ID && other == 0
			want := mayStart && free
			if !v.Status.WantsWork() {
				want = len(s.Hosts) > 0
			}
			// The verdicts go in order, so no task takes a slot from one before it.
			if v.ID != s.Candidates[i].ID || (v.Host != nil) != want || (v.Wait == "") != want {
				t.Fatalf("%+v; want admitted: %t", v, want)
			}
			if !want {
				continue
			}
			for _, h := range s.Hosts {
				if v.Status.WantsWork() && (load[v.Host.ID] >= v.Host.Slots || load[h.ID] < min(h.Slots, load[v.Host.ID])) {
					t.Fatalf("%+v goes to %+v, with the loads %v", v, v.Host, load)
				}
			}
			load[v.Host.ID]++
			working[v.ProcessID] = v.ID
		}
	})
}
