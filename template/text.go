package template

import (
	"strings"

	"mdmbatch/problem"
)

// ParseText compiles plain text, such as the line of a text file. Values are not escaped, and one that
// holds a line break rejects its record, since it would pass for the start of another.
func ParseText(name, text string) (*Template, error) {
	t := &Template{label: "template " + name, contentType: textType, limit: MaxRequestSize}
	if err := t.checkSize(text); err != nil {
		return nil, err
	}
	if f := t.compile(text, compileText); f != nil {
		return nil, t.errorAt(text, 0, f)
	}
	return t, nil
}

func compileText(d *draft) ([]piece, *fault) {
	for len(d.holes) > 0 {
		if d.holes[0].mark == 0 {
			d.cutHole(plainText)
			continue
		}
		d.holes[0] = withItsLine(d.text, d.holes[0])
		if f := d.cutMark(0); f != nil {
			return nil, f
		}
	}
	return d.finish(), nil
}

// withItsLine widens a mark that stands alone on its line, so that it leaves no empty line behind.
func withItsLine(text string, h hole) hole {
	before, after := strings.TrimRight(text[:h.start], " \t"), strings.TrimLeft(text[h.end:], " \t\r")
	if (before == "" || strings.HasSuffix(before, "\n")) && (after == "" || after[0] == '\n') {
		h.start = len(before)
		h.end = len(text) - len(strings.TrimPrefix(after, "\n"))
	}
	return h
}

// Expand fills in the placeholders of a text that belongs to no record, such as a file's name, a title
// or a command's argument. Nothing is escaped: the caller must check what the result may do.
func (s Sources) Expand(text string) (string, error) {
	d := newDraft(text)
	if d.hasSections {
		return "", problem.Errorf("<<#…>> repeats the items of a record, and this text is written once. Remove it")
	}
	if at := d.misspelled(); at != nil {
		return "", problem.Errorf("%s is not a placeholder: %s", text[at[0]:at[1]], nameRule)
	}
	params := s
	params.Schema = nil
	var out strings.Builder
	for _, part := range Split(text) {
		if !part.Placeholder {
			out.WriteString(part.Text)
			continue
		}
		source, err := params.resolve(part.Text)
		column, _ := s.column(part.Text)
		namesColumn := err != nil && column.Field != nil
		if source.kind == counter || namesColumn {
			return "", problem.Errorf("<<%s>> differs from record to record, and this text is written once. Use a param or a built-in such as <<taskId>>", part.Text)
		}
		if err != nil {
			return "", problem.Errorf("<<%s>> %w", part.Text, err)
		}
		out.WriteString(source.value.Text)
	}
	return out.String(), nil
}
