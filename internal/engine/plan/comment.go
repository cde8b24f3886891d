package plan

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"mdmbatch/config"
	"mdmbatch/taskdef"
	"mdmbatch/template"
)

// hasSQL reports whether a comment has any of the tags that describe a query.
func hasSQL(c *taskdef.Comment) bool {
	return c.SQLOverride != "" || c.SQLPrefix != "" || c.SQLSuffix != "" || len(c.TaskParameters) > 0
}

// commentDatasource returns the NAME of <InputURL>datasource:NAME</InputURL>.
func commentDatasource(c *taskdef.Comment) (name string, found bool) {
	scheme, name, _ := strings.Cut(c.InputURL, ":")
	if !strings.EqualFold(scheme, "datasource") {
		return "", false
	}
	return strings.TrimSpace(name), true
}

// commentFile returns the path of the file that a comment names, or "" if it names none.
func commentFile(c *taskdef.Comment, s *config.Settings) (string, error) {
	if c.File != "" {
		return FilePath("File", c.File, InputDir(s))
	}
	if _, isDatasource := commentDatasource(c); isDatasource || c.InputURL == "" {
		return "", nil
	}
	return FilePath("InputURL", c.InputURL, InputDir(s))
}

// CommentFile returns the path of the file that a comment names. It returns "" if the comment names none or
// has a fault, or if the name depends on the task's date.
func CommentFile(comment string, s *config.Settings) string {
	c, err := taskdef.ParseComment(comment)
	if err != nil {
		return ""
	}
	path, err := commentFile(&c, s)
	if err != nil || dueDate.MatchString(path) {
		return ""
	}
	return path
}

var dueDate = regexp.MustCompile(`(?i)<<dueDate(:[^<>]*)?>>`)

// fillDates replaces <<dueDate:…>> in the comment's file names and variables. The date is that of the
// schedule's time zone, or else the node's.
func (p *Plan) fillDates() error {
	zone, err := time.LoadLocation(cmp.Or(p.order.Zone, "Local"))
	if err != nil {
		return err
	}
	p.due = p.order.Task.DueAt.In(zone)
	c := &p.comment
	texts := []*string{&c.File, &c.InputURL, &c.OutputURL}
	for i := range c.Variables {
		texts = append(texts, &c.Variables[i].Value)
	}
	dates := template.Sources{Builtins: template.Builtins{Due: p.due}}
	for _, text := range texts {
		*text = dueDate.ReplaceAllStringFunc(*text, func(placeholder string) string {
			date, dateErr := dates.Expand(placeholder)
			err = cmp.Or(err, dateErr)
			return date
		})
	}
	return err
}

// taskHeaders returns the tags of the comment that go with every request, by name.
func (p *Plan) taskHeaders() map[string]string {
	headers := map[string]string{}
	if value := p.comment.BatchProperties; value != "" {
		headers["BatchProperties"] = value
	}
	if value := p.comment.MDMInstance; value != "" {
		headers["MDMInstance"] = value
	}
	return headers
}
