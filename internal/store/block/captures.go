package block

import "mdmbatch/record"

// Captures collects the values that replies gave for records of one block. They are stored as a
// block themselves, with each record's number in the place of its line.
type Captures struct{ builder Builder }

// Add notes the values for a record.
func (c *Captures) Add(no int64, values []record.Value) {
	c.builder.Add(Ready, &record.Record{Line: no, Values: values})
}

// Pack returns the captures as they are stored.
func (c *Captures) Pack() []byte { return c.builder.Pack() }

// UnpackCaptures returns stored captures by record number.
func UnpackCaptures(stored [][]byte) (map[int64]Entry, error) {
	byNo := map[int64]Entry{}
	for _, data := range stored {
		entries, err := unpack(data, 1, 0)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			byNo[e.Line] = e
		}
	}
	return byNo, nil
}
