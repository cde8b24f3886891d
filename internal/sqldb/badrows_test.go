package sqldb

import (
	"context"
	"strconv"
	"testing"

	"mdmbatch/internal/sqldb/dialect"
	"mdmbatch/internal/store/block"
)

// A meter counts the records tried, and gives no hint where a fault lies.
type meter struct {
	bad  func(no int64) bool
	work int
}

func (m *meter) Try(_ context.Context, entries []block.Entry) (*dialect.Fault, error) {
	m.work += len(entries)
	for _, e := range entries {
		if m.bad(e.No) {
			return &dialect.Fault{Code: "23503", Reason: strconv.FormatInt(e.No, 10), At: dialect.Late}, nil
		}
	}
	return nil, nil
}
func (*meter) Reset(context.Context) error { return nil }
func (*meter) Close()                      {}

func TestWorkIsLinear(t *testing.T) {
	all := make([]block.Entry, 20000)
	for i := range all {
		all[i].No = int64(i + 1)
	}
	for _, every := range []int64{1, 2, 10, 1000} {
		for linked, most := range map[bool]int{false: 8, true: 50} {
			m := &meter{bad: func(no int64) bool { return no%every == 0 }}
			s := badRowSearch{batch: m, rowsDependOnEachOther: linked}
			if err := s.run(t.Context(), all); err != nil || len(s.rejects) != len(all)/int(every) || m.work > most*len(all) {
				t.Errorf("one in %d bad, linked %t: %d rejects, %d records tried, %v", every, linked, len(s.rejects), m.work, err)
			}
		}
	}
}
