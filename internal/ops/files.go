package ops

import (
	"context"
	"io"
	"os"

	"mdmbatch/internal/home"
)

// A TaskFile is a file that a task has written in its folder.
type TaskFile = home.TaskFile

// Files lists a task's own files.
func (o *Ops) Files(ctx context.Context, id int64) ([]TaskFile, error) { return o.home.Files(ctx, id) }

// OpenFile opens one of the files that Files lists. The name of a result file may lack the task's prefix.
func (o *Ops) OpenFile(ctx context.Context, id int64, name string) (*os.File, error) {
	return o.home.OpenFile(ctx, id, name)
}

// An Upload is a task's own copy of its file.
type Upload = home.Upload

// SaveUpload stores a file under the name that its sender gave, as far as that is safe.
func (o *Ops) SaveUpload(name string, content io.Reader) (*Upload, error) {
	return o.home.SaveUpload(name, content)
}
