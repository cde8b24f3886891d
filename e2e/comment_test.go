package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"mdmbatch/internal/testdb"
)

func TestCommentTags(t *testing.T) {
	const contacts, instance = 500, 501
	tag := func(name, text string) string { return "<" + name + ">" + text + "</" + name + ">\n" }
	criterion := func(text string) string { return tag("TaskParameter", text) }

	onBoth(t, func(t *testing.T, url string) {
		crm := testdb.SQLite(t)
		_, err := testdb.Open(t, crm).Exec("CREATE TABLE lead (id TEXT); INSERT INTO lead VALUES ('007')")
		must(t, err)
		tg := newTarget(t, succeed)
		h := newHome(t, url, tg.property(), "datasource.crm.url="+crm, "datasource.crm.search=true", "input.duplicate=allow",
			"search.clause.CONTACT.FIRST_TWO=CONTACT.CONT_ID <= 2",
			"search.join.CONTACT.HOME=JOIN HOME ON HOME.CONT_ID = CONTACT.CONT_ID")
		h.write(t, "properties/night.properties", "Submitter.header.X-Shift=night\n")
		h.exec(t, "CREATE TABLE CONTACT (CONT_ID INTEGER, NAME TEXT, LANG INTEGER, VIP TEXT)")
		h.exec(t, "INSERT INTO CONTACT VALUES (1, 'Ng', 100, 'Y'), (2, 'O''Hara', 100, 'N'), (3, 'Roy', 200, NULL), (4, 'Ng', 300, 'Y')")
		h.exec(t, "CREATE TABLE HOME (CONT_ID INTEGER, COUNTRY INTEGER)")
		h.exec(t, "INSERT INTO HOME VALUES (1, 31), (3, 185), (3, 185)")
		h.define(t, contacts, "Contacts", "CONTACT.CONT_ID", "<Tx><EntityId><<CONT_ID>></EntityId></Tx>")
		h.define(t, instance, "Instance", "ENTITY_ID", `<Tx><EntityId><<ENTITY_ID>></EntityId>
			<Note><<ENTITY_TYPE>> <<INSTANCE_PK>> <<MDMInstance>> <<BatchProperties>></Note></Tx>`)
		file := h.entities(t, "a.csv", []string{"a1", "a2"})
		h.entities(t, "b.jsonl", []string{"b1"})
		h.write(t, "input/none.csv", "ENTITY_ID\n")
		h.write(t, "input/lines.txt", "<Tx><EntityId>l1</EntityId></Tx>\n<Tx><EntityId>l,2</EntityId></Tx>\n")
		h.serve(t)

		for _, c := range []struct {
			name       string
			definition int
			comment    string
			// ids is what is sent, separated by spaces.
			ids string
			// fields and headers are in every request.
			fields, headers map[string]string
			// result matches succeeded.csv, under the chain's folder.
			result string
		}{
			{name: "File in free text", definition: persistEntities, comment: "Nightly load, 1 < 2.\n" + file + " Thanks.", ids: "a1 a2"},
			{name: "CDATA wrapper", definition: persistEntities, comment: "<![CDATA[" + file + "]]>", ids: "a1 a2"},
			{name: "File by absolute path", definition: persistEntities, comment: tag("File", h.path("input/a.csv")) + entityVariables, ids: "a1 a2"},
			{name: "File with no record", definition: persistEntities, comment: tag("File", "none.csv") + entityVariables},
			{name: "File of whole requests", definition: pureBatch, comment: tag("File", "lines.txt"), ids: "l1 l,2"},
			{name: "File wins", definition: persistEntities, ids: "a1 a2",
				comment: file + tag("InputURL", "none.csv") + tag("SQLOverride", "SELECT CONT_ID AS ENTITY_ID FROM CONTACT")},
			{name: "InputURL path", definition: persistEntities, comment: tag("InputURL", "a.csv") + entityVariables, ids: "a1 a2"},
			{name: "InputURL file", definition: persistEntities, comment: tag("InputURL", "file://"+h.path("input/a.csv")) + entityVariables, ids: "a1 a2"},
			{name: "InputURL datasource", definition: persistEntities, ids: "007",
				comment: tag("InputURL", "datasource:crm") + tag("SQLOverride", "SELECT id AS ENTITY_ID FROM lead") + entityVariables},
			{name: "InputType", definition: persistEntities, comment: tag("File", "b.jsonl") + tag("InputType", "csv") + entityVariables, ids: "b1"},
			{name: "OutputURL folder", definition: persistEntities, comment: file + tag("OutputURL", "out"), ids: "a1 a2", result: "out/succeeded.csv"},
			{name: "OutputURL file", definition: persistEntities, comment: file + tag("OutputURL", "may.csv"), ids: "a1 a2", result: "may*succeeded.csv"},
			{name: "SQLOverride with raw signs", definition: contacts, ids: "2 3",
				comment: tag("SQLOverride", "SELECT CONT_ID FROM CONTACT\nWHERE CONT_ID >= 2 AND CONT_ID < 4 AND NAME <> 'A&B?'")},
			{name: "SQLOverride with a parameter", definition: contacts, ids: "2",
				comment: tag("SQLOverride", "SELECT CONT_ID FROM CONTACT WHERE NAME = <<WHO>>") + criterion("WHO=O'Hara")},
			{name: "TaskParameters all hold", definition: contacts, comment: criterion("CONTACT.LANG=100") + criterion("CONTACT.NAME=Ng"), ids: "1"},
			{name: "TaskParameter repeated", definition: contacts, comment: criterion("CONTACT.LANG=200") + criterion("CONTACT.LANG=300"), ids: "3 4"},
			{name: "TaskParameter NOT", definition: contacts, comment: criterion("CONTACT.VIP_NOT=Y"), ids: "2 3"},
			{name: "TaskParameter flag", definition: contacts, comment: criterion("CONTACT.FIRST_TWO"), ids: "1 2"},
			{name: "TaskParameter on a joined table", definition: contacts, comment: criterion("HOME.COUNTRY=185"), ids: "3"},
			{name: "TaskParameter stays a value", definition: contacts, comment: criterion("CONTACT.NAME=x' OR 'a'='a")},
			{name: "SQLSuffix", definition: contacts, comment: criterion("CONTACT.NAME=Ng") + tag("SQLSuffix", "AND CONTACT.CONT_ID > 1"), ids: "4"},
			{name: "SQLPrefix", definition: contacts, ids: "11 14",
				comment: tag("SQLPrefix", "SELECT CONT_ID + 10 AS CONT_ID FROM (") + criterion("CONTACT.NAME=Ng") + tag("SQLSuffix", ") found")},
			{name: "VariableParameter", definition: persistEntities, ids: "a1 a2", fields: map[string]string{"EntityType": "a=b & c", "InstancePK": "007"},
				comment: tag("File", "a.csv") + tag("VariableParameter", "entity_type=a=b & c") + tag("VariableParameter", "INSTANCE_PK=007")},
			{name: "ExtProperties", definition: persistEntities, comment: file + tag("ExtProperties", "night.properties"),
				ids: "a1 a2", headers: map[string]string{"X-Shift": "night"}},
			{name: "BatchProperties and MDMInstance", definition: instance, comment: file + tag("BatchProperties", "fast") + tag("MDMInstance", "east"),
				ids: "a1 a2", fields: map[string]string{"Note": "mdmorg 42 east fast"},
				headers: map[string]string{"BatchProperties": "fast", "MDMInstance": "east", "X-Shift": ""}},
		} {
			t.Run(c.name, func(t *testing.T) {
				t.Parallel()
				ids := strings.Fields(c.ids)
				row := h.await(t, h.insert(t, c.definition, c.comment), "Completed")
				row.wantCounts(t, counts{total: len(ids), succeeded: len(ids)})
				tg.wantOnce(t, row.id, ids...)
				for _, r := range tg.requests(row.id) {
					for name, want := range c.fields {
						if got := r.fields[name]; got != want {
							t.Errorf("element %s is %q, want %q", name, got, want)
						}
					}
					for name, want := range c.headers {
						if got := r.Header.Get(name); got != want {
							t.Errorf("header %s is %q, want %q", name, got, want)
						}
					}
				}
				if c.result != "" {
					found, _ := filepath.Glob(h.path("logs", row.processID, c.result))
					if len(found) != 1 || len(readCSV(t, found[0])) != len(ids) {
						t.Errorf("want one %s of %d records, found %q", c.result, len(ids), found)
					}
				}
			})
		}
	})
}
