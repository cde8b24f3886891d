package task

import (
	"fmt"
	"time"
)

// A Candidate is a task that needs a node and has none.
type Candidate struct {
	ID        int64     `db:"task_id"`
	ProcessID string    `db:"process_id"`
	Status    Status    `db:"status"`
	DueAt     time.Time `db:"due_at"`
	Due       bool      `db:"due"`
	// Active marks a task that was admitted before and has lost its node.
	Active     bool   `db:"active"`
	HasComment bool   `db:"has_comment"`
	WaitingFor string `db:"waiting_for"`
	// Ahead is the first unfinished task of its chain. That is the task itself when its turn has come.
	Ahead       int64  `db:"ahead"`
	AheadStatus Status `db:"ahead_status"`
}

// A Holder is an active task. It holds its chain, and a slot on its node if it has one.
type Holder struct {
	ID        int64  `db:"task_id"`
	ProcessID string `db:"process_id"`
	NodeID    string `db:"node_id"`
}

// A Host is a live node that takes tasks.
type Host struct {
	ID    string `db:"node_id"`
	Name  string `db:"name"`
	Slots int    `db:"slots"`
}

// A Scene is all that admission looks at.
type Scene struct {
	// Candidates are in the order in which they get slots.
	Candidates []Candidate
	Holders    []Holder
	// Hosts are in order of preference among those that are equally busy.
	Hosts []Host
}

// A Verdict either gives a candidate to a host or says what it waits for.
type Verdict struct {
	Candidate
	Host *Host
	Wait string
}

// WaitSlot is what a task waits for when only a free slot is missing.
const WaitSlot = "a free slot (tasks.concurrent)"

// Admit decides about every candidate. It runs under one lock, for all nodes.
func Admit(s Scene) []Verdict {
	load := map[string]int{}
	chains := map[string]int64{}
	for _, h := range s.Holders {
		load[h.NodeID]++
		chains[h.ProcessID] = h.ID
	}
	verdicts := make([]Verdict, len(s.Candidates))
	for i, c := range s.Candidates {
		v := Verdict{Candidate: c, Wait: c.obstacle(chains)}
		if v.Wait == "" {
			// Winding a task down sends nothing, so it need not wait for a slot.
			if v.Host = leastBusy(s.Hosts, load, c.Status.WantsWork()); v.Host == nil {
				v.Wait = WaitSlot
			} else {
				load[v.Host.ID]++
				chains[c.ProcessID] = c.ID
			}
		}
		verdicts[i] = v
	}
	return verdicts
}

func (c Candidate) obstacle(chains map[string]int64) string {
	// A row that was inserted as Pending has not been admitted, and waits as a New one does.
	if !c.Status.WantsWork() || c.Active && c.Status != New {
		return "" // it was admitted before, or is only to be wound down
	}
	holder, held := chains[c.ProcessID]
	switch {
	case !c.HasComment:
		return fmt.Sprintf("its comment: a row in alert with instance_pk = %d", c.ID)
	case c.Ahead != c.ID && c.AheadStatus.Resting():
		return fmt.Sprintf("task %d of its chain, which is %s: restart or cancel it", c.Ahead, c.AheadStatus)
	case c.Ahead != c.ID:
		return fmt.Sprintf("task %d of its chain", c.Ahead)
	case held && holder != c.ID:
		return fmt.Sprintf("task %d of its chain", holder)
	case !c.Due:
		return "its due time, " + c.DueAt.UTC().Format(time.RFC3339)
	}
	return ""
}

func leastBusy(hosts []Host, load map[string]int, needSlot bool) *Host {
	var best *Host
	for i := range hosts {
		h := &hosts[i]
		if needSlot && load[h.ID] >= h.Slots {
			continue
		}
		if best == nil || load[h.ID] < load[best.ID] {
			best = h
		}
	}
	return best
}
