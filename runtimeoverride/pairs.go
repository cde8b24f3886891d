package runtimeoverride

import (
	"strings"

	"mdmbatch/config"
)

// A Pair is one name=value of an override.
type Pair = config.Pair

// Parse reads name=value;name=value. Space around names and values is dropped. A value in double
// quotes is taken as it stands, with "" for a quote. Names are not checked: Resolve does that.
func Parse(text string) ([]Pair, error) { return config.ParsePairs(text) }

// Format writes pairs so that Parse gives them back, whatever the values hold. A name must hold
// neither = nor a semicolon.
func Format(pairs []Pair) string {
	items := make([]string, len(pairs))
	for i, p := range pairs {
		v := p.Value
		if strings.Contains(v, ";") || strings.HasPrefix(v, `"`) || v != strings.TrimSpace(v) {
			v = `"` + strings.ReplaceAll(v, `"`, `""`) + `"`
		}
		items[i] = p.Name + "=" + v
	}
	return strings.Join(items, ";")
}
