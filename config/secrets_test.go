package config

import (
	"slices"
	"testing"
)

func TestSecretsOfTheTargetURL(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "url", "https://mdm/hook/opensesame")
	t.Setenv("HOOK", "opensesame")
	for url, want := range map[string]struct{ shown, secret string }{
		"https://mdm/${HOOK}/<<ID>>":          {"https://mdm/****/<<ID>>", "opensesame"},
		"https://mdm/ws?q=${HOOK}&v=2":        {"https://mdm/ws?q=****&v=2", "opensesame"},
		"${base}/ws":                          {"https://mdm/****/ws", "opensesame"},
		"${file:url}":                         {"****", "/hook/opensesame"},
		"https://mdm/ws?token=opensesame":     {"https://mdm/ws?token=****", "opensesame"},
		"https://mdm/hooks/T0a1B2c3D4/ws":     {"https://mdm/hooks/****/ws", "T0a1B2c3D4"},
		"https://me:open%20sesame@mdm/ws":     {"https://****@mdm/ws", "open sesame"},
		"https://mdm/v1/customers?key=<<ID>>": {"https://mdm/v1/customers?key=****", ""},
	} {
		f, err := Load(write(t, dir, fileName, "base=https://mdm/${HOOK}\nSubmitter.url="+url))
		if err != nil {
			t.Fatal(err)
		}
		equal(t, f.Assignments()[0].Shown, want.shown)
		secrets := f.Settings.Submitter.Secrets()
		if want.secret == "" && len(secrets) > 0 || want.secret != "" && !slices.Contains(secrets, want.secret) {
			t.Errorf("%s has the secrets %q", url, secrets)
		}
	}
}
