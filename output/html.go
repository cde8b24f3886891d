package output

import (
	"bufio"
	"cmp"
	_ "embed"
	"fmt"
	"html"
	"io"
	"strings"
)

//go:embed report.css
var reportCSS string

const htmlHead = `<!DOCTYPE html>
<html>
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%s</title>
<style>
%s%s</style>
</head>
<body>
`

const (
	// htmlColumn is the width, in characters, above which the text of a column may wrap.
	htmlColumn = 30
	// fewColumns is the most that a table can have before its headings may break after _.
	fewColumns = 8
)

func escapeHTML(text string) string { return html.EscapeString(visible(text, printable)) }

func writeHTML(w io.Writer, t *table) error {
	classes := make([]string, len(t.columns))
	for i, c := range t.columns {
		if c.number {
			classes[i] = ` class="n"`
		} else if c.width > htmlColumn {
			classes[i] = ` class="w"`
		}
	}
	return charset{}.write(w, Start, func(w *bufio.Writer) error {
		fmt.Fprintf(w, htmlHead, escapeHTML(cmp.Or(t.title, "Report")), reportCSS, printCSS(t))
		if t.title != "" {
			fmt.Fprintf(w, "<h1>%s</h1>\n", escapeHTML(t.title))
		}
		fmt.Fprintf(w, "<p>%s</p>\n<table>\n", t.caption())
		row := func(open string) func([]string) error {
			return func(cells []string) error {
				fmt.Fprint(w, open)
				for i, text := range cells {
					fmt.Fprintf(w, "<td%s>%s</td>", classes[i], escapeHTML(text))
				}
				_, err := w.WriteString("</tr>\n")
				return err
			}
		}
		// The totals are not a tfoot, which a browser prints on every page.
		err := t.allRows(func(names []string) error {
			fmt.Fprint(w, "<thead><tr>")
			for i, name := range names {
				name = escapeHTML(name)
				if len(names) > fewColumns {
					name = strings.ReplaceAll(name, "_", "_<wbr>")
				}
				fmt.Fprintf(w, `<th scope="col"%s>%s</th>`, classes[i], name)
			}
			_, err := w.WriteString("</tr></thead>\n<tbody>\n")
			return err
		}, row("<tr>"), row("</tbody>\n<tbody class=\"total\">\n<tr>"))
		fmt.Fprint(w, "</tbody>\n</table>\n")
		if t.count == 0 {
			fmt.Fprintf(w, "<p class=\"empty\">%s</p>\n", noRecords)
		}
		fmt.Fprint(w, "</body>\n</html>\n")
		return err
	})
}

// printCSS turns the page and shrinks the type of a wide table, because a browser cuts off what does not fit.
func printCSS(t *table) string {
	const portrait, landscape, size = 515.0, 715.0, 9.0 // points, for both A4 and Letter
	ems := 0.0
	for _, c := range t.columns {
		width := c.width
		if !c.number {
			width = min(width, htmlColumn)
		}
		if len(t.columns) <= fewColumns {
			width = max(width, terminalWidth(c.Name))
		}
		for word := range strings.FieldsFuncSeq(c.Name, breaksAfter) {
			width = max(width, terminalWidth(word)+2)
		}
		ems += 0.6*float64(width) + 1
	}
	if ems*size <= portrait {
		return ""
	}
	return fmt.Sprintf("@page{size:landscape}\n@media print{table{font-size:%.1fpt}}\n", min(size, landscape/ems))
}
