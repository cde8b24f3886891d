package sqldb

import (
	"testing"

	"mdmbatch/taskdef"
)

func TestPostgresNeverGuessesADate(t *testing.T) {
	each(t, "CREATE TABLE d (id int PRIMARY KEY, day date, at timestamp)", func(f *fixture) {
		if f.sqlite {
			return // it keeps such text as it is
		}
		for _, write := range []taskdef.Write{into("d"), into("d", "id"), statement("INSERT INTO d VALUES (<<ID>>, <<DAY>>, '<<AT>>')")} {
			f.exec("DELETE FROM d")
			rejects := f.write(f.writer(titled("ID,DAY,AT"), write),
				"1,01.02.2025,01.02.2025 10:30", "2,03/04/2025,", "x,,", "4,2025-02-01,01/02/25", "5,31/12/2025,2025-12-31 01:00:00", "6,infinity,", "7,today,")
			f.wantRejects(rejects, "2 22007", "3 22P02", "4 22007", "7 22007")
			f.want("SELECT concat(day, '/', at) FROM d ORDER BY id", "2025-02-01/2025-02-01 10:30:00 2025-12-31/2025-12-31 01:00:00 infinity/")
		}
	})
}

func TestADroppedRowIsNoSuccess(t *testing.T) {
	each(t, "CREATE TABLE part (id int)", func(f *fixture) {
		f.exec(f.pick(`CREATE TABLE t (id int); CREATE RULE r AS ON INSERT TO t WHERE NEW.id = 2 DO INSTEAD NOTHING;
			CREATE TABLE routed (id int); CREATE RULE r AS ON INSERT TO routed WHERE NEW.id > 0 DO INSTEAD INSERT INTO part VALUES (NEW.id)`,
			`CREATE TABLE t (id int UNIQUE ON CONFLICT IGNORE); INSERT INTO t VALUES (2);
			CREATE TABLE routed (id int); CREATE TRIGGER r BEFORE INSERT ON routed BEGIN INSERT INTO part VALUES (NEW.id); SELECT RAISE(IGNORE); END`))
		f.wantRejects(f.write(f.writer(titled("ID"), into("t")), "1", "2", "3"), "2 NO_ROW")
		f.wantRejects(f.write(f.writer(titled("ID"), into("routed")), "1", "2"))
		f.want("SELECT id FROM part ORDER BY id", "1 2")
	})
}
