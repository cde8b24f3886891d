package e2e

import (
	"strings"
	"testing"
)

func TestAKilledDaemonIsNotCalledAlive(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		h := newHome(t, url)
		d := h.node(t, "one")
		wantMentions(t, h.mustRun(t, "status", "--nodes"), "alive")
		d.kill()
		shown := h.mustRun(t, "status", "--nodes") + h.mustRun(t, "status", "--nodes", "--json")
		if strings.Contains(shown, "alive") || strings.Count(shown, "dead") != 2 {
			t.Error(shown)
		}
	})
}

func TestResumeGoesOnWithinLoweredLimits(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		h := newHome(t, url, "Submitter.url=sandbox:")
		id := h.insert(t, persistEntities, h.entities(t, "a.csv", sequence(100))+"<RuntimeOverride>Submitter.number=20;Submitter.rate=1</RuntimeOverride>")
		d := h.serve(t)
		waitFor(t, "the task to be under way", func() bool { return h.task(t, id).succeeded > 0 })
		h.mustRun(t, "stop", id.String())
		h.await(t, id, "Stopped")
		h.mustRun(t, "set", id.String(), "Submitter.rate=5000")

		h.edit(t, "Submitter.rate=500", "Submitter.maxNumber=6")
		if _, stderr, code := h.run(t, "set", id.String(), "Submitter.rate=501"); code == 0 || !strings.Contains(stderr, "may only lower") {
			t.Errorf("a new rate above the limit gave %d: %s", code, stderr)
		}
		h.setStatus(t, id, "New")
		h.await(t, id, "Completed")
		wantMentions(t, d.log(t), "Submitter.rate=5000 is above the limit", "goes on with 500", "goes on with 6")
		wantMentions(t, h.mustRun(t, "status", id.String()), "goes on with 500")
	})
}
