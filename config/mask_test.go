package config

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestMaskURL(t *testing.T) {
	for u, want := range map[string]string{
		"https://mdm:9443/ws?id=<<ID>>":             "https://mdm:9443/ws?id=<<ID>>",
		"postgres://me:p/w?#@x@db/batch":            "postgres://****@db/batch",
		"postgres://db/b?password=pw&sslmode=allow": "postgres://db/b?password=****&sslmode=allow",
		"postgres://db/b?password=p@w":              "postgres://****",
		"me:pw@db":                                  "****@db",
		"host=db password=p w":                      "host=db password=****",
	} {
		equal(t, MaskURL(u), want)
	}
}

func TestSecretsAreNeverShown(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "s", "hunter2")
	t.Setenv("API_TOKEN", "hunter2")
	for _, content := range []string{
		"Submitter.password=hunter2",
		`Submitter.password=hunter2\n`,
		`Submitter.password=hunter2\q`,
		"Submitter.pasword=hunter2",
		"Submitter.password=hunter2\nSubmitter.user=${Submitter.password}",
		"Submitter.user=${file:s}",
		"Submitter.number=${file:s}",
		"Submitter.header.X-Tenant=${API_TOKEN}",
		"Submitter.header.X-Api-Key=hunter2",
		"Submitter.header.X-Who=Bearer hunter2",
		"Submitter.url=https://me:hunter2@mdm/ws",
		"Submitter.url=https://me:hunter2%@mdm/ws",
		"database.url=mysql://db/x?password=hunter2",
		"datasource.dw.url=jdbc:db2://db:50000/MDM:user=me;password=hunter2;",
		"runtime.override.input.csv=Submitter.password=hunter2",
		"runtime.override.input.csv=Submitter.password=a;hunter2",
		`runtime.override.input.csv=Submitter.password="hunter2`,
	} {
		f, err := Load(write(t, dir, fileName, content))
		var shown []string
		if err != nil {
			shown = append(shown, err.Error())
		} else {
			shown = append(shown, f.Warnings...)
			for _, a := range slices.Concat(f.Assignments(), f.InputOverride("csv")) {
				shown = append(shown, a.Shown)
			}
		}
		if len(shown) == 0 || strings.Contains(fmt.Sprint(shown), "hunter2") {
			t.Errorf("%q shows %q", content, shown)
		}
	}
}
