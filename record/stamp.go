package record

import (
	"fmt"
	"hash/crc32"
	"regexp"
	"strconv"
	"strings"
)

// A Stamp ends each _reason in a result file. Every such file is called failed.csv, so when a row comes
// back the stamp tells whose it is.
type Stamp struct {
	// Input is a checksum of the step's name and of all the records that it has staged.
	Input string
	// Task and Record say which record the row is, and Pass in which pass it came by its outcome. All are 0
	// in a file of release 0.1.0, and Pass is 0 for a record that was never sent.
	Task, Record int64
	Pass         int
	// Resent counts how often an operator has had the record sent again while it was in doubt, which keeps its pass.
	Resent int
	// Guessed, if not empty, is the Digest of cells that are only a guess at a broken line. While they
	// are unchanged, nobody has put them right.
	Guessed string
}

// NamesRecord reports whether the stamp says which record of which task its row is.
func (s Stamp) NamesRecord() bool { return s.Task != 0 }

func (s Stamp) String() string {
	text := " [input " + s.Input
	if s.NamesRecord() {
		text += fmt.Sprintf(", task %d, record %d, pass %d", s.Task, s.Record, s.Pass)
	}
	if s.Resent > 0 {
		text += fmt.Sprintf(", resent %d", s.Resent)
	}
	if s.Guessed != "" {
		text += ", guessed " + s.Guessed
	}
	return text + "]"
}

var stampForm = regexp.MustCompile(`^ \[input (\w+)(?:, task (\d{1,18}), record (\d{1,18}), pass (\d{1,9}))?(?:, resent (\d{1,9}))?(?:, guessed (\w+))?\]\s*$`)

// ParseStamp returns the stamp of a _reason, or the zero Stamp.
func ParseStamp(reason string) Stamp {
	m := stampForm.FindStringSubmatch(reason[max(0, strings.LastIndex(reason, " [input ")):])
	if m == nil {
		return Stamp{}
	}
	// The form lets through only numbers that fit, and one that is missing gives 0.
	stamp := Stamp{Input: m[1], Guessed: m[6]}
	stamp.Task, _ = strconv.ParseInt(m[2], 10, 64)
	stamp.Record, _ = strconv.ParseInt(m[3], 10, 64)
	stamp.Pass, _ = strconv.Atoi(m[4])
	stamp.Resent, _ = strconv.Atoi(m[5])
	return stamp
}

// Digest returns a short checksum of cells.
func Digest(cells []string) string {
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(strings.Join(cells, "\x00"))))
}
