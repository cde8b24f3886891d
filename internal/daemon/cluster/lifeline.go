package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"mdmbatch/internal/logging"
	"mdmbatch/internal/store"
)

var errNameTaken = errors.New("another live daemon has this instanceName")

// A term is one unbroken membership of a node. A node that finds itself retired ends its term, with
// all the work begun in it, and starts another.
type term struct {
	ctx   context.Context
	end   context.CancelFunc
	start time.Time
	// sureFor is the time after start up to which no other node can have retired this one.
	sureFor atomic.Int64
}

func (t *term) owned(now time.Time) bool { return now.Sub(t.start) < time.Duration(t.sureFor.Load()) }

// extend notes a heartbeat that was sent at the given time. The margin covers clocks that differ in pace.
func (t *term) extend(sent time.Time, timeout time.Duration) {
	t.sureFor.Store(int64(sent.Sub(t.start) + timeout*3/4))
}

// join enters the node under its name, once a former holder of the name is known to be gone.
func (n *node) join(ctx context.Context) error {
	// A process that was just killed needs a moment to drop its lock.
	const dying = time.Second
	start := time.Now()
	firstBeat := map[string]int64{}
	for {
		sent := time.Now()
		if joined, err := n.Store.Join(ctx, n.row()); err != nil {
			return err
		} else if joined {
			t := &term{start: sent}
			t.ctx, t.end = context.WithCancel(context.WithoutCancel(ctx))
			t.extend(sent, n.timeout)
			n.term.Store(t)
			return nil
		}
		nodes, err := n.Store.Nodes(ctx)
		if err != nil {
			return err
		}
		at := slices.IndexFunc(nodes, func(other store.Node) bool { return other.Name == n.name })
		if at < 0 {
			continue
		}
		other := nodes[at]
		if firstBeat[other.ID] == 0 {
			firstBeat[other.ID] = other.BeatMs
		}
		switch state := n.locks.probe(other.ID); {
		case state == dead, state == elsewhere && other.Silent():
			if err := n.retire(ctx, other); err != nil {
				return err
			}
		case state == living && time.Since(start) > dying, state == elsewhere && other.BeatMs != firstBeat[other.ID]:
			return fmt.Errorf("%w, %s. Stop that one, or set another instanceName in Batch.properties", errNameTaken, n.name)
		case !pause(ctx, 20*time.Millisecond):
			return ctx.Err()
		}
	}
}

// keepLifeline beats, and retires the nodes that do not, until ctx ends or the node's name is taken.
func (n *node) keepLifeline(ctx context.Context) error {
	complain := logging.Throttled(n.Logs.Logger, "the lifeline cannot reach the database; without a heartbeat no request is sent", "node.heartbeat")
	l := lifeline{node: n, unbrokenSince: time.Now(), lastBeat: time.Now()}
	draining := n.drain.Done()
	for {
		if err := l.round(ctx); errors.Is(err, errNameTaken) {
			return err
		} else if err != nil && ctx.Err() == nil {
			complain(err)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-draining: // say at once that this node takes no more
			draining = nil
		case <-time.After(min(n.timeout/8, time.Second)):
		}
	}
}

type lifeline struct {
	*node
	unbrokenSince, lastBeat time.Time
	// idleSince holds the jobs that the database gives this node and that it is not working on.
	idleSince map[int64]time.Time
}

func (l *lifeline) round(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, l.timeout)
	defer cancel()
	sent := time.Now()
	member, err := l.Store.Beat(ctx, l.row())
	if err != nil {
		return err
	}
	if time.Since(l.lastBeat) > l.timeout/2 {
		l.unbrokenSince = time.Now()
	}
	l.lastBeat = sent
	if t := l.term.Load(); member && t.ctx.Err() == nil {
		t.extend(sent, l.timeout)
	} else {
		l.Logs.Warn("this node was silent for too long, and its tasks have moved; joining again", logging.Event("node.rejoining"))
		t.sureFor.Store(0)
		t.end()
		return l.join(ctx)
	}
	return errors.Join(l.retireOthers(ctx), l.abandonIdle(ctx))
}

func (l *lifeline) retireOthers(ctx context.Context) error {
	nodes, err := l.Store.Nodes(ctx)
	// After an outage of the database every node looks silent, and each gets time to say otherwise.
	mayJudge := time.Since(l.unbrokenSince) >= l.timeout
	for _, other := range nodes {
		if other.ID != l.id && (mayJudge && other.Silent() || l.locks.probe(other.ID) == dead) {
			err = errors.Join(err, l.retire(ctx, other))
		}
	}
	return err
}

func (n *node) retire(ctx context.Context, other store.Node) error {
	retired, tasks, err := n.Store.Retire(ctx, other)
	if retired {
		if n.locks.probe(other.ID) == dead {
			n.locks.remove(other.ID)
		}
		n.Logs.Warn("a node is gone; its tasks are taken over", logging.Event("node.retired"), zap.String("retired", other.Name), zap.Int64s("tasks", tasks))
		n.wakeDispatcher()
	}
	return err
}

// abandonIdle frees the tasks whose jobs River has handed out and this node never got, as happens when
// the reply to a fetch is lost. Being wrong here is harmless, for the fence moves.
func (l *lifeline) abandonIdle(ctx context.Context) error {
	const patience = 2 * time.Second
	jobs, err := l.Store.Jobs(ctx, l.id)
	before := l.idleSince
	l.idleSince = map[int64]time.Time{}
	for _, id := range jobs {
		if _, ok := l.working.Load(id); ok {
			continue
		}
		if since, ok := before[id]; !ok {
			l.idleSince[id] = time.Now()
		} else if l.idleSince[id] = since; time.Since(since) > patience {
			err = errors.Join(err, l.Store.Abandon(ctx, id))
		}
	}
	return err
}
