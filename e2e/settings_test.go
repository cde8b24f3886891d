package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestPersistEntitiesFromAQuery(t *testing.T) {
	const comment = `<SQLOverride>select distinct CURENTRECNO as ENTITY_ID from mpi_entlink_mdmorg</SQLOverride>
<VariableParameter>ENTITY_TYPE=mdmorg</VariableParameter>
<VariableParameter>INSTANCE_PK=100000000123</VariableParameter>
<RuntimeOverride>Submitter.number=4;randomizedWindowSize=20</RuntimeOverride>`

	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, nil)
		tg.setReply(tg.succeedAtPeak(4))
		h := newHome(t, url, tg.property(), "Submitter.number=71", "Submitter.user=batch", "Submitter.password=s3cret",
			"runtime.override.input.db=Submitter.number=72", "runtime.override.jobdef.80=Submitter.number=73")
		var ids []string
		for i := range int64(100) {
			ids = append(ids, strconv.FormatInt(1<<53+i, 10)) // a float would lose the odd ones
		}
		h.exec(t, "CREATE TABLE mpi_entlink_mdmorg (CURENTRECNO BIGINT)")
		for range 2 {
			h.exec(t, "INSERT INTO mpi_entlink_mdmorg VALUES ("+strings.Join(ids, "), (")+")")
		}
		h.serve(t)

		h.exec(t, "INSERT INTO task_request (task_name, description) VALUES ('PersistEntities', $1)", comment)
		var id taskID
		must(t, h.db.QueryRow("SELECT task_id FROM taskinstance").Scan(&id))
		h.await(t, id, "Completed").wantCounts(t, counts{total: 100, succeeded: 100})

		tg.wantOnce(t, id, ids...)
		if peak := tg.peak(id); peak != 4 {
			t.Errorf("%d requests in flight, want 4", peak)
		}
		requestIDs, keys := map[string]bool{}, map[string]bool{}
		for _, r := range tg.requests(id) {
			wantPersistEntity(t, r)
			requestIDs[r.fields["requestID"]], keys[r.Header.Get("Idempotency-Key")] = true, true
		}
		if len(requestIDs) != 100 || len(keys) != 100 {
			t.Errorf("%d request ids and %d idempotency keys, want 100 of each", len(requestIDs), len(keys))
		}

		explained := h.mustRun(t, "explain", id.String())
		wantMentions(t, explained, "mpi_entlink_mdmorg", "randomizedWindowSize")
		_, number, _ := strings.Cut(explained, "Submitter.number")
		winner, _, _ := strings.Cut(number, "\n")
		wantMentions(t, winner, "4", "RuntimeOverride")
		wantMentions(t, number, "73", "runtime.override.jobdef.80", "72", "runtime.override.input.db", "71", "Batch.properties")
		if strings.Contains(explained, "s3cret") {
			t.Errorf("explain shows the password:\n%s", explained)
		}
		tg.wantOnce(t, id, ids...) // explain sends nothing
	})
}

func wantPersistEntity(t *testing.T, r *request) {
	t.Helper()
	for element, want := range map[string]string{
		"requesterName": "cusadmin", "requesterLanguage": "100",
		"TCRMTxType": "persistEntity", "TCRMTxObject": "PersistEntityRequestBObj",
		"EntityType": "mdmorg", "InstancePK": "100000000123",
	} {
		if r.fields[element] != want {
			t.Fatalf("%s is not %s in:\n%s", element, want, r.body)
		}
	}
	for header, want := range map[string]string{
		"TargetApplication": "tcrm", "RequestType": "standard", "ResponseType": "standard",
		"Parser": "TCRMService", "Constructor": "TCRMService", "OperationType": "All",
	} {
		if got := r.Header.Get(header); got != want {
			t.Fatalf("header %s is %q, want %q", header, got, want)
		}
	}
	if user, password, _ := r.BasicAuth(); r.Method != http.MethodPut || user != "batch" || password != "s3cret" {
		t.Fatalf("got %s as %s:%s, want PUT as batch:s3cret", r.Method, user, password)
	}
}

func TestEachLayerWinsOverThoseBelow(t *testing.T) {
	const (
		plain = 500
		query = "<SQLOverride>SELECT id AS ENTITY_ID FROM source</SQLOverride>"
		file  = "<File>ids.csv</File>"
		ext   = "<ExtProperties>night</ExtProperties>"
	)
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, nil)
		tg.setReply(func(w http.ResponseWriter, r *request) {
			want, _ := strconv.Atoi(r.fields["InstancePK"])
			tg.succeedAtPeak(want)(w, r)
		})
		h := newHome(t, url, tg.property(), "Submitter.number=2",
			"runtime.override.input.csv=Submitter.number=6",
			"runtime.override.jobdef.PersistEntities=Submitter.number=4")
		h.write(t, "properties/night.properties", "Submitter.number=3\n")
		h.define(t, plain, "Plain", "ENTITY_ID",
			`<Tx type="<<ENTITY_TYPE>>"><EntityId><<ENTITY_ID>></EntityId><InstancePK><<INSTANCE_PK>></InstancePK></Tx>`)
		ids := sequence(30)
		h.entities(t, "ids.csv", ids)
		h.exec(t, "CREATE TABLE source (id INTEGER)")
		h.exec(t, "INSERT INTO source VALUES ("+strings.Join(ids, "), (")+")")
		h.serve(t)

		for _, c := range []struct {
			layer      string
			definition int
			comment    string
			want       int
		}{
			{"Batch.properties", plain, query, 2},
			{"extension file", plain, query + ext, 3},
			{"input type", plain, file + ext, 6},
			{"definition", persistEntities, file + ext, 4},
			{"task", persistEntities, file + ext + "<RuntimeOverride>Submitter.number=7</RuntimeOverride>", 7},
		} {
			t.Run(c.layer, func(t *testing.T) {
				t.Parallel()
				id := h.insert(t, c.definition, c.comment+fmt.Sprintf(
					"<VariableParameter>ENTITY_TYPE=t</VariableParameter><VariableParameter>INSTANCE_PK=%d</VariableParameter>", c.want))
				h.await(t, id, "Completed")
				tg.wantOnce(t, id, ids...)
				if peak := tg.peak(id); peak != c.want {
					t.Errorf("%d requests in flight, want %d", peak, c.want)
				}
			})
		}
	})
}

func TestRandomizedWindowShufflesWithinWindows(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, succeed)
		h := newHome(t, url, tg.property(), "Submitter.number=1", allowSameFile)
		ids := sequence(100)
		comment := h.entities(t, "ids.csv", ids)
		h.serve(t)
		for _, window := range []int{0, 20} {
			id := h.insert(t, persistEntities, comment+fmt.Sprintf("<RuntimeOverride>randomizedWindowSize=%d</RuntimeOverride>", window))
			h.await(t, id, "Completed")
			tg.wantOnce(t, id, ids...)
			moved := 0
			for place, r := range tg.requests(id) {
				was := slices.Index(ids, r.id)
				moved = max(moved, was-place, place-was)
			}
			if (moved > 0) != (window > 0) || moved > window {
				t.Errorf("with a window of %d, records moved by up to %d places", window, moved)
			}
		}
	})
}
