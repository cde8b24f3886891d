package transform

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"mdmbatch/record"
)

var tooLong = fmt.Sprintf("a text is longer than %d MiB. Cut it with substring", record.MaxSize>>20)

// onText returns a node that is NULL where its first argument is. Any single value serves as text.
func (c *compiler) onText(kind record.Kind, args []node, f func(e *env, text string) record.Value) node {
	for _, arg := range args {
		c.single(arg)
	}
	return scalar(kind, func(e *env) record.Value {
		if v := args[0].eval(e); !v.Null {
			return f(e, v.Text)
		}
		return null
	})
}

func ofText(f func(string) string) func(*compiler, []node) node {
	return func(c *compiler, args []node) node {
		return c.onText(record.Text, args, func(_ *env, text string) record.Value { return record.Value{Text: f(text)} })
	}
}

func length(_ *compiler, args []node) node {
	return scalar(record.Integer, func(e *env) record.Value {
		v := args[0].eval(e)
		if args[0].Nested() {
			return integer(len(v.Items))
		}
		return integer(utf8.RuneCountInString(v.Text))
	})
}

func concat(c *compiler, args []node) node {
	for _, arg := range args {
		c.single(arg)
	}
	return scalar(record.Text, func(e *env) (out record.Value) {
		for i := range args {
			out.Text += args[i].eval(e).Text
			if len(out.Text) > record.MaxSize {
				return e.fail(tooLong)
			}
		}
		return out
	})
}

func replace(c *compiler, args []node) node {
	return c.onText(record.Text, args, func(e *env, text string) record.Value {
		old, with := args[1].eval(e).Text, args[2].eval(e).Text
		if old == "" {
			return record.Value{Text: text}
		}
		if len(text)+strings.Count(text, old)*(len(with)-len(old)) > record.MaxSize {
			return e.fail(tooLong)
		}
		return record.Value{Text: strings.ReplaceAll(text, old, with)}
	})
}

func substring(c *compiler, args []node) node {
	start, most := c.smallInteger(args[1]), func(*env) (int, bool) { return record.MaxSize, true }
	if len(args) > 2 {
		most = c.smallInteger(args[2])
	}
	return c.onText(record.Text, args, func(e *env, text string) record.Value {
		from, okFrom := start(e)
		n, okN := most(e)
		if !okFrom || !okN {
			return null
		}
		if from < 0 {
			from += utf8.RuneCountInString(text)
		}
		text = text[offset(text, from):]
		return record.Value{Text: text[:offset(text, n)]}
	})
}

// offset returns the length in bytes of the first n characters.
func offset(text string, n int) int {
	for at := range text {
		if n <= 0 {
			return at
		}
		n--
	}
	return len(text)
}

func indexOf(c *compiler, args []node) node {
	return c.onText(record.Integer, args, func(e *env, text string) record.Value {
		if before, _, ok := strings.Cut(text, args[1].eval(e).Text); ok {
			return integer(utf8.RuneCountInString(before))
		}
		return integer(-1)
	})
}

func pad(left bool) func(*compiler, []node) node {
	return func(c *compiler, args []node) node {
		width, filler := c.smallInteger(args[1]), " "
		if len(args) > 2 {
			filler = c.quoted(args[2])
			if utf8.RuneCountInString(filler) != 1 {
				return c.fail("%s must be one character", args[2].Name)
			}
		}
		return c.onText(record.Text, args, func(e *env, text string) record.Value {
			n, _ := width(e)
			padding := strings.Repeat(filler, max(0, n-utf8.RuneCountInString(text)))
			if left {
				return record.Value{Text: padding + text}
			}
			return record.Value{Text: text + padding}
		})
	}
}

func split(c *compiler, args []node) node {
	return listOf(record.Field{Kind: untyped}, c.onText(record.List, args, func(e *env, text string) (out record.Value) {
		if text != "" {
			for part := range strings.SplitSeq(text, args[1].eval(e).Text) {
				out.Items = append(out.Items, record.Value{Text: part})
			}
		}
		return out
	}).eval)
}

func join(c *compiler, args []node) node {
	item, separator := c.single(c.projection(args[:1])), c.single(args[1])
	return scalar(record.Text, func(e *env) record.Value {
		var b strings.Builder
		between, next := separator.eval(e).Text, ""
		e.each(&args[0], &item, func(_, v record.Value) bool {
			if !v.Null {
				b.WriteString(next)
				b.WriteString(v.Text)
				next = between
			}
			return b.Len() <= record.MaxSize
		})
		if b.Len() > record.MaxSize {
			return e.fail(tooLong)
		}
		return record.Value{Text: b.String()}
	})
}
