package taskdef

import (
	"mdmbatch/copybook"
	"mdmbatch/record"
)

// A Copybook is what a reader or a writer says of a mainframe file.
type Copybook struct {
	// File is the copybook's, and lies beside the job file. Options has no Layout until that is read.
	File    string
	Options copybook.Options
}

func withCopybook(keys ...string) []string {
	return append(keys, "layout", "encoding", "recordFormat", "recordLength", "segments", "dependingOn", "rdwByteOrder", "rdwExcludesItself", "floats", "byteOrder")
}

// copybook returns nil for a reader or a writer of another type.
func (o object) copybook() *Copybook {
	if o.key != "copybook" {
		return nil
	}
	c := &Copybook{File: o.need("layout").constant("the name of a layout"), Options: copybook.Options{
		RecordFormat: o.get("recordFormat").text(), RecordLength: o.get("recordLength").number(1, record.MaxSize),
		DependingOn: o.get("dependingOn").text(), RDWByteOrder: o.get("rdwByteOrder").text(), RDWExcludesItself: o.get("rdwExcludesItself").flag(),
		Floats: o.get("floats").text(), ByteOrder: o.get("byteOrder").text(), AsText: valuesOf(o.get("asText").names()),
	}}
	for _, e := range o.get("segments").entries(record.Fold) {
		c.Options.Segments = append(c.Options.Segments, copybook.Segment{Group: e.key, Pattern: e.literal()})
	}
	return c
}
