package task

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"

	"mdmbatch/problem"
)

// A Note is a sentence about a task's result that reports no failure, but that its owner should read.
// In JSON it is just its text.
type Note struct {
	Text string
	// Marks tell which parts of Text may quote a record.
	Marks problem.Marks
}

// NoteOf makes a note of a problem's text.
func NoteOf(text error) Note { return Note{text.Error(), problem.Of(text).Marks()} }

// MarshalText leaves out the marks.
func (n Note) MarshalText() ([]byte, error) { return []byte(n.Text), nil }

// UnmarshalText reads what MarshalText has written.
func (n *Note) UnmarshalText(text []byte) error {
	*n = Note{Text: string(text)}
	return nil
}

// A storedNote keeps its marks in JSON.
type storedNote struct {
	Text  string        `json:"text"`
	Marks problem.Marks `json:"marks"`
}

// Notes are those of one task.
type Notes []Note

// Value stores the notes as a JSON array.
func (n Notes) Value() (driver.Value, error) {
	stored := make([]storedNote, len(n))
	for i, note := range n {
		stored[i] = storedNote(note)
	}
	text, err := json.Marshal(stored)
	return string(text), err
}

// Scan reads what Value has stored, or NULL.
func (n *Notes) Scan(stored any) error {
	*n = nil
	var text sql.NullString
	if err := text.Scan(stored); err != nil || !text.Valid {
		return err
	}
	var notes []storedNote
	if err := json.Unmarshal([]byte(text.String), &notes); err != nil {
		return err
	}
	for _, note := range notes {
		*n = append(*n, Note(note))
	}
	return nil
}
