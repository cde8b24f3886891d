package task

import "testing"

func TestRest(t *testing.T) {
	for _, now := range Statuses {
		for _, result := range []Status{Completed, CompletedWithErrors, Failed, Stopped} {
			got, want := Rest(now, result), now
			switch {
			case now == Stopping:
				want = result
			case result != Stopped && (now == Pending || now == InProgress || now == CompletedWithErrors):
				want = result
			}
			if got != want || !Engine.May(now, got) {
				t.Errorf("Rest(%s, %s) is %s, want %s", now, result, got, want)
			}
		}
	}
}

func TestWhatIsOverStaysOver(t *testing.T) {
	for _, from := range Statuses {
		for _, to := range Statuses {
			if from != to && (from == Completed || from == Terminated) && Engine.May(from, to) {
				t.Errorf("%s may become %s", from, to)
			}
			if from != to && User.May(from, to) && (!Engine.May(from, to) || to != New && to != Stopping && to != Terminated) {
				t.Errorf("a user may go from %s to %s", from, to)
			}
		}
	}
}
