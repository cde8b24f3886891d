package input

import (
	"bytes"
	"io"
	"regexp"
	"strconv"

	"mdmbatch/record"
)

// sheetRows steps through the rows of a sheet that are not empty.
type sheetRows struct {
	x *xmlScanner
	// skip is the last row to pass over.
	skip int64
	// last is the last row so far that is not empty.
	last int64

	// The current row, valid until the next. spans has the place in text of each cell from column A,
	// and width counts them up to the last that is not blank.
	no    int64
	text  []byte
	spans []span
	width int
	// fractions holds the columns whose cells store a number with a decimal point.
	fractions []int
	// fault is that of the first cell with no sound value, in the column faultAt.
	fault   *cellFault
	faultAt int
	// sums is set if a cell adds up its own column.
	sums bool

	kind, value, formula []byte
}

func (b *workbook) openSheet(s sheet, skip int64) (*sheetRows, error) {
	x, err := b.scan(s.part, maxUnpacked)
	return &sheetRows{x: x, skip: skip}, err
}

// rowDepth is how many elements lie around a row: worksheet and sheetData.
const rowDepth = 2

// next returns io.EOF only when the whole part has been read, since its checksum comes last.
func (r *sheetRows) next() error {
	x := r.x
	for x.next() {
		if x.depth != rowDepth || !x.opens("row") {
			continue
		}
		no := r.no + 1
		for name, value, rest := cutAttr(x.attrs); len(name) > 0; name, value, rest = cutAttr(rest) {
			if string(name) == "r" {
				no = int64(parseIndex(value))
				break
			}
		}
		if no <= r.no {
			x.damaged("has rows out of order")
		}
		r.no = no
		r.text = r.text[:0]
		r.spans = r.spans[:0]
		r.fractions = r.fractions[:0]
		r.width = 0
		r.fault = nil
		r.sums = false
		column := -1
		for x.within(rowDepth) {
			if x.opens("c") {
				column = r.readCell(column + 1)
			}
		}
		if x.err == nil && r.width > 0 && r.no > r.skip {
			r.last = r.no
			return nil
		}
	}
	if x.err != nil {
		return x.err
	}
	return io.EOF
}

// readCell reads the cell just opened, which is in column unless it names another, and returns its column.
func (r *sheetRows) readCell(column int) int {
	x := r.x
	format := cellFormat{}
	style := 0
	r.kind = r.kind[:0]
	r.value = r.value[:0]
	r.formula = r.formula[:0]
	for name, value, rest := cutAttr(x.attrs); len(name) > 0; name, value, rest = cutAttr(rest) {
		switch string(name) {
		case "r":
			column = parseColumn(value)
		case "s":
			style = parseIndex(value)
		case "t":
			r.kind = append(r.kind, value...)
		}
	}
	if style >= 0 && style < len(x.book.formats) {
		format = x.book.formats[style]
	}
	if column < 0 || column >= MaxColumns {
		x.damaged("has a cell outside the columns A to XFD")
		return 0
	}
	start := len(r.text)
	stored := false
	inline := false
	calculated := false
	for depth := x.depth; x.within(depth); {
		switch {
		case x.opens("v"):
			r.value = x.appendContent(r.value)
			stored = true
		case x.opens("f"):
			r.formula = x.appendContent(r.formula)
			calculated = true
		case x.opens("is"):
			r.text = x.appendRich(r.text)
			inline = true
		}
	}
	r.sums = r.sums || calculated && sumsColumn(r.formula, column)

	// Programs that cannot calculate store no result, or an empty one, or 0.
	isText := string(r.kind) == "str"
	var fault *cellFault
	switch {
	case inline:
	case calculated && (!stored || len(r.value) == 0 && !isText || x.book.uncalculated && string(r.value) == "0"):
		r.text = append(append(r.text, '='), r.formula...)
		fault = faultFormula
	case len(r.value) > 0:
		fault = r.appendValue(format)
		isNumber := len(r.kind) == 0 || string(r.kind) == "n"
		if isNumber && !format.timed() && bytes.IndexByte(r.text[start:], '.') >= 0 {
			r.fractions = append(r.fractions, column)
		}
	}
	if fault != nil && r.fault == nil {
		r.fault = fault
		r.faultAt = column
	}
	r.place(column, start)
	return column
}

func (r *sheetRows) appendValue(format cellFormat) (fault *cellFault) {
	book := r.x.book
	value := bytes.TrimSpace(r.value)
	switch string(r.kind) {
	case "", "n":
		r.text, fault = appendNumber(r.text, value, format, book.from1904)
	case "s":
		var err error
		if r.text, err = book.appendShared(r.text, parseIndex(value)); err != nil {
			r.x.fail(err)
		}
	case "str", "inlineStr":
		r.text = append(r.text, unescapeCell(r.value)...)
	case "d":
		r.text, fault = appendISODate(r.text, string(value), format)
	case "b":
		set, err := strconv.ParseBool(string(value))
		if err != nil {
			r.text = append(r.text, value...)
			return faultType
		}
		r.text = strconv.AppendBool(r.text, set)
	case "e":
		r.text = append(r.text, value...)
		fault = faultError
	default:
		r.text = append(r.text, value...)
		fault = faultType
	}
	return fault
}

// place makes the text from start the value of a column.
func (r *sheetRows) place(column, start int) {
	if len(r.text) == start {
		return
	}
	for len(r.spans) <= column {
		r.spans = append(r.spans, span{})
	}
	if len(r.text) > record.MaxSize {
		r.x.tooLong()
	} else if r.spans[column].end > 0 {
		r.x.damaged("has the cell " + r.ref(column) + " twice")
	}
	r.spans[column] = (span{int32(start), int32(len(r.text))})
	if !blank(r.text[start:]) {
		r.width = max(r.width, column+1)
	}
}

func (r *sheetRows) texts() []string {
	text := string(r.text)
	cells := make([]string, len(r.spans))
	for i, s := range r.spans {
		cells[i] = text[s.start:s.end]
	}
	return cells
}

// ref names a cell of the current row, such as B7.
func (r *sheetRows) ref(column int) string {
	name := strconv.FormatInt(r.no, 10)
	for ; column >= 0; column = column/26 - 1 {
		name = string(rune('A'+column%26)) + name
	}
	return name
}

// parseColumn returns the column of a name such as B7, from 0, or -1.
func parseColumn(ref []byte) int {
	n := 0
	// Setting the bit 0x20 makes a letter lower case.
	for i := 0; i < len(ref) && n <= MaxColumns && ref[i]|0x20-'a' < 26; i++ {
		n = n*26 + int(ref[i]|0x20-'a') + 1
	}
	return n - 1
}

// parseIndex returns -1 for anything but a number.
func parseIndex(digits []byte) int {
	n, err := strconv.Atoi(string(digits))
	if err != nil {
		return -1
	}
	return n
}

// sumFormula matches what AutoSum writes, and the total row of a table.
var sumFormula = regexp.MustCompile(`^(?:SUM\(|SUBTOTAL\(\d+,)\$?([A-Z]+)\$?\d+:\$?([A-Z]+)\$?\d+\)$|^SUBTOTAL\(10\d,\w*\[[^\[\]]+\]\)$`)

func sumsColumn(formula []byte, column int) bool {
	if !bytes.HasPrefix(formula, []byte("SU")) {
		return false
	}
	m := sumFormula.FindSubmatch(formula)
	return m != nil && (m[1] == nil || parseColumn(m[1]) == column && parseColumn(m[2]) == column)
}
