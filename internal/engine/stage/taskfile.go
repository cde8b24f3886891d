package stage

import (
	"crypto/sha256"
	"encoding/hex"
	"io"

	"mdmbatch/internal/engine/folders"
	"mdmbatch/internal/engine/plan"
	"mdmbatch/problem"
)

// Checksum returns the SHA-256 of what r holds, in the form in which a step notes it.
func Checksum(r io.Reader) (string, error) {
	sum := sha256.New()
	if _, err := io.Copy(sum, r); err != nil {
		return "", err
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

// FileChecksum reads the task's file for its SHA-256.
func FileChecksum(p *plan.Plan) (string, error) {
	file := p.TaskFile()
	return checksumOf(file.Roots, file.Path)
}

func checksumOf(roots folders.Roots, path string) (string, error) {
	f, err := roots.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	return Checksum(f)
}

// ExplainCopy adds to the error of a step that could not read the task's copy of its file, if the original
// has changed since. Someone who has corrected the original and restarted the task would otherwise be told
// of a fault that they cannot find.
func ExplainCopy(p *plan.Plan, readErr error) error {
	file := p.TaskFile()
	if file.Original == "" {
		return readErr
	}
	now, err := checksumOf(file.Roots, file.Original)
	if err != nil || p.CheckGiven(now) == nil {
		return readErr
	}
	return problem.Errorf("%s has changed, but the task keeps to the file as it was submitted; to send the new one, submit it as a new task. In the earlier one: %w", p.FileName(), readErr)
}
