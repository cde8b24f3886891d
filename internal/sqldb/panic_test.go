package sqldb

import "testing"

func TestAPanicLeavesNoTransactionForTheNextBlock(t *testing.T) {
	each(t, family, func(f *fixture) {
		w := f.writer(titled("ID"), into("log"))
		func() {
			defer func() { _ = recover() }()
			_, _ = w.Write(f.Context(), f.marker(), entries("1"), Guard{Commit: func() error { panic("before the commit") }})
		}()
		f.write(w, "2")
		f.want("SELECT id FROM log", "2")
	})
}
