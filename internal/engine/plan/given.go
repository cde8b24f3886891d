package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"mdmbatch/config"
	"mdmbatch/taskdef"
)

// UploadsDir is the folder in input/ where a task's own copy of its file has a folder.
const UploadsDir = "uploads"

// commentFile returns the path of the file that a comment names, or "" if it names none.
func commentFile(c *taskdef.Comment, s *config.Settings) (string, error) {
	switch {
	case c.File != "":
		return FilePath("File", c.File, InputDir(s))
	case c.InputURL != "" && !strings.HasPrefix(strings.ToLower(c.InputURL), "datasource:"):
		return FilePath("InputURL", c.InputURL, InputDir(s))
	}
	return "", nil
}

// OpenCommentFile opens the file that a comment names, and returns it with its path. It returns nil if
// a task with that comment could not read one now, or if the name depends on the task's date.
func OpenCommentFile(comment string, s *config.Settings) (*os.File, string) {
	c, err := taskdef.ParseComment(comment)
	if err != nil {
		return nil, ""
	}
	path, err := commentFile(&c, s)
	if err != nil || path == "" || dueDate.MatchString(path) {
		return nil, ""
	}
	f, err := InputRoots(s).open(path)
	if err != nil {
		return nil, ""
	}
	return f, path
}

// Checksum returns the SHA-256 of what r holds, in the form in which a step notes it.
func Checksum(r io.Reader) (string, error) {
	sum := sha256.New()
	if _, err := io.Copy(sum, r); err != nil {
		return "", err
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

// IsTied reports whether the task is tied to the bytes that its file held when it was submitted. It is
// not if someone has since made its comment name another file.
func (p *Plan) IsTied() bool {
	path, err := commentFile(&p.comment, &p.file.Settings)
	return err == nil && path != "" && path == p.order.GivenPath
}

// givenCopy returns the path of the copy that was made at submit, or "" if this node has none to read.
func (p *Plan) givenCopy() string {
	if p.order.Upload == "" || !p.IsTied() {
		return ""
	}
	path := filepath.Join(InputDir(&p.file.Settings), UploadsDir, p.order.Upload, filepath.Base(p.order.GivenPath))
	f, err := InputRoots(&p.file.Settings).open(path)
	if err != nil {
		return ""
	}
	_ = f.Close()
	return path
}

// ReadsOwnFile reports whether the step reads the task's file, and not a ticket, a query or a file that the job names.
func (s *Step) ReadsOwnFile() bool {
	path, _, _ := s.plan.taskInput() // planning has refused a bad name
	return path != "" && s.plan.order.Ticket == "" && s.readsTaskFile()
}

// FileReader returns the first step that takes records from the task's file or, failing that, the first
// that tests it. It returns nil if no step reads it.
func (p *Plan) FileReader() (reader *Step) {
	for _, s := range p.Steps {
		if !s.ReadsOwnFile() {
			continue
		}
		if s.Spec.Read != nil {
			return s
		}
		if reader == nil {
			reader = s
		}
	}
	return reader
}

// FileName returns what messages call the task's file.
func (p *Plan) FileName() string {
	path, _, _ := p.taskInput() // planning has refused a bad name
	return filepath.Base(path)
}

// FileChecksum reads the task's file for its SHA-256.
func (p *Plan) FileChecksum() (string, error) {
	path, _, err := p.taskInput()
	if err != nil {
		return "", err
	}
	return p.checksumOf(path)
}

func (p *Plan) checksumOf(path string) (string, error) {
	f, err := InputRoots(&p.file.Settings).open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	return Checksum(f)
}

// CheckGiven fails if the task has read other bytes than it was submitted with.
func (p *Plan) CheckGiven(sha256 string) error {
	if !p.IsTied() || sha256 == p.order.GivenSHA256 {
		return nil
	}
	return fmt.Errorf("%s has changed since the task was submitted, and a task sends only what it was given. "+
		"Put the earlier file back and restart the task, or cancel it and submit the new file", p.order.GivenPath)
}

// ExplainGiven adds to the error of a step that could not read the task's file. Someone who has corrected
// the file and restarted the task would otherwise be told of a fault that they cannot find.
func (p *Plan) ExplainGiven(err error) error {
	if p.givenCopy() == "" {
		return err
	}
	if now, sumErr := p.checksumOf(p.order.GivenPath); sumErr != nil || now == p.order.GivenSHA256 {
		return err
	}
	return fmt.Errorf("%s has changed, but the task keeps to the file as it was submitted; to send the new one, submit it as a new task. In the earlier one: %w", p.FileName(), err)
}
