package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
)

func wantNotes(t *testing.T, document string, mentions ...string) {
	t.Helper()
	var got struct{ Notes []string }
	if err := json.Unmarshal([]byte(document), &got); err != nil || len(got.Notes) != len(mentions) {
		t.Fatalf("want %d notes, got %q (%v)", len(mentions), got.Notes, err)
	}
	for i, mention := range mentions {
		wantMentions(t, got.Notes[i], mention)
	}
}

func TestWarningsAndWhatHadNoEffectAreNamed(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, func(w http.ResponseWriter, r *request) {
			if r.id != "2" {
				refuseBad(w, r)
				return
			}
			fmt.Fprintf(w, replyForm, "WARNING", "<DWLError><ReasonCode>8</ReasonCode><ErrorMessage>Suspect found</ErrorMessage></DWLError>", "")
		})
		h := newHome(t, url, tg.property(), "Submitter.capture=NEW_ID=PartyId,AdressId", "commitInterval=2")
		h.write(t, "input/ids.csv", "ENTITY_ID,ENTITY_TYPE,PARTYID\n1,org,a\n2,org,b\nbad3,org,c\n")
		stdout, _, _ := h.run(t, "run", "PersistEntities", "--file", "ids.csv", "--var", "INSTANCE_PK=42", "--var", "REGOIN=north")
		notes := []string{"variable REGOIN", "1 of the records succeeded with a warning", "capture AdressId"}
		wantMentions(t, stdout, notes...)

		// What the first run has stored is shown again after the second.
		tg.setReply(succeed)
		h.mustRun(t, "restart", "1", "--failed", "--wait")
		row := h.task(t, 1)
		wantNotes(t, h.mustRun(t, "status", "1", "--json"), notes...)
		summary, err := os.ReadFile(h.output(row, "summary.json"))
		if err != nil {
			t.Fatal(err)
		}
		wantNotes(t, string(summary), notes...)
		var got []string
		for _, line := range readCSV(t, h.output(row, "succeeded.csv")) {
			got = append(got, line["PARTYID"]+"|"+line["NEW_ID"]+"|"+line["_warning"])
		}
		if want := []string{"a|P1|", "b||8: Suspect found", "c|Pbad3|"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestAJobKeepsWarningsWithoutCapturesAndNamesItsUnusedParam(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, func(w http.ResponseWriter, _ *request) { fmt.Fprintf(w, replyForm, "WARNING", "", "") })
		h := newHome(t, url, tg.property())
		h.write(t, "input/ids.csv", "ID\n1\n2\n")
		h.write(t, "jobs/add.xml", "<a><EntityId><<ID>></EntityId><b><<IN_TEMPLATE>></b></a>")
		h.write(t, "jobs/add.yaml", `
params: {IN_NAME: ids, IN_FILTER: "9", IN_TEMPLATE: x, SPARE: x} # <<SPARE>>
steps:
  - name: send
    read: {csv: {file: "<<IN_NAME>>.csv"}}
    process: [{filter: ID != params.IN_FILTER}]
    write: [{submit: {template: add.xml}}]
`)
		wantNotes(t, h.mustRun(t, "run", "add", "--json"), "param SPARE", "step send: 2 of the records succeeded with a warning")
		wantMentions(t, readCSV(t, h.output(h.task(t, 1), "send/succeeded.csv"))[1]["_warning"], "WARNING")
	})
}

func TestPersistenceModeIsSentOnlyWhenGiven(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, succeed)
		h := newHome(t, url, tg.property())
		for i, c := range []struct{ variable, want string }{
			{"PersistenceMode=2", "</InstancePK><PersistenceMode>2</PersistenceMode>\n"},
			{"INSTANCE_PK=42", "</InstancePK>\n      </PersistEntityRequestBObj>"},
		} {
			h.write(t, "input/ids.csv", fmt.Sprintf("ENTITY_ID,ENTITY_TYPE\n%d,org\n", i))
			wantNotes(t, h.mustRun(t, "run", "PersistEntities", "--file", "ids.csv", "--var", "INSTANCE_PK=42", "--var", c.variable, "--json"))
			id := taskID(i + 1)
			wantMentions(t, tg.requests(id)[0].body, c.want)
			if first := readCSV(t, h.output(h.task(t, id), "succeeded.csv"))[0]; len(first) != 3 {
				t.Errorf("succeeded.csv has further columns: %v", first)
			}
		}
	})
}

func TestSettingsThatCannotWorkAreRefusedBeforeSending(t *testing.T) {
	for _, c := range []struct {
		setting, mention string
		needsInput       bool
	}{
		{"Submitter.header.X-Id=cust-<<ENTITY_ID>>", "Submitter.header.X-Id holds a <<…>>", false},
		{"ParseAndExecConfiguration.Parser=<<P>>", "ParseAndExecConfiguration.Parser holds", false},
		{"job.requesterName=<< USER >>", "job.requesterName holds", false},
		{"Submitter.capture=object.uri", "can never match", false},
		{"Submitter.capture=m:PartyId", "can never match", false},
		{"Submitter.capture=PartyId,PARTYID=AddressId", "an earlier capture", false},
		{"Submitter.capture=_Record=PartyId", "a column that mdmbatch adds", false},
		{"Submitter.capture=entity-id", "NEW_ENTITY_ID=entity-id", true},
	} {
		t.Run(c.setting, func(t *testing.T) {
			tg := newTarget(t, succeed)
			h := newHome(t, "sqlite:"+t.TempDir()+"/batch.db", tg.property(), c.setting)
			h.write(t, "input/ids.csv", "ENTITY_ID,ENTITY_TYPE,INSTANCE_PK\n1,org,42\n")
			commands := []string{"explain PersistEntities --file ids.csv", "run PersistEntities --file ids.csv"}
			if !c.needsInput {
				commands = append(commands, "check")
			}
			for _, command := range commands {
				stdout, stderr, exitCode := h.run(t, strings.Fields(command)...)
				wantMentions(t, stdout+stderr, c.mention)
				if exitCode == 0 {
					t.Errorf("%s exits 0", command)
				}
			}
			tg.wantOnce(t, 1)
		})
	}
}
