package mdmbatch_test

// This file holds the reader, the writer and the submitter that examples/extend had in 0.1.0. Programs
// like it must go on compiling and working, so do not change it along with the API.

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"mdmbatch"
	"mdmbatch/input"
	"mdmbatch/output"
	"mdmbatch/record"
	"mdmbatch/submitter"
)

func releasedMain() {
	mdmbatch.Main(
		mdmbatch.WithInput("pairs", readPairs),
		mdmbatch.WithSubmitter("spool", openSpool),
		mdmbatch.WithOutput("pairs", writePairs),
	)
}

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

// A spool appends each request to a file, for another program to take.
type spool struct{ file *os.File }

func openSpool(t submitter.Target) (submitter.Submitter, error) {
	_, path, _ := strings.Cut(t.URL, ":")
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o640)
	if err != nil {
		return nil, err
	}
	return spool{file}, nil
}

func (s spool) Submit(req *submitter.Request) submitter.Reply {
	n, err := s.file.WriteString(string(req.Body) + "\n")
	if err != nil && n == 0 {
		// Nothing was written, so mdmbatch may wait and send this record again.
		return submitter.Reply{Category: submitter.NotApplied, Codes: []string{"SPOOL"}, Reason: err.Error()}
	}
	if err := errors.Join(err, s.file.Sync()); err != nil {
		return submitter.Reply{Category: submitter.InDoubt, Codes: []string{"SPOOL"}, Reason: err.Error()}
	}
	return submitter.Reply{Category: submitter.Succeeded}
}

func (s spool) Close() error { return s.file.Close() }
