package e2e

import (
	"strings"
	"testing"
)

// Each format of feed has the header H, the records 1 and 2, 2 altered to X, and the trailer T.
func TestControlDeliversOnlyAWholeFeed(t *testing.T) {
	const flat = `01 REC.
 05 KIND PIC X.
 05 DTL.
  10 ID PIC X(3).
  10 AMOUNT PIC 9(4)V99.
 05 HDR REDEFINES DTL.
  10 ID PIC X(3).
 05 TRL REDEFINES DTL.
  10 N PIC 9(3).
  10 SUM PIC 9(4)V99.
`
	nested := strings.NewReplacer(" 05 DTL.", " 03 BODY.\n 05 DTL.", "05 KIND", "03 KIND").Replace(flat)
	const levels = "01 HDR.\n 05 FILLER PIC X.\n 05 ID PIC X(3).\n01 DTL.\n 05 FILLER PIC X.\n 05 ID PIC X(3).\n 05 AMOUNT PIC 9(4)V99.\n" +
		"01 TRL.\n 05 FILLER PIC X.\n 05 N PIC 9(3).\n 05 SUM PIC 9(4)V99.\n"
	const segments = `read: {copybook: {layout: feed.cpy, segments: {HDR: H, DTL: D, TRL: T}}}, control: {header: HDR, trailer: TRL, count: N, totals: {AMOUNT: SUM}}`
	const text = `fields: {AMOUNT: {type: decimal, format: "#.##0,00"}}, control: {header: HDR, trailer: TRL, count: ID, totals: {AMOUNT: SUM}}`
	host := func(parts ...string) (pairs []string) {
		for i, part := range parts {
			pairs = append(pairs, "H12XT"[i:i+1], ebcdic(t, part))
		}
		return pairs
	}
	records := host("Hday      ", "Da  100050", "Db  000025", "Db  000026", "T002100075")
	lines := []string{"H", "HDR;day\n", "1", "D;a;1.000,50;\n", "2", "D;b;0,25;\n", "X", "D;b;0,26;\n", "T", "TRL;2;;1.000,75\n"}
	for name, c := range map[string]struct {
		step, layout, id, title string
		parts                   []string
	}{
		"redefines":      {segments, flat, "ID", "", records},
		"in a group":     {segments, nested, "DTL.ID", "", records},
		"levels 01":      {segments, levels, "ID", "", records},
		"csv":            {"read: {csv: {columns: [KIND, ID, AMOUNT, SUM], delimiter: semicolon}}, " + text, "", "ID", "", lines},
		"csv with title": {"read: csv, " + text, "", "ID", "KIND;ID;AMOUNT;SUM\n", lines},
	} {
		t.Run(name, func(t *testing.T) {
			tg := newTarget(t, succeed)
			h := onSQLite(t, "", tg.property())
			h.write(t, "jobs/feed.cpy", c.layout)
			h.write(t, "jobs/feed.yaml", "steps: [{name: load, "+c.step+`, process: [{set: {TAG: 'header.ID + "!"'}}], write: [`+
				`{submit: {template: "<P><<`+c.id+`>> <<AMOUNT>> <<header.ID>> <<TAG>></P>"}}, {csv: {file: out.csv}}]}]`)
			run := func(exitCode int, feed string) taskRow {
				h.write(t, "input/feed", c.title+strings.NewReplacer(c.parts...).Replace(feed))
				return h.ended(t, exitCode, runWith("feed", "feed")...)
			}
			row := run(0, "H12T")
			row.wantCounts(t, counts{total: 2, succeeded: 2})
			tg.wantBodies(t, row.id, "<P>a 1000.50 day day!</P>", "<P>b 0.25 day day!</P>")
			for feed, want := range map[string]string{
				"H12":      "ends after 2 records without its trailer",
				"H1T":      "the number of records is 1",
				"H1XT":     "SUM is 1000.75, and the sum of AMOUNT is 1000.76",
				"12T":      "does not start with its header",
				"H1H2T":    "second header",
				"H12T2":    "goes on after its trailer",
				"H12TH12T": "goes on after its trailer",
				"":         "header",
			} {
				row := run(1, feed)
				wantMentions(t, row.reason, "feed.yaml:1", want, "nothing was delivered")
				if tg.wantBodies(t, row.id); row.total != 0 || exists(h.output(row, "out.csv")) {
					t.Errorf("the feed %q left records or a file: %+v", feed, row)
				}
			}
		})
	}
}

func TestControlCountsWhatIsRejectedOrFiltered(t *testing.T) {
	h := onSQLite(t, "CREATE TABLE paid (id TEXT, amount TEXT)")
	job := func(control, text string) {
		h.write(t, "jobs/feed.yaml", `steps: [{name: load, read: {csv: {columns: [KIND, ID, AMOUNT]}}, control: `+control+`, fields: {AMOUNT: decimal},
  process: [{filter: ID != "test"}, {validate: {rule: AMOUNT > 0, reason: negative}}],
  write: [{table: {datasource: dw, name: paid}}, {text: {file: a.txt, record: "`+text+`"}}]}]`)
	}
	const control = "{header: H, trailer: T, count: ID, countsAll: true, totals: [AMOUNT]}"
	job(control, "<<ID>>")
	h.write(t, "input/bad.csv", "H,day\nD,a,5\nD,test,1\nD,b,?\nT,5,4\n")
	wantMentions(t, h.ended(t, 1, runWith("feed", "bad.csv")...).reason, "does not match", "line 4 cannot be read")
	h.write(t, "input/good.csv", "H,day\nD,a,5\nD,test,1\nD,b,-2\nT,5,4\n")
	h.ended(t, 3, runWith("feed", "good.csv")...).wantCounts(t, counts{total: 3, succeeded: 1, failed: 1, filtered: 1})

	job("{trailer: T}", "<<header.ID>>")
	wantMentions(t, h.ended(t, 1, runWith("feed", "good.csv")...).reason, "header.ID", "no value")
	h.wantRows(t, "SELECT * FROM paid", "a,5")
}
