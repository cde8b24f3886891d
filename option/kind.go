package option

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Kind is a type of value.
type Kind[T any] struct {
	Syntax
	// Parse gives no error of its own, since that could quote a secret: Takes is the whole explanation.
	Parse func(Value) (value T, ok bool)
}

// A Syntax tells users how to write a value.
type Syntax struct {
	// Takes ends the sentence "It takes …".
	Takes string
	// Word stands for the value in the help of a flag, as N does in --skip N.
	Word string
	Form Form
}

// A Form is the shape of a value in a job file. A setting or a flag is always one text.
type Form int

// The forms.
const (
	// OneValue is text that is not blank.
	OneValue Form = iota
	// Verbatim is any text, even blank.
	Verbatim
	// Switch is true or false. Its flag needs no value.
	Switch
	// NameList is a list of different names, which become the Items.
	NameList
	// Mapping gives each of its Items a Text.
	Mapping
	// ColumnList is a NameList in which, for a part that takes widths, each item's Text is its place, as in 1-10.
	ColumnList
	// OneOrList is a OneValue, or a NameList if it is written as a list.
	OneOrList
)

// FromText returns the kind of a single value that parse reads.
func FromText[T any](syntax Syntax, parse func(text string) (T, bool)) Kind[T] {
	return Kind[T]{syntax, func(v Value) (T, bool) { return parse(v.Text) }}
}

// Text is one line of text.
func Text() Kind[string] {
	return FromText(Syntax{Takes: "one line of text", Word: "TEXT"}, func(text string) (string, bool) {
		return text, !strings.ContainsFunc(text, unicode.IsControl)
	})
}

// AnyText may be blank, and may have several lines.
func AnyText() Kind[string] {
	return FromText(Syntax{Takes: "any text", Word: "TEXT", Form: Verbatim}, func(text string) (string, bool) { return text, true })
}

// Boolean is true or false, which may also be written as yes and no, or on and off.
func Boolean() Kind[bool] {
	words := map[string]bool{"true": true, "false": false, "yes": true, "no": false, "on": true, "off": false}
	return FromText(Syntax{Takes: "true or false", Form: Switch}, func(text string) (bool, bool) {
		value, ok := words[strings.ToLower(text)]
		return value, ok
	})
}

// Number is a whole number within bounds.
func Number(least, most int) Kind[int] {
	syntax := Syntax{Takes: fmt.Sprintf("a whole number from %d to %d", least, most), Word: "N"}
	return FromText(syntax, func(text string) (int, bool) {
		n, err := strconv.Atoi(text)
		return n, err == nil && least <= n && n <= most
	})
}

// OneOf is one of the words in any letter case. The value is spelled as it is here.
func OneOf(first string, others ...string) Kind[string] {
	words := append([]string{first}, others...)
	takes := first
	if last := len(words) - 1; last > 0 {
		takes = strings.Join(words[:last], ", ") + " or " + words[last]
	}
	return FromText(Syntax{Takes: takes, Word: strings.Join(words, "|")}, func(text string) (string, bool) {
		for _, word := range words {
			if strings.EqualFold(word, text) {
				return word, true
			}
		}
		return "", false
	})
}

// Names is a list of names. A setting or a flag puts commas between them.
func Names() Kind[[]string] {
	return Kind[[]string]{Syntax{Takes: "a list of names, with commas", Word: "LIST", Form: NameList}, parseNames}
}

func parseNames(v Value) (names []string, ok bool) {
	for _, item := range v.Items {
		names = append(names, item.Name)
	}
	for name := range strings.SplitSeq(v.Text, ",") {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	// A semicolon is most likely the wrong separator.
	return names, !strings.Contains(v.Text, ";")
}

// Delimiter is one character or its name. The word auto gives 0.
func Delimiter() Kind[rune] {
	const takes = "auto, comma, semicolon, tab, pipe, space, or one character other than a quote"
	return FromText(Syntax{Takes: takes, Word: "CHARACTER", Form: Verbatim}, parseDelimiter)
}

var delimiters = map[string]rune{"auto": 0, "comma": ',', "semicolon": ';', "tab": '\t', `\t`: '\t', "pipe": '|', "space": ' '}

// parseDelimiter refuses empty text, which is what an unquoted semicolon or a bare tab leaves of a setting.
func parseDelimiter(text string) (rune, bool) {
	if r, ok := delimiters[strings.ToLower(text)]; ok {
		return r, true
	}
	r, size := utf8.DecodeRuneInString(text)
	return r, size == len(text) && r != utf8.RuneError && !strings.ContainsRune("\"\r\n\x00", r)
}
