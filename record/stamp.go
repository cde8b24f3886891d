package record

import (
	"fmt"
	"hash/crc32"
	"regexp"
	"strconv"
	"strings"
)

// A Stamp ends each _reason in a result file. Every such file is called failed.csv, so when one comes
// back the stamp tells whose it is.
type Stamp struct {
	Task int64
	// Step is empty for a classic task.
	Step string
	// Guessed, if not empty, is the Digest of cells that are only a guess at a broken line. While they
	// are unchanged, nobody has put them right.
	Guessed string
}

func (s Stamp) String() string {
	text := fmt.Sprintf(" [task %d", s.Task)
	if s.Step != "" {
		text += ", step " + s.Step
	}
	if s.Guessed != "" {
		text += ", guessed " + s.Guessed
	}
	return text + "]"
}

var stampForm = regexp.MustCompile(` \[task (\d+)(?:, step ([^,\]]+))?(?:, guessed (\w+))?\]\s*$`)

// ParseStamp returns the stamp of a _reason, or the zero Stamp.
func ParseStamp(reason string) Stamp {
	m := stampForm.FindStringSubmatch(reason[max(0, strings.LastIndex(reason, " [task ")):])
	if m == nil {
		return Stamp{}
	}
	task, _ := strconv.ParseInt(m[1], 10, 64)
	return Stamp{task, m[2], m[3]}
}

// Digest returns a short checksum of cells.
func Digest(cells []string) string {
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(strings.Join(cells, "\x00"))))
}
