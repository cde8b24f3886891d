package cluster

import (
	"context"
	"time"

	"mdmbatch/internal/store"
)

// A State says whether a node is at work.
type State string

// The states. A node is Dead if its process has ended on this host, and Silent if its heartbeat is overdue.
const (
	Alive        State = "alive"
	TakesNoTasks State = "takes no tasks"
	Silent       State = "silent"
	Dead         State = "dead"
)

// overdue is three heartbeats. For a node on another host, missing them is the only sign of a kill.
const overdue = 3 * time.Second

// A NodeState is a node and what is known of its process.
type NodeState struct {
	store.Node
	State State `json:"state"`
}

// Nodes returns the nodes that have joined. One that was killed stays until another node retires it.
func Nodes(ctx context.Context, s *store.Store, home string) ([]NodeState, error) {
	nodes, err := s.Nodes(ctx)
	locks := newLockDir(home)
	states := make([]NodeState, len(nodes))
	for i, n := range nodes {
		state := Alive
		switch process := locks.probe(n.ID); {
		case process == dead:
			state = Dead
		case n.Silent() || process == elsewhere && n.SilentMs > overdue.Milliseconds():
			state = Silent
		case n.Slots == 0:
			state = TakesNoTasks
		}
		states[i] = NodeState{Node: n, State: state}
	}
	return states, err
}
