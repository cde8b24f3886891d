package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// springBatch returns the folder of Spring Batch's sample files.
func springBatch(t *testing.T) string {
	t.Helper()
	corpus := os.Getenv("MDMBATCH_CORPUS")
	if corpus == "" {
		t.Skip("MDMBATCH_CORPUS is not set")
	}
	return filepath.Join(corpus, "spring-batch")
}

const playerColumns = "[ID, LAST_NAME, FIRST_NAME, POSITION, BORN, DEBUT]"

func TestJobLoadsFootball(t *testing.T) {
	dir := springBatch(t)
	expected := strings.Fields(readFile(t, filepath.Join(dir, "expected-summary-games-first20000.csv")))
	numbers := strings.Split(expected[0], ",")[2:]
	each := func(form string) string {
		var parts []string
		for _, name := range numbers {
			parts = append(parts, strings.ReplaceAll(form, "X", name))
		}
		return strings.Join(parts, ", ")
	}
	onBoth(t, func(t *testing.T, url string) {
		h := newJobHome(t, url, `CREATE TABLE player (id TEXT PRIMARY KEY, last_name TEXT, first_name TEXT, position TEXT, born INTEGER, debut INTEGER);
			CREATE TABLE game (id TEXT REFERENCES player, year INTEGER, team TEXT, week INTEGER, opponent TEXT, `+each("X INTEGER")+`);
			CREATE TABLE summary (id TEXT, year INTEGER, `+each("X INTEGER")+`)`)
		h.write(t, "jobs/football.yaml", `
steps:
  - name: players
    read: {csv: {file: "`+dir+`/player.csv", columns: `+playerColumns+`}}
    write: [{table: {datasource: dw, name: player}}]
  - name: games
    read: {csv: {file: "`+dir+`/games-first20000.csv", columns: [id, year, team, week, opponent, `+each("X")+`]}}
    write: [{table: {datasource: dw, name: game}}]
  - name: summary
    read: {sql: {datasource: dw, query: "SELECT * FROM game ORDER BY id, year"}}
    groupBy: [id, year]
    process: [{set: {`+each(`X: "sum(group, .X)"`)+`}}]
    write: [{table: {datasource: dw, name: summary}}]
  - name: report
    report: {datasource: dw, query: "SELECT * FROM summary ORDER BY id, year", title: Seasons, totals: [totalTd], format: html}
`)
		row := h.ended(t, 3, "run", "football")
		row.wantCounts(t, counts{total: 24320 + 2*2062, succeeded: 24310 + 2*2062, failed: 10})
		for _, f := range h.failures(t, row.id) {
			wantMentions(t, f.reason, "foreign key")
		}
		got := strings.Fields(h.rows(t, "SELECT * FROM summary"))
		if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(expected[1:]))) {
			t.Errorf("the %d summary rows differ from the %d expected", len(got), len(expected)-1)
		}
		wantMentions(t, readFile(t, h.output(row, "report.html")), "Seasons", "2,062", "AbduKa00")
	})
}

func TestJobReadsTradesAndBadPlayers(t *testing.T) {
	dir := springBatch(t)
	h := onSQLite(t, "", "input.roots="+dir)
	const rest = `, fields: {QUANTITY: integer, PRICE: decimal}, write: [{text: {file: sum.txt, record: "<<ISIN>>", footer: "<<count>> <<totals.PRICE>>"}}]}]`
	h.write(t, "jobs/delimited.yaml", "steps: [{name: trades, read: {csv: {columns: [ISIN, QUANTITY, PRICE, CUSTOMER]}}"+rest)
	h.write(t, "jobs/fixed.yaml", "steps: [{name: trades, read: {fixed: {columns: {ISIN: 1-12, QUANTITY: 13-15, PRICE: 16-20, CUSTOMER: 21-29}}}"+rest)
	for _, c := range []struct {
		job, file, footer string
		exitCode          int
	}{{"fixed", "fixed", "5 171.88", 0}, {"delimited", "delimited", "5 361.88", 0}, {"delimited", "one-bad", "8 353.84", 3}} {
		row := h.ended(t, c.exitCode, "run", c.job, "--file", filepath.Join(dir, "trades-"+c.file+".txt"))
		wantMentions(t, readFile(t, h.output(row, "sum.txt")), "\n"+c.footer+"\n")
	}

	h.write(t, "jobs/players.yaml", "steps: [{name: players, read: {csv: {columns: "+playerColumns+
		"}}, fields: {BORN: {type: integer, required: true}, DEBUT: {type: integer, required: true}}}]")
	row := h.ended(t, 3, "run", "players", "--file", filepath.Join(dir, "player-containsBadRecords.csv"))
	row.wantCounts(t, counts{total: 20, succeeded: 15, failed: 5})
	wantCells(t, h.output(row, "players/failed.csv"), "_record", "7 9 11 15 17")
}
