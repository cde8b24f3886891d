package config

import (
	"fmt"
	"strings"
)

// unknown says that key is no setting, and names the nearest one.
func unknown(key string) string {
	hint := "docs/settings.md lists them"
	if near := nearest(key); near != "" {
		hint = "did you mean " + near + "?"
	}
	return fmt.Sprintf("%s is not a setting: %s", clip(MaskURL(key)), hint)
}

func nearest(key string) (best string) {
	const longest = 100
	if len(key) > longest {
		return ""
	}
	parts := strings.Split(key, ".")
	least := len(key)/3 + 2
	for _, s := range declared() {
		candidate := s.key
		if prefix, suffix, ok := family(s.key); ok {
			// The user's own name stands in for <NAME>, so that it does not count as a difference.
			if from, end := strings.Count(prefix, "."), len(parts)-strings.Count(suffix, "."); from < end {
				candidate = prefix + strings.Join(parts[from:end], ".") + suffix
			}
		}
		if d := distance(strings.ToLower(key), strings.ToLower(candidate)); d < least {
			best, least = s.key, d
		}
	}
	return best
}

// distance is Levenshtein's.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
