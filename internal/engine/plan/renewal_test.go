package plan_test

import (
	"strings"
	"testing"

	"mdmbatch/internal/engine/tasktest"
	"mdmbatch/internal/testdb"
)

func TestARenewedLoginGoesOnlyToItsOwnHost(t *testing.T) {
	job := func(settings string) string {
		return "settings: {" + settings + "Submitter.user: ann, Submitter.password: '${file:secret}'}\n" +
			"steps: [{name: send, read: {csv: {}}, write: [{submit: {template: t.xml}}]}]"
	}
	for name, c := range map[string]struct{ file, content, refusal string }{
		"only the password changes": {"unrelated", "", ""},
		"another path of the host":  {"Batch.properties", "Submitter.url=http://127.0.0.1/other", ""},
		"another host":              {"Batch.properties", "Submitter.url=http://127.0.0.2/", "do not give it to http://127.0.0.1"},
		"another host in the job":   {"jobs/load.yaml", job("Submitter.url: 'http://127.0.0.2/', "), "do not give it to http://127.0.0.1"},
		"settings with a fault":     {"Batch.properties", "Submitter.url=http://127.0.0.2/\ncommitInterval=many", "do not show which host"},
	} {
		t.Run(name, func(t *testing.T) {
			home := tasktest.NewHome(t, testdb.SQLite(t))
			home.Write("secret", "old")
			home.Write("jobs/t.xml", "<r><<ID>></r>")
			home.Write("input/a.csv", "ID\n1\n")
			target := home.Start(home.Job("load", job("")), "<File>a.csv</File>").Plan.Steps[0].Submit.Target

			home.Write(c.file, c.content)
			home.Write("secret", "new")
			renewed, err := target.RereadLogin()
			if c.refusal == "" {
				if err != nil || renewed.Password != "new" {
					t.Errorf("got the password %q and the error %v, want the new password", renewed.Password, err)
				}
			} else if err == nil || !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("got the error %v, want one with %q", err, c.refusal)
			}
		})
	}
}
