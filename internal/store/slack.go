package store

import (
	"bytes"
	"context"
	"encoding/binary"
)

// SQLite leaves copies of rows in the unused part of a page when it moves them, and no setting
// prevents that. This file clears those parts. See "B-tree Pages" in sqlite.org/fileformat.html.

// The first byte of a table's page.
const (
	interiorPage = 5
	leafPage     = 13
)

// mostPagesTold is the size up to which that byte tells a table's page. Overflow and free-list pages
// start with the number of another page, whose highest byte is below interiorPage until then.
const mostPagesTold = interiorPage << 24

type page struct {
	No   int64  `db:"pgno"`
	Data []byte `db:"data"`
}

// clearSlack overwrites the unused parts of the tables' pages. It takes the write lock only for the
// stretches of the file where there is something to overwrite.
func (s *Store) clearSlack(ctx context.Context) error {
	var pages int64
	// With auto_vacuum, which mdmbatch never sets, there are further kinds of page.
	err := s.read(ctx).get(&pages, `SELECT iif(auto_vacuum = 0, page_count, 0) FROM pragma_page_count, pragma_auto_vacuum`)
	// The first page starts with the file's header, and holds no records.
	for first := int64(2); err == nil && first <= pages; first += pagesAtOnce {
		var cleared []page
		cleared, err = s.read(ctx).clearedPages(first)
		if len(cleared) > 0 {
			err = s.write(ctx, func(t *tx) error { return t.clearPages(first) })
		}
	}
	return err
}

// clearPages reads the pages again, since they may have changed before the lock was taken.
func (t *tx) clearPages(first int64) error {
	cleared, err := t.clearedPages(first)
	if err != nil {
		return err
	}
	for _, p := range cleared {
		if err := t.exec(`UPDATE sqlite_dbpage SET data = $2 WHERE pgno = $1`, p.No, p.Data); err != nil {
			return err
		}
	}
	return nil
}

// clearedPages returns the pages of a stretch that clearing changes, as they are to be.
func (t *tx) clearedPages(first int64) (changed []page, err error) {
	pages, err := list[page](t, `WITH RECURSIVE stretch(no) AS (SELECT $1 UNION ALL SELECT no + 1 FROM stretch WHERE no < $2)
		SELECT pgno, data FROM stretch CROSS JOIN sqlite_dbpage ON pgno = no
		WHERE substr(data, 1, 1) IN ($3, $4) AND (SELECT page_count FROM pragma_page_count) < $5`,
		first, first+pagesAtOnce-1, []byte{interiorPage}, []byte{leafPage}, mostPagesTold)
	for _, p := range pages {
		cleared := bytes.Clone(p.Data)
		if clearUnused(cleared) && !bytes.Equal(cleared, p.Data) {
			changed = append(changed, page{No: p.No, Data: cleared})
		}
	}
	return changed, err
}

// clearUnused zeroes the gap between a page's index of cells and its cells, and its free blocks. It
// reports false if the page does not add up, as a free one with old contents may not.
func clearUnused(data []byte) bool {
	number := func(at int) int { return int(binary.BigEndian.Uint16(data[at:])) }
	headerSize := 8
	if data[0] == interiorPage {
		headerSize = 12
	}
	gapStart, cellsStart := headerSize+2*number(3), number(5)
	if gapStart > cellsStart || cellsStart > len(data) {
		return false
	}
	clear(data[gapStart:cellsStart])

	// A free block starts with the place of the next one and its own size. They come in order.
	const blockHeader = 4
	for at, done := number(1), cellsStart; at != 0; at = number(at) {
		if at < done || at+blockHeader > len(data) {
			return false
		}
		done = at + number(at+2)
		if done < at+blockHeader || done > len(data) {
			return false
		}
		clear(data[at+blockHeader : done])
	}
	return true
}
