package store

import (
	"context"
	"encoding/json"

	"mdmbatch/internal/store/note"
)

// A deliveryRow is a row of the table delivery.
type deliveryRow struct {
	No      int64  `db:"delivery_no"`
	Token   string `db:"token"`
	Mark    int64  `db:"mark"`
	Entry   []byte `db:"entry"`
	Running bool   `db:"running"`
}

const selectDelivery = `SELECT delivery_no, token, mark, entry, ` + deliveryRunning + ` AS running FROM delivery d `

// recentDeliveries is how many numbers are looked at again, since rows do not commit in the order of their numbers.
const recentDeliveries = 8

// NoteOtherHomes copies to this home's note what nodes with other homes have delivered since the last
// call, so that each note covers the database as a whole. The database must not be behind the note.
func (s *Store) NoteOtherHomes(ctx context.Context) error {
	t := s.read(ctx)
	var others bool
	// Unlike home <> $1, each of these takes one look in the index.
	err := t.get(&others, `SELECT EXISTS (SELECT 1 FROM delivery WHERE home < $1) OR EXISTS (SELECT 1 FROM delivery WHERE home > $1)`, s.homeName())
	for more := others; more && err == nil; {
		more, err = t.noteOtherHomes()
	}
	return err
}

func (t *tx) noteOtherHomes() (more bool, err error) {
	const atOnce = 1000
	home := note.In(t.store.Home)
	seen, err := home.Seen()
	if err != nil {
		return false, err
	}
	var rows []deliveryRow
	var newest int64
	marks := map[string]int64{}
	for _, e := range seen {
		// The database may have gone back since the caller looked. Then the note is the only witness.
		if s, err := t.standing(e); err != nil || s.Mark < e.Mark {
			return false, err
		}
		found, err := list[deliveryRow](t, selectDelivery+`WHERE token = $1`, e.Token)
		if err != nil {
			return false, err
		}
		for _, row := range found {
			rows = append(rows, row)
			marks[row.Token] = min(e.Mark, row.Mark)
			newest = max(newest, row.No)
		}
	}
	later, err := list[deliveryRow](t, selectDelivery+`WHERE delivery_no > $1 AND home <> $2 ORDER BY delivery_no LIMIT $3`,
		newest-recentDeliveries, t.store.homeName(), atOnce)
	if err != nil {
		return false, err
	}
	for _, row := range later {
		if marks[row.Token] == 0 {
			rows = append(rows, row)
			newest = max(newest, row.No)
		}
	}

	var latest, earlier []note.Entry
	changed := false
	for _, row := range rows {
		var e note.Entry
		if err := json.Unmarshal(row.Entry, &e); err != nil {
			return false, err
		}
		e.Mark = row.Mark
		before, wasSeen := marks[row.Token]
		changed = changed || before != row.Mark
		if row.Running || row.No > newest-recentDeliveries || wasSeen && before != row.Mark {
			latest = append(latest, e)
		} else {
			earlier = append(earlier, e)
		}
	}
	if !changed {
		return false, nil
	}
	return len(later) == atOnce, home.SetSeen(latest, earlier)
}
