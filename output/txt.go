package output

import (
	"bufio"
	"bytes"
	"fmt"
	"strings"
)

// txtColumn is the width at which the text of a column wraps.
const txtColumn = 60

func writeTXT(w *bufio.Writer, t *table) error {
	show := func(cells []string) []string {
		for i := range cells {
			cells[i] = visible(cells[i], printable)
		}
		return cells
	}
	widths := make([]int, len(t.columns))
	widen := func(cells []string) error {
		for i, text := range show(cells) {
			for line := range strings.SplitSeq(text, "\n") {
				widths[i] = max(widths[i], terminalWidth(line))
			}
			if !t.columns[i].number {
				widths[i] = min(widths[i], txtColumn)
			}
		}
		return nil
	}
	err := t.allRows(widen, widen, widen)
	if err != nil {
		return err
	}

	var b []byte
	wrapped := make([][]string, len(t.columns))
	row := func(cells []string) error {
		height := 0
		for i, text := range show(cells) {
			wrapped[i] = wrap(text, float64(widths[i]), func(r rune) float64 { return float64(terminal.RuneWidth(r)) })
			height = max(height, len(wrapped[i]))
		}
		b = b[:0]
		for line := range height {
			for i, lines := range wrapped {
				text := ""
				if line < len(lines) {
					text = lines[line]
				}
				room := widths[i] - terminalWidth(text)
				if t.columns[i].number {
					b = pad(b, ' ', room)
					b = append(b, text...)
					b = append(b, "  "...)
				} else {
					b = pad(append(b, text...), ' ', room+2)
				}
			}
			b = append(bytes.TrimRight(b, " "), '\n')
		}
		_, err := w.Write(b)
		return err
	}
	rule := func(c byte) {
		b = b[:0]
		for _, width := range widths {
			b = append(pad(b, c, width), "  "...)
		}
		fmt.Fprintf(w, "%s\n", bytes.TrimRight(b, " "))
	}
	if t.title != "" {
		fmt.Fprintln(w, visible(t.title, printable))
	}
	fmt.Fprintf(w, "%s\n\n", t.caption())
	err = t.allRows(func(cells []string) error {
		defer rule('-')
		return row(cells)
	}, row, func(cells []string) error {
		rule('-')
		defer rule('=')
		return row(cells)
	})
	if t.count == 0 {
		fmt.Fprintln(w, noRecords)
	}
	return err
}
