package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"

	"mdmbatch/config"
)

// OpenCommentFile opens the file that a comment names, and returns it with its path, or nil.
func OpenCommentFile(comment string, s *config.Settings) (*os.File, string) {
	path := CommentFile(comment, s)
	if path == "" {
		return nil, ""
	}
	f, err := InputRoots(s).Open(path)
	if err != nil {
		return nil, ""
	}
	return f, path
}

// Checksum returns the SHA-256 of what r holds.
func Checksum(r io.Reader) (string, error) {
	sum := sha256.New()
	_, err := io.Copy(sum, r)
	return hex.EncodeToString(sum.Sum(nil)), err
}
