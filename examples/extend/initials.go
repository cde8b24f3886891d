package main

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"mdmbatch/record"
)

// initials gives the first letter of each word of a name.
var initials = record.Function{
	Arguments: record.Schema{{Name: "name", Kind: record.Text}},
	Result:    record.Text,
	Call: func(arguments []record.Value) (record.Value, error) {
		var letters []rune
		for word := range strings.FieldsSeq(arguments[0].Text) {
			if first, _ := utf8.DecodeRuneInString(word); unicode.IsLetter(first) {
				letters = append(letters, unicode.ToUpper(first))
			}
		}
		if len(letters) == 0 {
			return record.Value{}, errors.New("no word of the name starts with a letter. Correct it")
		}
		return record.Value{Text: string(letters)}, nil
	},
}
