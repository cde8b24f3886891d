package plan

import "testing"

func TestATargetIsTheSameUnderAnotherSpelling(t *testing.T) {
	place := func(url string) string { return loopback.ReplaceAllString(endpoint(url), "//localhost$2") }
	for _, c := range []struct {
		one, other string
		same       bool
	}{
		{"http://MDM:80/a/?token=1", "https://ada:secret@mdm/a", true},
		{"http://127.0.0.1:9080/a", "http://localhost:9080/a", true},
		{"http://[::1]/a", "http://localhost/a", true},
		{"http://127.0.0.10/a", "http://localhost/a", false},
		{"http://mdm/a", "http://mdm/b", false},
		{"http://mdm:9080/a", "http://mdm/a", false},
		{"queue:one", "queue:two", false},
	} {
		if same := place(c.one) == place(c.other); same != c.same {
			t.Errorf("%s and %s: same is %v", c.one, c.other, same)
		}
	}
}
