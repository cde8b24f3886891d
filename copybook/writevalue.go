package copybook

import (
	"encoding/hex"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"mdmbatch/record"
)

// writeValue fills all of data. No value is spaces, or low-values where a number is not DISPLAY.
func (f *format) writeValue(it *item, data []byte, kind record.Kind, text string) *misfit {
	if f.asBinary[it.id] {
		return writeBytes(data, text)
	}
	isText := it.kind() == record.Text
	if !isText {
		text = strings.TrimSpace(text)
	}
	if text == "" {
		clear(data)
		if it.usage == display {
			fill(data, f.page.space())
		}
		return nil
	}
	text, m := spell(it, kind, text)
	switch {
	case m != nil:
		return m
	case isText:
		return f.writeText(it, data, text)
	}
	return f.writeNumber(it, data, text)
}

// writeBytes takes all the bytes of a field in hex, since padding would make another value of them. No value
// is low-values.
func writeBytes(data []byte, text string) *misfit {
	decoded, err := hex.DecodeString(text)
	if err != nil || len(decoded) != len(data) && text != "" {
		return &misfit{codeFit, fmt.Sprintf("is not %d bytes in hex. Correct it, or take the field out of asBinary", len(data))}
	}
	clear(data)
	copy(data, decoded)
	return nil
}

var notTimestamp = &misfit{codeFit, "has a zone or a part of a second that its picture would drop. Format it as text first"}

// db2Timestamp is how Db2 spells a timestamp, and so what a field of that length is taken to hold.
const db2Timestamp = "2006-01-02-15.04.05.000000"

// spell gives booleans, dates and timestamps the form that suits the field's picture.
func spell(it *item, kind record.Kind, text string) (string, *misfit) {
	isText := it.kind() == record.Text
	layout := ""
	switch {
	case kind == record.Boolean && (text == "true" || text == "false") && (!isText || it.size < len("false")):
		no, yes := "0", "1"
		if isText {
			no, yes = "N", "Y"
		}
		if text == "true" {
			return yes, nil
		}
		return no, nil
	case kind == record.Date && (!isText || it.size < len(time.DateOnly)):
		return strings.ReplaceAll(text, "-", ""), nil
	case kind != record.Timestamp:
		return text, nil
	case !isText || it.size < len(time.DateTime):
		layout = "20060102150405"
	case it.size == len(db2Timestamp):
		layout = db2Timestamp
	default:
		return text, nil
	}
	t, err := time.Parse("2006-01-02T15:04:05", text)
	text = t.Format(layout)
	if back, _ := time.Parse(layout, text); err != nil || !back.Equal(t) {
		return "", notTimestamp
	}
	return text, nil
}

func (f *format) writeText(it *item, data []byte, text string) *misfit {
	text = strings.TrimRight(text, " ")
	n := utf8.RuneCountInString(text)
	if n > len(data) {
		return &misfit{codeFit, fmt.Sprintf("has %d characters, and there is room for %d. Shorten it, or widen the picture", n, len(data))}
	}
	fill(data, f.page.space())
	if it.right {
		data = data[len(data)-n:]
	}
	for _, r := range text {
		b, ok := byte(0), r < utf8.RuneSelf
		if ok {
			b = f.page.ascii[r]
		} else if b, ok = f.page.others[r]; !ok {
			return &misfit{codeCharacter, fmt.Sprintf("has the character %U, which %s lacks. Replace it, or choose another encoding", r, f.page.name)}
		}
		if f.framing == lines && f.page.endsLine(b) {
			return &misfit{codeCharacter, "has a line break, which would split the record's line. Remove it, or use recordFormat: F"}
		}
		data[0] = b
		data = data[1:]
	}
	return nil
}
