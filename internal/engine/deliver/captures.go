package deliver

import (
	"mdmbatch/internal/store/block"
	"mdmbatch/record"
)

// capturesByBlock collects values that replies gave for records, until the next commit.
type capturesByBlock map[int64]*block.Captures

// of returns the values of a block, which it adds if it is new.
func (c capturesByBlock) of(blockNo int64) *block.Captures {
	if c[blockNo] == nil {
		c[blockNo] = &block.Captures{}
	}
	return c[blockNo]
}

// take returns the values as they are stored, and forgets them.
func (c capturesByBlock) take() map[int64][]byte {
	if len(c) == 0 {
		return nil
	}
	packed := map[int64][]byte{}
	for blockNo, captures := range c {
		packed[blockNo] = captures.Pack()
	}
	clear(c)
	return packed
}

// warn keeps the warning, if any, with which a record has succeeded.
func (j *journal) warn(rec *stagedRecord, warning string) {
	if warning == "" {
		return
	}
	j.warnings.of(rec.block).Add(rec.No, []record.Value{{Text: warning}})
	j.captures.of(rec.block) // Warnings are stored in the row of the block's captures, so there must be one.
}
