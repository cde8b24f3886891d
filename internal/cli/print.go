package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"golang.org/x/term"
)

// printf writes to stdout, and notef to stderr. All text goes through them, since any of it may quote
// a server or a file.
func (a *app) printf(format string, args ...any) {
	fmt.Fprint(a.stdout, harmless(fmt.Sprintf(format, args...)))
}

func (a *app) notef(format string, args ...any) {
	fmt.Fprint(a.stderr, harmless(fmt.Sprintf(format, args...)))
}

// harmless spells out the characters that would steer a terminal, as escapes that JSON also reads.
func harmless(text string) string {
	var b strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func (a *app) printJSON(value any) error {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	if err := enc.Encode(value); err != nil {
		return err
	}
	a.printedJSON = true
	_, err := io.WriteString(a.stdout, harmless(b.String()))
	return err
}

// show prints value with --json, and otherwise calls forPeople.
func (a *app) show(value any, forPeople func()) error {
	if a.json {
		return a.printJSON(value)
	}
	forPeople()
	return nil
}

// orEmpty makes a list that JSON writes as [] and not as null.
func orEmpty[T any](list []T) []T { return append([]T{}, list...) }

// A table is rows of cells, printed in aligned columns.
type table [][]string

func (t *table) add(cells ...string) { *t = append(*t, cells) }

func (a *app) printTable(indent string, t table) {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, row := range t {
		for i, cell := range row {
			row[i] = harmless(oneLine(cell))
		}
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	w.Flush()
	for line := range strings.Lines(b.String()) {
		a.printf("%s%s\n", indent, strings.TrimRight(line, " \n"))
	}
}

var oneLine = strings.NewReplacer("\r\n", " ", "\n", " ", "\t", " ").Replace

func indented(indent, text string) string {
	return indent + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n"+indent)
}

func clip(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return text
}

// count writes a number with its thousands apart. An id is written by plain, to be copied.
func count(n int64) string {
	text := plain(n)
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

func plain(n int64) string { return strconv.FormatInt(n, 10) }

func plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return count(n) + " " + noun
}

func clock(t time.Time) string { return t.Local().Format(time.DateTime) }

func roughly(d time.Duration) string {
	if d < time.Second {
		return d.Round(time.Millisecond).String()
	} else if d < time.Minute {
		return d.Round(100 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb"
}
