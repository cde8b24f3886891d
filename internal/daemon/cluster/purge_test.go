package cluster

import (
	"context"
	"testing"
	"time"

	"mdmbatch/config"
	"mdmbatch/internal/testdb"
)

func TestOneDaemonPurgesForAllAndAnotherTakesOver(t *testing.T) {
	t.Parallel()
	url := testdb.Postgres(t)
	purgedBy := make(chan string)
	start := func(name string) (stop func()) {
		o := options(t, url)
		settings := &o.Config().Settings
		settings.InstanceName = name
		settings.Retention = config.Retention{Succeeded: time.Millisecond, Failed: time.Millisecond}
		o.Purged = func(ctx context.Context) error {
			select {
			case purgedBy <- name:
			case <-ctx.Done():
			}
			return nil
		}
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() { ended <- Run(ctx, o) }()
		return func() {
			cancel()
			must(t, <-ended)
		}
	}
	wantPurgeBy := func(want string) {
		t.Helper()
		select {
		case name := <-purgedBy:
			if name != want {
				t.Errorf("%s has purged, want %s", name, want)
			}
		case <-time.After(2 * time.Minute):
			t.Errorf("%s has not purged", want)
		}
	}

	stopFirst := start("first")
	wantPurgeBy("first")
	stopSecond := start("second")
	defer stopSecond()
	for range 3 {
		wantPurgeBy("first")
	}
	stopFirst()
	wantPurgeBy("second")
}
