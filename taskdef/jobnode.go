package taskdef

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"mdmbatch/record"
	"mdmbatch/template"
	"mdmbatch/usertext"
)

// A node is a value of a job file under its key. An absent one has no YAML, and the line of the
// mapping that lacks it; it reads as the zero value.
type node struct {
	p    *jobParser
	key  string
	line int
	yaml *yaml.Node
}

func (n node) child(key string, line int, y *yaml.Node) node {
	if y.Kind == yaml.AliasNode {
		y = y.Alias
	}
	return node{n.p, key, line, y}
}

func (n node) at() At                          { return At{n.p.file, n.line} }
func (n node) fail(format string, args ...any) { n.p.fail(n.line, format, args...) }
func (n node) given() bool                     { return n.yaml != nil }
func (n node) is(kind yaml.Kind) bool          { return n.given() && n.yaml.Kind == kind }
func (n node) null() bool                      { return n.is(yaml.ScalarNode) && n.yaml.ShortTag() == "!!null" }

// literal returns a scalar as it was typed, so that 007, 1.10, Y and null stay what they are.
func (n node) literal() string {
	switch {
	case !n.given():
		return ""
	case !n.is(yaml.ScalarNode):
		n.fail("%s takes one value, not a list or keys: if a {, [ or colon is part of the value, %s", n.key, quoteAdvice)
	case n.null() && n.yaml.Value == "":
		n.fail("%s has no value: give it one; if a value holds a comma or a #, %s", n.key, quoteAdvice)
	}
	return n.yaml.Value
}

// text is literal for a value that must say something.
func (n node) text() string {
	t := n.literal()
	if n.given() && (n.null() || strings.TrimSpace(t) == "") {
		n.fail("%s is empty: give it a value, or leave it out", n.key)
	}
	return t
}

// placed is text, together with its line.
func (n node) placed() Text {
	if !n.given() {
		return Text{}
	}
	return Text{n.at(), n.text()}
}

// constant is text that no task may choose.
func (n node) constant(what string) string {
	t := n.text()
	n.refusePlaceholders(t, what)
	return t
}

func (n node) refusePlaceholders(text, what string) {
	if slices.ContainsFunc(template.Split(text), func(p template.Part) bool { return p.Placeholder }) {
		n.fail("%s may not hold a <<placeholder>>, since a task could then choose it: write it out", what)
	}
}

// oneOf returns the value in lower case.
func (n node) oneOf(words ...string) string {
	t := strings.ToLower(n.text())
	if n.given() && !slices.Contains(words, t) {
		n.fail("%s cannot be %q: %sit takes %s", n.key, excerpt(t), didYouMean(t, words), strings.Join(words, ", "))
	}
	return t
}

func (n node) flag() bool {
	t := n.oneOf("true", "false", "yes", "no")
	return t == "true" || t == "yes"
}

// items returns the items of a list. A single value counts as a list of one.
func (n node) items() []node {
	if !n.given() {
		return nil
	}
	if !n.is(yaml.SequenceNode) {
		if n.null() {
			n.text() // fails, and says that the value is missing
		}
		return []node{n}
	}
	items := make([]node, len(n.yaml.Content))
	for i, y := range n.yaml.Content {
		items[i] = n.child("an item of "+n.key, y.Line, y)
	}
	return items
}

// names reads a list of distinct fields or columns.
func (n node) names() (names []Text) {
	if n.is(yaml.ScalarNode) && n.yaml.Style == 0 && strings.Contains(n.yaml.Value, ",") {
		n.fail("%s is one name with a comma in it: write a list as [A, B]", n.key)
	}
	seen := map[string]bool{}
	for _, item := range n.items() {
		name := item.literal()
		id := record.Fold(name)
		if id == "" {
			item.text() // fails, and says that the name is empty
		} else if seen[id] {
			item.fail("%s lists %s twice: remove or rename one", n.key, excerpt(name))
		}
		seen[id] = true
		names = append(names, Text{item.at(), name})
	}
	return names
}

func valuesOf(texts []Text) (values []string) {
	for _, t := range texts {
		values = append(values, t.Value)
	}
	return values
}

// entries returns a mapping's values in order, with those that << merges in at its place. Keys that fold
// to the same text are the same key. A key with no value counts as an empty mapping.
func (n node) entries(fold func(string) string) (entries []node) {
	if !n.given() || n.null() || n.p.err != nil {
		return nil
	}
	if !n.is(yaml.MappingNode) {
		n.fail("%s takes keys with values: write {key: value}, or each `key: value` on an indented line", n.key)
		return nil
	}
	lines := map[string]int{}
	var own []node
	for pair := range slices.Chunk(n.yaml.Content, 2) {
		key := n.child("a key of "+n.key, pair[0].Line, pair[0])
		name := key.literal()
		if first, seen := lines[fold(name)]; seen {
			key.fail("%s is given twice, first on line %d: remove one, or start a new list item with -", excerpt(name), first)
		} else if fold(name) == "" {
			key.text() // fails, and says that the key is empty
		}
		lines[fold(name)] = key.line
		own = append(own, n.child(name, key.line, pair[1]))
	}
	for _, e := range own {
		if e.key != "<<" {
			entries = append(entries, e)
			continue
		}
		for _, item := range e.items() {
			for _, merged := range item.entries(fold) {
				if _, seen := lines[fold(merged.key)]; !seen {
					lines[fold(merged.key)] = merged.line
					entries = append(entries, merged)
				}
			}
		}
	}
	return entries
}

// An object is a mapping whose keys the format of job files fixes, unlike one of params or fields.
type object struct {
	node
	values []node
}

// object reads a mapping that may have only the given keys.
func (n node) object(keys ...string) object {
	if n.given() && !n.null() && !n.is(yaml.MappingNode) {
		n.fail("%s takes keys with values, as in {%s: …}; its keys are %s", n.key, keys[0], strings.Join(keys, ", "))
	}
	o := object{n, n.entries(strings.ToLower)}
	for _, e := range o.values {
		switch {
		case slices.ContainsFunc(keys, e.named):
		case e.null() && n.yaml.Style&yaml.FlowStyle != 0:
			// The stray text is not quoted, since it may be half a password.
			e.fail("%s has a key with no value: put a space after each colon; if a comma is part of a value, %s", n.key, quoteAdvice)
		default:
			e.fail("%q is not a key of %s: %sits keys are %s", excerpt(e.key), n.key, didYouMean(e.key, keys), strings.Join(keys, ", "))
		}
	}
	return o
}

func (n node) named(key string) bool { return strings.EqualFold(n.key, key) }

func (o object) get(key string) node {
	for _, e := range o.values {
		if e.named(key) {
			return e
		}
	}
	return node{p: o.p, key: key, line: o.line}
}

// need is get for a key that must be given.
func (o object) need(key string) node {
	n := o.get(key)
	if !n.given() {
		o.fail("%s needs `%s`: add it", o.key, key)
	} else if n.is(yaml.SequenceNode) && len(n.yaml.Content) == 0 {
		n.fail("%s is an empty list: add an item", key)
	}
	return n
}

// choose returns the one of the keys that is given, named as in keys.
func (o object) choose(keys ...string) (chosen node) {
	chosen = node{p: o.p, line: o.line}
	for _, key := range keys {
		if n := o.get(key); n.given() {
			if chosen.given() {
				o.p.fail(max(n.line, chosen.line), "%s has both %s and %s: keep one, or give each a list item of its own", o.key, chosen.key, key)
			}
			chosen = n
			chosen.key = key
		}
	}
	if !chosen.given() {
		o.fail("%s needs one of %s: add it", o.key, strings.Join(keys, ", "))
	}
	return chosen
}

// refuse fails if one of the keys is given.
func (o object) refuse(why string, keys ...string) {
	for _, key := range keys {
		if n := o.get(key); n.given() {
			n.fail("%s %s", key, why)
		}
	}
}

// didYouMean returns the start of a sentence that suggests the nearest of words, or "" if none is near.
func didYouMean(word string, words []string) string {
	if len(word) > 100 {
		return ""
	}
	if i := usertext.Nearest(word, words, len(word)/3+1); i >= 0 {
		return "did you mean " + words[i] + "? Otherwise, "
	}
	return ""
}
