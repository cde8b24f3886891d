package runtimeoverride

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mdmbatch/config"
)

// loadWith loads a Batch.properties, beside which lies the ExtProperties file ext.
func loadWith(t *testing.T, batch, extension string) *config.File {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "properties")
	if err := os.Mkdir(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{"Batch.properties": batch, "ext.properties": extension} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	file, err := config.Load(filepath.Join(folder, "Batch.properties"))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func jobSettings(t *testing.T, list string) (settings []JobSetting) {
	t.Helper()
	pairs, err := Parse(list)
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range pairs {
		settings = append(settings, JobSetting{Pair: p, Origin: "job.yaml:1"})
	}
	return settings
}

func TestNoLayerSendsALoginToAnotherHost(t *testing.T) {
	const mdm = `Submitter.user=ann
Submitter.password=hunter2
Submitter.header.X-Key=k
Submitter.tls.cert=c.pem
Submitter.tls.key=k.pem
ParseAndExecConfiguration.Ticket=t
ParseAndExecConfiguration.Parser=Mine
Submitter.url=https://mdm.example/ws
`
	for url, sameHost := range map[string]bool{
		"HTTPS://MDM.example:443/other?id=<<ID>>": true,
		"https://crm.example/ws":                  false,
		"http://mdm.example/ws":                   false,
		"http://mdm.example:443/ws":               false,
		"https://mdm.example:9443/ws":             false,
		"https://mdm.example@crm.example/ws":      false,
		"sandbox:":                                false,
	} {
		line := "Submitter.url=" + url
		file := loadWith(t, mdm+"runtime.override.input.csv="+line+"\nruntime.override.jobdef.7="+line+"\nruntime.override.jobdef.D="+line, line)
		job := jobSettings(t, line)
		for _, task := range []Task{{ExtProperties: "ext"}, {InputType: "csv"}, {Job: job}, {Step: job}, {DefinitionID: 7}, {DefinitionName: "D"}} {
			r := resolve(t, file, task)
			s := r.Submitter
			for _, value := range []string{s.User, s.Password, s.Headers["X-Key"], s.TLSCert, s.TLSKey, s.Context["Ticket"]} {
				if (value != "") != sameHost {
					t.Errorf("%s in %+v gets %+v", url, task, s)
				}
			}
			equal(t, s.Context["Parser"], "Mine")
			if !sameHost {
				equal(t, len(s.Withheld), 6)
				equal(t, r.value("Submitter.password").Value, "(withheld: it belongs to https://mdm.example)")
			}
		}
	}
}

func TestWhoOwnsALogin(t *testing.T) {
	const a, b = "Submitter.url=https://a/", "Submitter.url=https://b/"
	for name, c := range map[string]struct{ batch, job, step, login, withheld string }{
		"the next host":        {"Submitter.user=u\nSubmitter.password=p", a, "", "u:p", ""},
		"not the one after it": {"Submitter.user=u\nSubmitter.password=p", a, b, ":", "Submitter.password Submitter.user"},
		"the host in force":    {a + "\nSubmitter.user=u", "Submitter.password=p", "", "u:p", ""},
		"not a later host":     {a, "Submitter.user=u", b, ":", "Submitter.user"},
		"a user of its own":    {a + "\nSubmitter.user=u\nSubmitter.password=p", "Submitter.user=v;" + b, "", "v:", "Submitter.password"},
		"back at the first":    {a + "\nSubmitter.password=p", b + ";Submitter.password=q", a, ":p", ""},
		"not past the sandbox": {"Submitter.url=sandbox:\nSubmitter.password=p", a, "", ":", "Submitter.password"},
		"not past a blank URL": {a + "\nSubmitter.password=p", "Submitter.url=", b, ":", "Submitter.password"},
		"given by a reference": {a + "\nSubmitter.password=p", b + ";Submitter.password=${Submitter.password}", "", ":p", ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := resolve(t, loadWith(t, c.batch, ""), Task{Job: jobSettings(t, c.job), Step: jobSettings(t, c.step)}).Submitter
			equal(t, s.User+":"+s.Password, c.login)
			equal(t, strings.Join(s.Withheld, " "), c.withheld)
		})
	}
}

func TestAnAcceptedTaskIsHeldToLoweredLimits(t *testing.T) {
	file := loadWith(t, "Submitter.rate=10\nSubmitter.maxNumber=6", "")
	r := resolve(t, file, Task{RuntimeOverride: "Submitter.number=20", Set: "Submitter.rate=50", Accepted: true})
	equal(t, []float64{r.Submitter.Rate, float64(r.Submitter.Number)}, []float64{10, 6})
	equal(t, r.value(config.KeyRate).Value, "10")
	equal(t, r.Warnings, []string{
		"the task's Submitter.rate=50 is above the limit that Batch.properties:1 now sets, so it goes on with 10",
		"the task's Submitter.number=20 is above the limit that Batch.properties:2 now sets, so it goes on with 6",
	})
}
