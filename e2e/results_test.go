package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
)

func TestEveryOutcomeIsExplained(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, func(w http.ResponseWriter, r *request) {
			if r.id == "lost" {
				w.WriteHeader(http.StatusBadGateway)
				return
			}
			refuseBad(w, r)
		})
		h := newHome(t, url, tg.property(), "Submitter.capture=PartyId")
		const input = "ENTITY_ID,NOTE\n007,\"a, b\"\nbad1,=1+1\nlost,c\n4,d\n"
		h.write(t, "input/ids.csv", input)
		h.serve(t)

		row := h.await(t, h.insert(t, persistEntities, "<File>ids.csv</File>"+entityVariables+
			"<RuntimeOverride>Submitter.number=2</RuntimeOverride>"), "Completed With Errors")
		row.wantCounts(t, counts{total: 4, succeeded: 2, failed: 1, inDoubt: 1})
		tg.wantOnce(t, row.id, "007", "bad1", "lost", "4")

		t.Run("task_failure", func(t *testing.T) {
			got := h.failures(t, row.id)
			if len(got) != 2 {
				t.Fatalf("want 2 rows, got %+v", got)
			}
			if f := got[0]; f.recordNo != 2 || f.line != 3 || f.outcome != "failed" || f.reasonCode != refusalCode {
				t.Errorf("the refused record is %+v", f)
			}
			if f := got[1]; f.recordNo != 3 || f.line != 4 || f.outcome != "in doubt" {
				t.Errorf("the lost record is %+v", f)
			}
			wantMentions(t, got[0].reason, "No such entity")
			wantMentions(t, got[1].reason, "502")
		})
		t.Run("succeeded.csv", func(t *testing.T) {
			want := []map[string]string{
				{"ENTITY_ID": "007", "NOTE": "a, b", "_record": "1", "PartyId": "P007"},
				{"ENTITY_ID": "4", "NOTE": "d", "_record": "4", "PartyId": "P4"},
			}
			if got := readCSV(t, h.output(row, "succeeded.csv")); !slices.EqualFunc(got, want, maps.Equal) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
		t.Run("failed.csv", func(t *testing.T) {
			got := readCSV(t, h.output(row, "failed.csv"))
			if len(got) != 1 || got[0]["ENTITY_ID"] != "bad1" || got[0]["_record"] != "2" {
				t.Fatalf("got %v, want record 2", got)
			}
			wantMentions(t, got[0]["_reason"], "No such entity")
			if note := got[0]["NOTE"]; strings.HasPrefix(note, "=") || !strings.HasSuffix(note, "=1+1") {
				t.Errorf("the formula is written as %q, want it guarded", note)
			}
		})
		t.Run("in-doubt.csv", func(t *testing.T) {
			got := readCSV(t, h.output(row, "in-doubt.csv"))
			if len(got) != 1 || got[0]["ENTITY_ID"] != "lost" || got[0]["_record"] != "3" {
				t.Fatalf("got %v, want record 3", got)
			}
			wantMentions(t, got[0]["_reason"], "502")
		})
		t.Run("summary.json", func(t *testing.T) {
			wantMentions(t, compact(t, readFile(t, h.output(row, "summary.json"))),
				`"total":4`, `"succeeded":2`, `"failed":1`, `"in_doubt":1`, `"`+refusalCode+`"`,
				"Submitter.number", "RuntimeOverride", fmt.Sprintf("%x", sha256.Sum256([]byte(input))))
		})
		t.Run("commands", func(t *testing.T) {
			status, _, _ := h.run(t, "status", row.id.String(), "--json")
			wantMentions(t, compact(t, status), `"status":"Completed With Errors"`, `"in_doubt":1`, `"output":"`+h.output(row, "")+`"`)
			failures, _, _ := h.run(t, "failures", row.id.String())
			wantMentions(t, failures, refusalCode, "No such entity")
		})
	})
}

func compact(t *testing.T, text string) string {
	t.Helper()
	data, err := json.Marshal(json.RawMessage(text))
	must(t, err)
	return string(data)
}

func TestMaxExceptionsAllowedFailsTheTask(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, refuseBad)
		h := newHome(t, url, tg.property(), "Submitter.number=1", allowSameFile)
		ids := append([]string{"bad1", "good", "bad2", "bad3"}, sequence(96)...)
		comment := h.entities(t, "ids.csv", ids)
		h.serve(t)

		reached := h.await(t, h.insert(t, persistEntities, comment+"<RuntimeOverride>MaxExceptionsAllowed=3</RuntimeOverride>"), "Failed")
		wantMentions(t, reached.reason, "MaxExceptionsAllowed")
		reached.wantCounts(t, counts{total: 100, succeeded: 1, failed: 3, pending: 96})
		tg.wantOnce(t, reached.id, ids[:4]...)
		if got := readCSV(t, h.output(reached, "failed.csv")); len(got) != 3 {
			t.Errorf("failed.csv holds %v, want 3 records", got)
		}

		below := h.await(t, h.insert(t, persistEntities, comment+"<RuntimeOverride>MaxExceptionsAllowed=4</RuntimeOverride>"), "Completed With Errors")
		below.wantCounts(t, counts{total: 100, succeeded: 97, failed: 3})
	})
}
