package main

import (
	"errors"
	"os"
	"strings"

	"mdmbatch/submitter"
)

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
