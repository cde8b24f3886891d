package record

import (
	"fmt"
	"hash/crc32"
	"regexp"
	"strings"
)

// A Stamp ends each _reason in a result file. Every such file is called failed.csv, so when one comes
// back the stamp tells whose it is.
type Stamp struct {
	// Input is a checksum of all the records that were staged. It is not the task's id, so that the
	// same input always gives the same files.
	Input string
	// Guessed, if not empty, is the Digest of cells that are only a guess at a broken line. While they
	// are unchanged, nobody has put them right.
	Guessed string
}

func (s Stamp) String() string {
	if s.Guessed != "" {
		return fmt.Sprintf(" [input %s, guessed %s]", s.Input, s.Guessed)
	}
	return fmt.Sprintf(" [input %s]", s.Input)
}

var stampForm = regexp.MustCompile(`^ \[input (\w+)(?:, guessed (\w+))?\]\s*$`)

// ParseStamp returns the stamp of a _reason, or the zero Stamp.
func ParseStamp(reason string) Stamp {
	m := stampForm.FindStringSubmatch(reason[max(0, strings.LastIndex(reason, " [input ")):])
	if m == nil {
		return Stamp{}
	}
	return Stamp{m[1], m[2]}
}

// Digest returns a short checksum of cells.
func Digest(cells []string) string {
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(strings.Join(cells, "\x00"))))
}
