package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"mdmbatch/internal/store/note"
)

// A row of lost_delivery is 'found' until an operator has seen it, and no node delivers while one is.
// It is then 'acknowledged', until a run has put in doubt what may have gone, and after that 'settled'.
const anyLossFound = `EXISTS (SELECT 1 FROM lost_delivery WHERE state = 'found')`

func (t *tx) held() (held bool, err error) {
	err = t.get(&held, `SELECT `+anyLossFound)
	return held, err
}

// A standing is what the database knows of a delivery.
type standing struct {
	// Mark is that of the delivery's row. For one that was lost, it is how far it is known to have come.
	Mark    int64 `db:"mark"`
	Running bool  `db:"running"`
}

const deliveryRunning = `EXISTS (SELECT 1 FROM task_run r WHERE r.task_id = d.task_id AND r.job_id = d.job_id)`

func (t *tx) standing(token string) (s standing, err error) {
	err = t.get(&s, `SELECT coalesce((SELECT mark FROM lost_delivery WHERE token = $1), (SELECT mark FROM delivery WHERE token = $1), 0) AS mark,
		EXISTS (SELECT 1 FROM delivery d WHERE token = $1 AND `+deliveryRunning+`) AS running`, token)
	return s, err
}

// compareWithNote reports whether the database lacks something that the note has, and otherwise returns
// the tokens of the latest deliveries that have ended. The note is read first: a commit that it tells of
// is then visible to every later query.
func (t *tx) compareWithNote() (behind bool, ended []string, err error) {
	if t.store.Home == "" {
		return false, nil, nil
	}
	latest, err := note.In(t.store.Home).Latest()
	if err != nil {
		return false, nil, fmt.Errorf("the note of how far the database has come cannot be read: %w", err)
	}
	for _, e := range latest {
		s, err := t.standing(e.Token)
		if err != nil {
			return false, nil, err
		}
		if s.Mark < e.Mark {
			return true, nil, nil
		}
		if !s.Running {
			ended = append(ended, e.Token)
		}
	}
	return false, ended, nil
}

// refuseIfWentBack returns errWentBack if nothing may be delivered, and otherwise the tokens of the
// latest deliveries that have ended.
func (t *tx) refuseIfWentBack() (ended []string, err error) {
	behind, ended, err := t.compareWithNote()
	if err == nil && !behind {
		behind, err = t.held()
	}
	if err == nil && behind {
		return nil, errWentBack
	}
	return ended, err
}

// WentBack reports whether the database has gone back in time, and no operator has acknowledged that.
// It changes nothing.
func (s *Store) WentBack(ctx context.Context) (bool, error) {
	_, err := s.read(ctx).refuseIfWentBack()
	if errors.Is(err, errWentBack) {
		return true, nil
	}
	return false, err
}

// HoldIfWentBack stores in the database what it has lost by this home's note, which stops the nodes of
// every home. It reports whether they are stopped.
func (s *Store) HoldIfWentBack(ctx context.Context) (held bool, err error) {
	behind, _, err := s.read(ctx).compareWithNote()
	if err != nil {
		return false, err
	}
	if !behind {
		return s.read(ctx).held()
	}
	lost, err := s.read(ctx).missingEntries()
	if err != nil {
		return false, err
	}
	return true, s.write(ctx, func(t *tx) error { return t.addLosses(lost) })
}

// missingEntries returns the deliveries of which the note knows more than the database, by their tokens' order.
func (t *tx) missingEntries() ([]note.Entry, error) {
	home := note.In(t.store.Home)
	missing := map[string]note.Entry{}
	err := home.Each(func(e note.Entry) error {
		s, err := t.standing(e.Token)
		if err != nil || e.Mark <= max(s.Mark, missing[e.Token].Mark) {
			return err
		}
		if !home.Exact(e) {
			e.Reached = math.MaxInt64
		}
		missing[e.Token] = e
		return nil
	})
	var entries []note.Entry
	for _, token := range slices.Sorted(maps.Keys(missing)) {
		entries = append(entries, missing[token])
	}
	return entries, err
}

func (t *tx) addLosses(entries []note.Entry) error {
	if err := t.store.dialect.serialize(t, admissionLock); err != nil {
		return err
	}
	var lastTask int64
	for _, e := range entries {
		err := t.execWithEntry(`INSERT INTO lost_delivery (entry, token, mark, input_key, state) VALUES ($1, $2, $3, $4, 'found')
			ON CONFLICT (token) DO UPDATE SET entry = $1, mark = $3, state = 'found' WHERE lost_delivery.mark < $3`, e, e.Token, e.Mark, inputKey(e))
		if err != nil {
			return err
		}
		lastTask = max(lastTask, e.TaskID)
	}
	// The ids of lost tasks stand in logs and in the names of folders, so new tasks do not get them.
	return t.store.dialect.skipTaskIDs(t, lastTask)
}

func (*sqliteDialect) skipTaskIDs(t *tx, last int64) error {
	err := t.exec(`INSERT INTO sqlite_sequence (name, seq) SELECT 'taskinstance', 0
		WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = 'taskinstance')`)
	if err != nil {
		return err
	}
	return t.exec(`UPDATE sqlite_sequence SET seq = max(seq, $1) WHERE name = 'taskinstance'`, last)
}

func (postgresDialect) skipTaskIDs(t *tx, last int64) error {
	return t.exec(`SELECT setval(ids, $1) FROM pg_get_serial_sequence('taskinstance', 'task_id') AS ids
		WHERE coalesce(pg_sequence_last_value(ids::regclass), 0) < $1`, last)
}
