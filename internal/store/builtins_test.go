package store

import (
	"strings"
	"testing"
)

func TestPersistenceModeIsAddedOnlyToAnUneditedTemplate(t *testing.T) {
	migration, err := migrationFiles.ReadFile("migrations/00006_persistence_mode.sql")
	if err != nil {
		t.Fatal(err)
	}
	each(t, func(f *fixture) {
		template := func() string {
			def, err := f.Definition(t.Context(), "PersistEntities")
			f.must(err)
			return def.Template
		}
		current := template()
		released := strings.Replace(current, "<PersistenceMode><<PersistenceMode?>></PersistenceMode>", "", 1)
		edited := strings.Replace(released, ">100<", ">200<", 1)
		f.equal("the element is built in", current != released, true)
		for before, want := range map[string]string{released: current, edited: edited} {
			f.must(f.try(`UPDATE taskdefinition SET task_launch_action_data = $1 WHERE task_definition_id = 80`, before))
			f.must(f.try(string(migration)))
			f.equal("the template", template(), want)
		}
	})
}
