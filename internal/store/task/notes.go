package task

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
)

// Notes are sentences about a task's result that report no failure, but that its owner should read.
// Anyone who may see the task sees them, so they quote no record and no value of a variable.
type Notes []string

// Value stores the notes as a JSON array.
func (n Notes) Value() (driver.Value, error) {
	text, err := json.Marshal(n)
	return string(text), err
}

// Scan reads what Value has stored, or NULL.
func (n *Notes) Scan(stored any) error {
	*n = nil
	var text sql.NullString
	if err := text.Scan(stored); err != nil || !text.Valid {
		return err
	}
	return json.Unmarshal([]byte(text.String), n)
}
