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
	"mdmbatch/output"
	"mdmbatch/record"
)

// A pairsReader reads lines of KEY=VALUE.
type pairsReader struct {
	lines *bufio.Scanner
	line  int64
}

func readPairs(_ context.Context, src input.Source) (input.Reader, error) {
	if src.Data == nil {
		return nil, errors.New("the input type pairs reads a file. Name one")
	}
	return &pairsReader{lines: bufio.NewScanner(src.Data)}, nil
}

func (r *pairsReader) Schema() record.Schema { return record.TextSchema("KEY", "VALUE") }

func (r *pairsReader) Read(rec *record.Record) error {
	if !r.lines.Scan() {
		return cmp.Or(r.lines.Err(), io.EOF)
	}
	r.line++
	key, value, ok := strings.Cut(r.lines.Text(), "=")
	rec.Line, rec.Values = r.line, append(rec.Values[:0], record.Value{Text: key}, record.Value{Text: value})
	if !ok {
		return &record.Reject{Code: "NO_VALUE", Reason: "the line has no =. Write it as KEY=VALUE"}
	}
	return nil
}

func (r *pairsReader) Close() error { return nil }

// A pairsWriter writes a record's first two fields as a line of KEY=VALUE.
type pairsWriter struct{}

func writePairs(spec output.Spec) (output.Writer, error) {
	if len(spec.Sources.Schema) < 2 {
		return nil, errors.New("the records have fewer than two fields")
	}
	return pairsWriter{}, nil
}

func (pairsWriter) Check(rec *record.Record) error {
	if strings.ContainsAny(rec.Values[0].Text, "=\r\n") || strings.ContainsAny(rec.Values[1].Text, "\r\n") {
		return &record.Reject{Code: "NOT_A_PAIR", Reason: "the record has a line break, or = in its key. Take it out"}
	}
	return nil
}

func (pairsWriter) Write(w io.Writer, records output.Records, _ output.Place) error {
	for rec, err := range records {
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(w, "%s=%s\n", rec.Values[0].Text, rec.Values[1].Text); err != nil {
			return err
		}
	}
	return nil
}
