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
	Token string `db:"token"`
	// Mark is that of the delivery's row. For one that was lost, it is how far it is known to have come.
	Mark    int64 `db:"mark"`
	Running bool  `db:"running"`
}

const deliveryRunning = `EXISTS (SELECT 1 FROM task_run r WHERE r.task_id = d.task_id AND r.job_id = d.job_id)`

// standings returns those of the entries, by token. A delivery that the database does not know has the zero standing.
func (t *tx) standings(entries ...note.Entry) (map[string]standing, error) {
	// Every delivery asks about the few that run beside it, and one statement answers for all of those.
	const atOnce = 8
	const among = `token IN ($1, $2, $3, $4, $5, $6, $7, $8)`
	byToken := map[string]standing{}
	for some := range slices.Chunk(entries, atOnce) {
		tokens := make([]any, atOnce)
		for i, e := range some {
			tokens[i] = e.Token
		}
		rows, err := list[standing](t, `SELECT token, mark, `+deliveryRunning+` AS running FROM delivery d WHERE `+among+`
			UNION ALL SELECT token, mark, FALSE FROM lost_delivery WHERE `+among, tokens...)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			other := byToken[row.Token]
			byToken[row.Token] = standing{Token: row.Token, Mark: max(row.Mark, other.Mark), Running: row.Running || other.Running}
		}
	}
	return byToken, nil
}

func (t *tx) standing(e note.Entry) (standing, error) {
	byToken, err := t.standings(e)
	return byToken[e.Token], err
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
	standings, err := t.standings(latest...)
	if err != nil {
		return false, nil, err
	}
	for _, e := range latest {
		s := standings[e.Token]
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
		s, err := t.standing(e)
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
