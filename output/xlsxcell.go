package output

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"mdmbatch/record"
)

// The digits that Excel keeps of a number, and the decimals that it can show.
const (
	excelDigits   = 15
	excelDecimals = 30
)

// appendCell ends a <c> element. A value that Excel's own type would change is written as text.
func (b *workbook) appendCell(buf []byte, c *tableColumn, text string, role cellRole) []byte {
	s := style{role: role}
	value := ""
	kind := ""
	switch {
	case c.number:
		n, ok := parseNumber(text)
		s.scale = len(n.fraction)
		if b.report {
			s.scale = c.scale
			s.grouped = c.grouped()
		}
		if ok && len(strings.TrimLeft(n.whole+n.fraction[:n.scale()], "0")) <= excelDigits && s.scale <= excelDecimals {
			value = n.spell(0, false)
			s.format = "0"
		}
	case c.Field.Kind == record.Boolean && text == "true":
		value = "1"
		kind = ` t="b"`
	case c.Field.Kind == record.Boolean && text == "false":
		value = "0"
		kind = ` t="b"`
	case c.Field.Kind == record.Date:
		value = serial(time.DateOnly, text)
		s.format = "yyyy\\-mm\\-dd"
	case c.Field.Kind == record.Timestamp:
		value = serial("2006-01-02T15:04:05", text)
		s.format = "yyyy\\-mm\\-dd\\ hh:mm:ss"
		if strings.Contains(text, ".") {
			s.scale = 3
		}
	}
	if value == "" {
		return b.appendText(buf, text, style{role: role, right: c.number, wrapped: b.report && c.width > txtColumn})
	}
	buf = append(b.styles.appendID(buf, s), kind...)
	buf = append(buf, "><v>"...)
	buf = append(buf, value...)
	return append(buf, "</v></c>"...)
}

// serial returns Excel's number for a time, or nothing for one with a zone, with less than whole
// milliseconds, or from before March 1900, where Excel's calendar is wrong.
func serial(layout, text string) string {
	const (
		unixEpoch = 25569      // Excel's number for 1 January 1970
		march1900 = 61         // and for 1 March 1900
		day       = 86_400_000 // milliseconds
	)
	t, err := time.Parse(layout, text)
	days := float64(t.UnixMilli()+unixEpoch*day) / day
	if err != nil || t.Nanosecond()%1e6 != 0 || days < march1900 {
		return ""
	}
	return strconv.FormatFloat(days, 'f', -1, 64)
}

// appendText ends a <c> element with a string, which Excel never reads as a formula.
func (b *workbook) appendText(buf []byte, text string, s style) []byte {
	s.quoted = record.GuardCell(text) != text
	buf = append(b.styles.appendID(buf, s), ` t="inlineStr"><is><t`...)
	if strings.TrimSpace(text) != text || strings.Contains(text, "\n") {
		buf = append(buf, ` xml:space="preserve"`...)
	}
	return append(appendXML(append(buf, '>'), text), "</t></is></c>"...)
}

func appendXML(buf []byte, text string) []byte {
	for i := range len(text) {
		switch c := text[i]; {
		case c == '<' || c == '>' || c == '&' || c == '"' || c == '\r':
			buf = append(buf, "&#"...)
			buf = strconv.AppendInt(buf, int64(c), 10)
			buf = append(buf, ';')
		case c == '_' && looksEscaped(text[i:]):
			buf = append(buf, "_x005F_"...) // or Excel reads _x0041_ as A
		default:
			buf = append(buf, c)
		}
	}
	return buf
}

// looksEscaped reports whether text starts with one of Excel's own escapes, such as _x0041_.
func looksEscaped(text string) bool {
	const size = len("_x0041_")
	return len(text) >= size && text[1] == 'x' && text[size-1] == '_' && strings.Trim(text[2:size-1], "0123456789abcdefABCDEF") == ""
}

// A cellRole is also the position of its font in the style sheet.
type cellRole int

const (
	plainCell cellRole = iota
	totalCell
	headingCell
	titleCell
	captionCell
)

type style struct {
	role cellRole
	// format is a number format without its separators and its scale of decimals.
	format         string
	scale          int
	grouped        bool
	right, wrapped bool
	// quoted keeps text from turning into a formula when someone edits the cell.
	quoted bool
}

// styles lists those in use, of which there are few, after the default.
type styles []style

func (list *styles) appendID(buf []byte, s style) []byte {
	if s == (style{}) {
		return buf
	}
	i := slices.Index(*list, s)
	if i < 0 {
		i = len(*list)
		*list = append(*list, s)
	}
	return append(strconv.AppendInt(append(buf, ` s="`...), int64(i+1), 10), '"')
}

func (list *styles) xml() string {
	const firstOwnFormat = 164
	var formats, cells []byte
	count := 0
	for _, s := range *list {
		id := 0
		if s.format != "" {
			if s.grouped {
				s.format = "#,##0"
			}
			if s.scale > 0 {
				s.format += "." + strings.Repeat("0", s.scale)
			}
			id = firstOwnFormat + count
			count++
			formats = fmt.Appendf(formats, `<numFmt numFmtId="%d" formatCode="%s"/>`, id, s.format)
		}
		fill := 0
		border := 0
		align := "general"
		if s.role == headingCell {
			fill = 2
		}
		if s.role == totalCell {
			border = 1
		}
		if s.right {
			align = "right"
		} else if strings.HasPrefix(s.format, "yyyy") {
			align = "left"
		}
		cells = fmt.Appendf(cells, `<xf numFmtId="%d" fontId="%d" fillId="%d" borderId="%d" xfId="0" quotePrefix="%d" applyNumberFormat="1" applyFont="1" `+
			`applyFill="1" applyBorder="1" applyAlignment="1"><alignment horizontal="%s" vertical="top" wrapText="%d"/></xf>`,
			id, s.role, fill, border, bit(s.quoted), align, bit(s.wrapped))
	}
	if count > 0 {
		formats = fmt.Appendf(nil, `<numFmts count="%d">%s</numFmts>`, count, formats)
	}
	font := func(bold string, size int, color string) string {
		return fmt.Sprintf(`<font>%s<sz val="%d"/><color rgb="FF%s"/><name val="Calibri"/><family val="2"/></font>`, bold, size, color)
	}
	return fmt.Sprintf(`<styleSheet xmlns="%s">%s<fonts count="5">%s</fonts>`+
		`<fills count="3"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill>`+
		`<fill><patternFill patternType="solid"><fgColor rgb="FF1F3A5F"/></patternFill></fill></fills>`+
		`<borders count="2"><border><left/><right/><top/><bottom/><diagonal/></border>`+
		`<border><left/><right/><top style="thin"/><bottom style="double"/><diagonal/></border></borders>`+
		`<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>`+
		`<cellXfs count="%d"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0" applyAlignment="1"><alignment vertical="top"/></xf>%s</cellXfs>`+
		`<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`,
		mainNS, formats,
		font("", 11, "000000")+font("<b/>", 11, "000000")+font("<b/>", 11, "FFFFFF")+font("<b/>", 16, "1F3A5F")+font("", 10, "5B6675"),
		len(*list)+1, cells)
}

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
}
