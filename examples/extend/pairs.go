package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"mdmbatch/input"
	"mdmbatch/option"
	"mdmbatch/output"
	"mdmbatch/record"
)

// separator is an option of both the reader and the writer.
var separator = option.New(option.OneOf("=", ":"), option.Spec{
	Name:     "separator",
	Default:  "=",
	ForTasks: true,
	Doc:      "What stands between a key and its value.",
})

// A pairsReader reads lines of KEY=VALUE.
type pairsReader struct {
	lines     *bufio.Scanner
	line      int64
	separator string
}

func readPairs(_ context.Context, src input.Source) (input.Reader, error) {
	if src.Data == nil {
		return nil, errors.New("the input type pairs reads a file. Name one")
	}
	return &pairsReader{lines: bufio.NewScanner(src.Data), separator: separator.In(src.Values)}, nil
}

func (r *pairsReader) Schema() record.Schema { return record.TextSchema("KEY", "VALUE") }

func (r *pairsReader) Read(rec *record.Record) error {
	if !r.lines.Scan() {
		return cmp.Or(r.lines.Err(), io.EOF)
	}
	r.line++
	key, value, ok := strings.Cut(r.lines.Text(), r.separator)
	rec.Line, rec.Values = r.line, append(rec.Values[:0], record.Value{Text: key}, record.Value{Text: value})
	if !ok {
		return &record.Reject{Code: "NO_VALUE", Reason: fmt.Sprintf("the line has no %s. Write it as KEY%[1]sVALUE", r.separator)}
	}
	return nil
}

func (r *pairsReader) Close() error { return nil }

// A pairsWriter writes a record's first two fields as a line of KEY=VALUE.
type pairsWriter struct{ separator string }

func writePairs(spec output.Spec) (output.Writer, error) {
	if len(spec.Sources.Schema) < 2 {
		return nil, errors.New("the records have fewer than two fields")
	}
	return pairsWriter{separator.In(spec.Values)}, nil
}

func (p pairsWriter) Check(rec *record.Record) error {
	if strings.ContainsAny(rec.Values[0].Text, p.separator+"\r\n") || strings.ContainsAny(rec.Values[1].Text, "\r\n") {
		return &record.Reject{Code: "NOT_A_PAIR", Reason: "the record has a line break, or the separator in its key. Take it out"}
	}
	return nil
}

func (p pairsWriter) Write(w io.Writer, records output.Records, _ output.Place) error {
	for rec, err := range records {
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(w, "%s%s%s\n", rec.Values[0].Text, p.separator, rec.Values[1].Text); err != nil {
			return err
		}
	}
	return nil
}
