package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func TestRealFileArrivesIntact(t *testing.T) {
	corpus := os.Getenv("MDMBATCH_CORPUS")
	if corpus == "" {
		t.Skip("MDMBATCH_CORPUS is not set")
	}
	players := readFile(t, filepath.Join(corpus, "spring-batch", "player.csv"))
	var ids []string
	names := map[string]string{}
	for line := range strings.Lines(players) {
		cells := strings.Split(line, ",")
		ids = append(ids, cells[0])
		names[cells[0]] = cells[2] + "|" + cells[1]
	}

	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, succeed)
		h := newHome(t, url, tg.property())
		h.write(t, "input/player.csv", "ID,LAST_NAME,FIRST_NAME,POSITION,BORN,DEBUT\n"+players)
		h.write(t, "player.xml", `<Person position='<<POSITION>>' last='<<LAST_NAME>>'>
			<EntityId><<ID>></EntityId><First><<FIRST_NAME>></First><Last><![CDATA[<<LAST_NAME>>]]></Last></Person>`)
		h.mustRun(t, "define", "AddPlayer", "--template", "player.xml", "--key", "ID")
		h.serve(t)

		id, err := strconv.ParseInt(strings.TrimSpace(h.mustRun(t, "submit", "AddPlayer", "--file", "input/player.csv")), 10, 64)
		must(t, err)
		row := h.await(t, taskID(id), "Completed")
		row.wantCounts(t, counts{total: 4320, succeeded: 4320})
		tg.wantOnce(t, row.id, ids...)
		for _, r := range tg.requests(row.id) {
			if got := r.fields["First"] + "|" + r.fields["Last"]; got != names[r.id] {
				t.Fatalf("%s arrived as %q, want %q", r.id, got, names[r.id])
			}
		}
	})
}
