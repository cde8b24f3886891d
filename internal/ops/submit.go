package ops

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"mdmbatch/internal/daemon/cluster"
	"mdmbatch/internal/home"
	"mdmbatch/internal/inspect"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
	"mdmbatch/problem"
	"mdmbatch/record"
	"mdmbatch/runtimeoverride"
	"mdmbatch/taskdef"
	"mdmbatch/template"
)

// A Submission is a task as an operator asks for it. Its paths start at the working folder.
type Submission struct {
	// Definition is a name, an id or the path of a job file.
	Definition string
	// Comment is a definition comment, over which the other fields lie.
	Comment           string
	File, SQL, Output string
	// VarsFile holds a NAME=value on each line. Variables lie over it.
	VarsFile  string
	Variables []template.Variable
	Settings  []runtimeoverride.Pair

	// Record, a JSON object, makes the task a ticket.
	Record json.RawMessage
	// By is who asks, or empty for the user of this process.
	By string
	// Remote marks one that has come over the network from the user By. Its paths then mean what they
	// would in a task row, and it cannot name a job file by its path.
	Remote bool
	// RequestKey is a remote submission's Idempotency-Key, or empty.
	RequestKey string
	// Upload, if not nil, is what File names. It is removed when the task is purged.
	Upload *Upload
	// Attended marks a task whose caller waits for it. Unless it is due later, its file is not worth a copy.
	Attended bool

	ProcessID string
	Priority  int
	// DueAt is zero for now.
	DueAt time.Time
}

var processID = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}$`)

// Submit inserts a task. It refuses only a wrong call and an invalid ticket: a task with a bad comment or setting is
// inserted, and fails as it would had it come by SQL.
func (o *Ops) Submit(ctx context.Context, s Submission) (task.Task, error) {
	file, err := o.locate(s)
	if err != nil {
		return task.Task{}, err
	}
	def, err := o.definitionFor(ctx, s)
	if err != nil {
		return task.Task{}, err
	}
	if file.Outside {
		s.Upload = o.home.NewUpload(home.SafeName(file.Path))
		file.Name = s.Upload.Name
	}
	comment, err := o.comment(s, file.Name)
	if err != nil {
		return task.Task{}, err
	}
	ticket := ""
	if s.Record != nil {
		order := task.Order{Task: task.Task{DefinitionID: def.ID}, Definition: def, Comment: comment}
		if ticket, err = inspect.CheckTicket(ctx, o.draft(order), s.Record); err != nil {
			return task.Task{}, err
		}
	}
	row := store.NewTask{
		DefinitionID: def.ID, Comment: comment, ProcessID: s.ProcessID, Priority: s.Priority, DueAt: s.DueAt, Ticket: ticket,
		CreatedBy: cmp.Or(s.By, UserName()), WebUser: s.webUser(), RequestKey: s.RequestKey, Upload: s.Upload.Folder(),
	}
	if file.Outside {
		err = s.Upload.Fill(file.Path)
	} else if s.Upload == nil {
		// In a chain, an earlier task may be meant to write the file. A copy would then send the old one unnoticed.
		err = o.home.TieToFile(&row, comment, s.ProcessID == "" && (!s.Attended || !s.DueAt.IsZero()))
	}
	if err != nil {
		return task.Task{}, err
	}
	// A copy stays after an error, since the row may be there although the reply to its commit was lost.
	id, err := o.store.Insert(ctx, row)
	if err != nil {
		return task.Task{}, err
	}
	cluster.Wake(ctx, o.store)
	return o.store.Task(context.WithoutCancel(ctx), id)
}

// SubmitOnce is Submit, except that a RequestKey which has been seen returns the task that it made then.
func (o *Ops) SubmitOnce(ctx context.Context, s Submission) (t task.Task, created bool, err error) {
	earlier := func() (id int64) {
		if s.RequestKey != "" {
			id, _ = o.store.TaskOfRequest(ctx, s.webUser(), s.RequestKey) // the unique index has the last word
		}
		return id
	}
	id := earlier()
	if id == 0 {
		if t, err = o.Submit(ctx, s); err == nil || o.store.Transient(err) {
			return t, err == nil, err
		} else if id = earlier(); id == 0 {
			return t, false, err
		}
	}
	t, err = o.store.Task(ctx, id)
	return t, false, err
}

func (s Submission) webUser() string {
	if s.Remote {
		return strings.ToLower(s.By)
	}
	return ""
}

func (o *Ops) definitionFor(ctx context.Context, s Submission) (task.Definition, error) {
	if s.Remote {
		return o.store.Definition(ctx, s.Definition)
	}
	return o.home.Definition(ctx, s.Definition)
}

// locate checks a submission, and finds its file.
func (o *Ops) locate(s Submission) (file home.InputFile, err error) {
	if s.ProcessID != "" && !processID.MatchString(s.ProcessID) {
		return file, problem.WrongCall.Errorf("the process id %q cannot name a folder. Use up to 100 letters, digits and _ . - and start with neither . nor -", s.ProcessID)
	}
	// A task row is no place for a secret, not even one that is then refused.
	for _, pair := range s.Settings {
		if name := strings.ToLower(pair.Name); strings.HasSuffix(name, ".password") || strings.HasPrefix(name, "submitter.header.") {
			return file, problem.WrongCall.Errorf("a task may not set %s. Set it in Batch.properties", pair.Name)
		}
	}
	if s.Record != nil && s.File+s.SQL != "" {
		return file, problem.WrongCall.Errorf("a ticket is one record, and reads no file and no query. Give one or the other")
	}
	if s.File == "" || s.Remote {
		return home.InputFile{Name: s.File}, nil
	}
	return o.home.FindInput(s.File)
}

// comment returns the definition comment, with file as its <File> if that is not empty.
func (o *Ops) comment(s Submission, file string) (string, error) {
	variables, err := readVariables(s.VarsFile)
	if err != nil {
		return "", err
	}
	variables = overlay(variables, s.Variables)
	if !utf8.ValidString(s.Comment) {
		return "", problem.WrongCall.Errorf("the comment is not UTF-8. Convert it, and submit again")
	}
	if file+s.SQL+s.Output == "" && len(variables)+len(s.Settings) == 0 {
		return s.Comment, nil
	}
	unparsed := ""
	c, err := taskdef.ParseComment(s.Comment)
	if err != nil {
		// The fault goes into the row as it was typed, where it fails the task.
		c, unparsed = taskdef.Comment{}, "\n"+s.Comment
	}
	if file != "" {
		c.File = file
	}
	if s.SQL != "" {
		if c.File != "" {
			return "", problem.WrongCall.Errorf("the task has both a file and a query, and would read only the file. Give one of them")
		}
		c.SQLOverride = s.SQL
	}
	if s.Output != "" && s.Remote {
		c.OutputURL = s.Output
	} else if s.Output != "" {
		if c.OutputURL, err = filepath.Abs(s.Output); err != nil {
			return "", err
		}
		c.OutputURL = outputName(c.OutputURL, o.home.Settings()) + string(filepath.Separator) // a folder, also when its name has a dot
	}
	c.Variables = overlay(c.Variables, variables)
	c.RuntimeOverride = mergeOverrides(c.RuntimeOverride, s.Settings)
	text, err := c.Format()
	if err != nil {
		return "", problem.WrongCall.Wrap(err)
	}
	return text + unparsed, nil
}

// overlay returns the variables of upper, after those of lower that upper does not name.
func overlay(lower, upper []template.Variable) []template.Variable {
	named := map[string]bool{}
	for _, v := range upper {
		named[record.Fold(v.Name)] = true
	}
	return append(slices.DeleteFunc(lower, func(v template.Variable) bool { return named[record.Fold(v.Name)] }), upper...)
}

func mergeOverrides(text string, changes []runtimeoverride.Pair) string {
	pairs, err := runtimeoverride.Parse(text)
	if err != nil || len(changes) == 0 {
		return text // a fault in it fails the task, whatever is added
	}
	for _, change := range changes {
		pairs = slices.DeleteFunc(pairs, func(p runtimeoverride.Pair) bool { return strings.EqualFold(p.Name, change.Name) })
		pairs = append(pairs, change)
	}
	return runtimeoverride.Format(pairs)
}

// readVariables reads NAME=value lines. Values are taken as they stand, so a Windows path needs no escapes.
func readVariables(path string) (variables []template.Variable, err error) {
	if path == "" {
		return nil, nil
	}
	text, err := readText("file of variables", path, taskdef.MaxCommentSize)
	if err != nil {
		return nil, err
	}
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' || line[0] == '!' {
			continue
		}
		if !utf8.ValidString(line) {
			return nil, problem.WrongCall.Errorf("%s:%d is not UTF-8. Save the file as UTF-8", path, i+1)
		}
		name, value, ok := strings.Cut(line, "=")
		if !ok || name == "" {
			return nil, problem.WrongCall.Errorf("%s:%d is not NAME=value. Mend it, or start it with # to make it a comment", path, i+1)
		}
		variables = append(variables, template.Variable{Name: strings.TrimSpace(name), Value: strings.TrimSpace(value)})
	}
	return variables, nil
}

// UserName returns the name of the user of this process.
func UserName() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return os.Getenv("USER")
}
