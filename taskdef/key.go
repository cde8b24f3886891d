package taskdef

import "strings"

// NoTitleLine is the key of a definition whose input has a whole request on each line.
const NoTitleLine = "NO_TITLE_LINE"

// ParseKey returns the fields that a definition's metadata_key lists. NoTitleLine, in any letter
// case, comes back as that constant.
func ParseKey(metadataKey string) []string {
	var key []string
	for field := range strings.SplitSeq(metadataKey, ",") {
		field = strings.TrimSpace(field)
		if strings.EqualFold(field, NoTitleLine) {
			field = NoTitleLine
		}
		if field != "" {
			key = append(key, field)
		}
	}
	return key
}
