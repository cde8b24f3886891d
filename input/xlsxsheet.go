package input

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"mdmbatch/problem"
	"mdmbatch/record"
)

// A sheet is one tab of a workbook.
type sheet struct {
	name   string
	hidden bool
	// part is its place in the archive, or empty for a tab with no cells, such as a chart.
	part string
}

// A sheetTop is what the first rows of a sheet tell.
type sheetTop struct {
	sheet sheet
	// rows start after margin empty columns, and the longest has width cells.
	rows          []sampleRow
	margin, width int
	title         titleLine
}

// chooseSheet returns the sheet that src names. Failing a name, it is the first visible one with
// anything in it, unless another has more of the wanted columns.
func (b *workbook) chooseSheet(src Source) (sheetTop, error) {
	if src.Sheet != "" {
		s, err := b.findSheet(src.Sheet)
		if err != nil {
			return sheetTop{}, err
		}
		return b.readTop(s, src)
	}
	var best sheetTop
	var rival string
	first := true
	for _, s := range b.sheets {
		if s.hidden || s.part == "" {
			continue
		}
		top, err := b.readTop(s, src)
		switch {
		case err != nil:
			return sheetTop{}, err
		case len(best.rows) == 0:
			best = top
		case top.title.wanted > best.title.wanted:
			best = top
			rival = ""
			first = false
		case top.title.wanted == best.title.wanted && !first:
			rival = s.name
		}
		if first && len(best.rows) > 0 && (len(src.Columns) > 0 || best.title.wanted == len(src.Wanted)) {
			break
		}
	}
	switch {
	case best.sheet.part == "":
		return best, problem.Errorf("%s has no visible sheet of cells. Set the reader's sheet to one of %s", b.name, b.sheetNames())
	case rival != "":
		return best, problem.Errorf("the sheets %q and %q of %s both have the columns that the task needs. Move the right one to the front, or set the reader's sheet", best.sheet.name, rival, b.name)
	}
	return best, nil
}

// findSheet tries names before numbers, since a sheet may be called 2025, or 2.
func (b *workbook) findSheet(name string) (sheet, error) {
	name = strings.TrimSpace(name)
	at := slices.IndexFunc(b.sheets, func(s sheet) bool { return strings.EqualFold(strings.TrimSpace(s.name), name) })
	if n, err := strconv.Atoi(name); at < 0 && err == nil {
		at = n - 1
	}
	switch {
	case at < 0 || at >= len(b.sheets):
		return sheet{}, problem.Errorf("%s has no sheet %q. Set sheet to the name or number of one of %s", b.name, name, b.sheetNames())
	case b.sheets[at].part == "":
		return sheet{}, problem.Errorf("the sheet %q of %s has no cells: it is a chart or the like. Set sheet to another of %s", name, b.name, b.sheetNames())
	}
	return b.sheets[at], nil
}

func (b *workbook) sheetNames() string {
	names := make([]string, len(b.sheets))
	for i, s := range b.sheets {
		names[i] = fmt.Sprintf("%d %q", i+1, s.name)
		if s.hidden {
			names[i] += " (hidden)"
		}
	}
	return strings.Join(names, ", ")
}

// readTop finds the title row as it would be found in the sheet saved as CSV.
func (b *workbook) readTop(s sheet, src Source) (sheetTop, error) {
	top := sheetTop{sheet: s}
	rows, err := b.openSheet(s, int64(src.Skip))
	if err != nil {
		return top, err
	}
	for size := 0; len(top.rows) < sampleRows && size < record.MaxSize; size += len(rows.text) {
		if err := rows.next(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return top, err
		}
		cells := rows.texts()[:rows.width]
		for i := range cells {
			cells[i] = strings.Trim(cells[i], " \t")
		}
		top.rows = append(top.rows, sampleRow{line: rows.no, text: strings.Join(cells, ","), cells: cells})
		top.width = max(top.width, rows.width)
	}
	if len(top.rows) == 0 {
		return top, nil
	}
	top.margin = marginOf(top.rows)
	top.width -= top.margin
	for i, row := range top.rows {
		top.rows[i].cells = row.cells[top.margin:]
		top.rows[i].fields = top.width
	}
	top.title = slices.MinFunc(guessTitles(top.rows, 0, src.Wanted), compareTitles)
	return top, nil
}

// marginOf counts the columns on the left that are empty in every row.
func marginOf(rows []sampleRow) int {
	margin := MaxColumns
	for _, row := range rows {
		margin = min(margin, max(0, slices.IndexFunc(row.cells, func(cell string) bool { return cell != "" })))
	}
	return margin
}
