package block

import "strings"

// Size returns the number of bytes that the entry's values take.
func (e *Entry) Size() int { return len(e.values) }

// Clone returns the entry with a copy of its values, so that it does not keep its block in memory.
func (e *Entry) Clone() Entry {
	clone := *e
	clone.values = strings.Clone(e.values)
	return clone
}
