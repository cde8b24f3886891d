package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mdmbatch/internal/testdb"
)

func TestBadTaskFailsAndSendsNothing(t *testing.T) {
	const broken = 500
	override := func(text string) string { return "<RuntimeOverride>" + text + "</RuntimeOverride>" }
	file := func(name string) string { return "<File>" + name + "</File>" + entityVariables }
	query := func(text string) string { return "<SQLOverride>" + text + "</SQLOverride>" + entityVariables }

	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, succeed)
		h := newHome(t, url, tg.property(), "datasource.payroll.url="+testdb.SQLite(t))
		good := h.entities(t, "good.csv", []string{"1"})
		h.write(t, "private/ids.csv", "ENTITY_ID\n1\n")
		h.write(t, "private/ext.properties", "Submitter.number=2\n")
		must(t, os.Symlink(h.path("private/ids.csv"), h.path("input/link.csv")))
		must(t, os.MkdirAll(h.path("logs"), 0o750))
		must(t, os.Symlink(h.path("private"), h.path("logs/link")))
		h.write(t, "input/other.csv", "PARTY\n1\n")
		h.write(t, "input/quote.csv", "ENTITY_ID\n1\n\"2\n3\n")
		h.write(t, "input/latin1.csv", "ENTITY_ID\n1\ncaf\xe9\n")
		h.define(t, broken, "Broken", "ENTITY_ID", "<Tx><EntityId><<ENTITY_ID>></Tx>")
		h.exec(t, "CREATE TABLE source (id INTEGER)")
		h.exec(t, "INSERT INTO source VALUES (1)")
		h.serve(t)

		for _, c := range []struct {
			name       string
			definition int
			comment    string
			// mentions is in the reason.
			mentions []string
		}{
			{"unknown tag", persistEntities, good + "<TaskParamter>A=1</TaskParamter>", []string{"TaskParamter", "TaskParameter"}},
			{"unclosed tag", persistEntities, good + "<RuntimeOverride>Submitter.number=2", []string{"</RuntimeOverride>"}},
			{"unknown key", persistEntities, good + override("Submitter.numbr=2"), []string{"Submitter.numbr", "Submitter.number"}},
			{"bad number", persistEntities, good + override("Submitter.number=12x"), []string{"Submitter.number", "12x", "RuntimeOverride"}},
			{"trusted key", persistEntities, good + override(tg.property()), []string{"Submitter.url", "Batch.properties"}},
			{"daemon key", persistEntities, good + override("input.roots="+h.path("private")), []string{"input.roots", "Batch.properties"}},
			{"missing file", persistEntities, file("absent.csv"), []string{"absent.csv"}},
			{"missing extension file", persistEntities, good + "<ExtProperties>absent</ExtProperties>", []string{"absent"}},
			{"missing column", persistEntities, file("other.csv"), []string{"ENTITY_ID", "PARTY"}},
			{"missing variable", persistEntities, "<File>good.csv</File><VariableParameter>ENTITY_TYPE=t</VariableParameter>", []string{"INSTANCE_PK", "VariableParameter"}},
			{"column and variable", persistEntities, good + "<VariableParameter>ENTITY_ID=9</VariableParameter>", []string{"ENTITY_ID", "VariableParameter"}},
			{"unknown input type", persistEntities, good + "<InputType>parquet</InputType>", []string{"parquet", "csv"}},
			{"quote that never closes", persistEntities, file("quote.csv"), []string{"line 3"}},
			{"bytes outside the encoding", persistEntities, file("latin1.csv"), []string{"input.encoding"}},
			{"broken template", broken, "<File>good.csv</File>", []string{"template", "EntityId"}},
			{"bad SQL", persistEntities, query("SELECT id AS ENTITY_ID FROM absent"), []string{"absent"}},
			{"writing SQL", persistEntities, query("DELETE FROM source RETURNING id AS ENTITY_ID"), []string{"read"}},
			{"two statements", persistEntities, query("SELECT id AS ENTITY_ID FROM source; COMMIT; DELETE FROM source"), []string{"statement"}},
			{"unused parameter", persistEntities, query("SELECT id AS ENTITY_ID FROM source") + "<TaskParameter>REGION=north</TaskParameter>", []string{"REGION"}},
			{"closed datasource", persistEntities, query("SELECT 1 AS ENTITY_ID") + "<InputURL>datasource:payroll</InputURL>", []string{"datasource.payroll.search"}},
			{"relative path out", persistEntities, file("../private/ids.csv"), []string{"input.roots"}},
			{"absolute path out", persistEntities, file(h.path("private/ids.csv")), []string{"input.roots"}},
			{"symlink out", persistEntities, file("link.csv"), []string{"input.roots"}},
			{"output path out", persistEntities, good + "<OutputURL>" + h.path("private/out") + "</OutputURL>", []string{"output.roots"}},
			{"output symlink out", persistEntities, good + "<OutputURL>../link/out</OutputURL>", []string{"output.roots"}},
			{"extension file out", persistEntities, good + "<ExtProperties>../private/ext</ExtProperties>", []string{"ExtProperties"}},
		} {
			id := h.insert(t, c.definition, c.comment)
			t.Run(c.name, func(t *testing.T) {
				wantMentions(t, h.await(t, id, "Failed").reason, c.mentions...)
				tg.wantOnce(t, id)
			})
		}

		if written, _ := filepath.Glob(h.path("private/out*")); len(written) > 0 {
			t.Errorf("written outside the roots: %q", written)
		}
		// The daemon goes on, and the row that the writing SQL aimed at is still there.
		last := h.await(t, h.insert(t, persistEntities, query("SELECT id AS ENTITY_ID FROM source")), "Completed")
		tg.wantOnce(t, last.id, "1")
	})
}

func TestNoTargetIsNeverAssumed(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		h := newHome(t, url)
		id := h.insert(t, persistEntities, h.entities(t, "ids.csv", sequence(1)))
		h.serve(t)
		wantMentions(t, h.await(t, id, "Failed").reason, "Submitter.url")
	})
}

func TestBadRecordIsRejectedAlone(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, succeed)
		h := newHome(t, url, tg.property())
		h.write(t, "input/ids.csv", strings.Join([]string{
			"ENTITY_ID,ENTITY_TYPE",
			"1,\"two\nlines\"",
			"2",
			"3,org,surplus",
			"4,bell\a",
			",org",
			"1.00234E+17,org",
			"7,<a> & ]]>",
			"8,nul\x00",
		}, "\n"))
		h.serve(t)

		id := h.insert(t, persistEntities, "<File>ids.csv</File><VariableParameter>INSTANCE_PK=42</VariableParameter>")
		h.await(t, id, "Completed With Errors").wantCounts(t, counts{total: 8, succeeded: 2, failed: 6})
		tg.wantOnce(t, id, "1", "7")
		for _, r := range tg.requests(id) {
			if got, want := r.fields["EntityType"], map[string]string{"1": "two\nlines", "7": "<a> & ]]>"}[r.id]; got != want {
				t.Errorf("record %s arrived with %q, want %q", r.id, got, want)
			}
		}

		failures := h.failures(t, id)
		if len(failures) != 6 {
			t.Fatalf("want 6 failures, got %+v", failures)
		}
		for i, want := range []struct {
			recordNo, line int
			mention        string
		}{{2, 4, "field"}, {3, 5, "field"}, {4, 6, "ENTITY_TYPE"}, {5, 7, "ENTITY_ID"}, {6, 8, "spreadsheet"}, {8, 10, "ENTITY_TYPE"}} {
			got := failures[i]
			if got.recordNo != want.recordNo || got.line != want.line || got.outcome != "failed" || got.reason == "" {
				t.Errorf("got %+v, want record %d failed on line %d", got, want.recordNo, want.line)
			}
			wantMentions(t, got.reason, want.mention)
		}
	})
}
