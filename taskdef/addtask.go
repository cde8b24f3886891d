package taskdef

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// An AddTask is what an addTask request, a job file of IBM's batch processor, asks for.
type AddTask struct {
	DefinitionID int64
	// Priority is nil when the request leaves it open.
	Priority *int
	// Due is zero for now.
	Due time.Time
	// Comment is the definition comment, with its placeholders as they were written.
	Comment string
}

// barePlaceholder matches a placeholder, which is not XML, and the sections in which it needs no escape.
var barePlaceholder = regexp.MustCompile(`(?s)<!\[CDATA\[.*?\]\]>|<!--.*?-->|<<[^<>]+>>`)

// ParseAddTask reads an addTask request. A date without an offset is in the given zone.
func ParseAddTask(text string, zone *time.Location) (a AddTask, err error) {
	if !utf8.ValidString(text) {
		return a, errors.New("it is not UTF-8. Save the file as UTF-8")
	}
	fields, err := addTaskFields(text)
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		return a, fmt.Errorf("line %d is not well-formed XML: %s. If the comment holds < or &, wrap it in <![CDATA[ ]]>", syntax.Line, syntax.Msg)
	}
	if err != nil {
		return a, err
	}
	for _, name := range []string{"TaskBObj", "TCRMTxType", "TaskDefinitionId", "PriorityType", "TaskDueDate"} {
		if len(fields[name]) > 1 {
			return a, fmt.Errorf("<%s> is given twice. Give each task a file of its own, with one of each element", name)
		}
	}
	value := func(name string) string { return strings.Join(fields[name], "") }
	for _, name := range []string{"TaskBObj", "TaskDefinitionId", "CommentText"} {
		if fields[name] == nil {
			return a, fmt.Errorf("it has no <%s>. Give an addTask request, whose TaskBObj has a TaskDefinitionId and a TaskCommentBObj/CommentText", name)
		}
	}
	if kind := value("TCRMTxType"); kind != "" && !strings.EqualFold(kind, "addTask") {
		return a, fmt.Errorf("its TCRMTxType is %s. Give an addTask request", excerpt(kind))
	}
	if a.DefinitionID, err = strconv.ParseInt(value("TaskDefinitionId"), 10, 64); err != nil {
		return a, fmt.Errorf("<TaskDefinitionId> is %q. Give the number of a definition", excerpt(value("TaskDefinitionId")))
	}
	if p := value("PriorityType"); p != "" && !strings.EqualFold(p, "<<PriorityType>>") {
		const most = 1_000_000_000 // leaves a chain room to count on, in a 32-bit column
		n, err := strconv.Atoi(p)
		if err != nil || n > most || n < -most {
			return a, fmt.Errorf("<PriorityType> is %q. Give a whole number up to %d, or <<PriorityType>>", excerpt(p), most)
		}
		a.Priority = &n
	}
	if a.Due, err = parseDueDate(value("TaskDueDate"), zone); err != nil {
		return a, err
	}
	for _, later := range fields["CommentText"][1:] {
		if elements, _ := scanComment(later); len(elements) > 0 {
			return a, fmt.Errorf("a later CommentText holds <%s>, and only the first defines the task. Move the tags into the first", elements[0].tag.name)
		}
	}
	a.Comment = fields["CommentText"][0]
	_, err = ParseComment(a.Comment)
	return a, err
}

// addTaskFields returns the texts of the elements that matter, by their names without a prefix.
func addTaskFields(text string) (map[string][]string, error) {
	d := xml.NewDecoder(strings.NewReader(barePlaceholder.ReplaceAllStringFunc(text, func(m string) string {
		if !strings.HasPrefix(m, "<<") {
			return m
		}
		return "&lt;&lt;" + m[2:len(m)-2] + "&gt;&gt;"
	})))
	d.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil } // the text is already decoded
	fields := map[string][]string{}
	path := []string{""}
	for {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return fields, nil
		}
		if err != nil {
			return nil, err
		}
		switch t := token.(type) {
		case xml.EndElement:
			path = path[:len(path)-1]
		case xml.StartElement:
			name := t.Name.Local
			value := ""
			switch path[len(path)-1] + "/" + name {
			case "TCRMTx/TCRMTxType", "TaskBObj/TaskDefinitionId", "TaskBObj/PriorityType", "TaskBObj/TaskDueDate", "TaskCommentBObj/CommentText":
				if value, err = innerText(d, true); err != nil {
					return nil, err
				}
			default:
				path = append(path, name)
				if name != "TaskBObj" {
					continue
				}
			}
			fields[name] = append(fields[name], strings.TrimSpace(value))
		}
	}
}

// innerText reads to the end of an element. With tags, its children become the tags of a comment.
func innerText(d *xml.Decoder, tags bool) (string, error) {
	var b strings.Builder
	for {
		token, err := d.Token()
		if err != nil {
			return "", err
		}
		switch t := token.(type) {
		case xml.EndElement:
			return b.String(), nil
		case xml.CharData:
			b.Write(t)
		case xml.StartElement:
			known := findTag(t.Name.Local)
			if !tags {
				return "", fmt.Errorf("<%s> stands inside another tag of the comment. Move it out, or wrap the value in <![CDATA[ ]]>", excerpt(t.Name.Local))
			}
			if known == nil {
				return "", unknownTag(t.Name.Local)
			}
			value, err := innerText(d, false)
			if err == nil {
				value, err = formatTag(known, value)
			}
			if err != nil {
				return "", err
			}
			b.WriteString(value)
		}
	}
}

// parseDueDate reads a TaskDueDate. The layouts name no fraction of a second, since time.Parse accepts one anyway.
func parseDueDate(text string, zone *time.Location) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{"2006-01-02T15:04:05", time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04", time.DateOnly, "2006-01-02-15.04.05"} {
		if t, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), zone); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("<TaskDueDate> is %q. Write it as 2030-01-31 22:00:00.000, or leave it empty for now", excerpt(text))
}

var chainPlaceholder = regexp.MustCompile(`(?i)<<(ProcessId|PriorityType|requesterName)>>`)

// FillComment returns the comment with the chain's values in place of <<ProcessId>>, <<PriorityType>>
// and <<requesterName>>. SQL keeps the two that are text, since a task binds them itself.
func (a AddTask) FillComment(processID string, priority int, requesterName string) (string, error) {
	if !chainPlaceholder.MatchString(a.Comment) {
		return a.Comment, nil
	}
	c, err := ParseComment(a.Comment)
	if err != nil {
		return "", err
	}
	values := map[string]string{"<<processid>>": processID, "<<prioritytype>>": strconv.Itoa(priority), "<<requestername>>": requesterName}
	texts := []*string{}
	for i := range tags {
		if tags[i].field != nil {
			texts = append(texts, tags[i].field(&c))
		}
	}
	for i := range c.TaskParameters {
		texts = append(texts, &c.TaskParameters[i])
	}
	for i := range c.Variables {
		texts = append(texts, &c.Variables[i].Value)
	}
	for _, text := range texts {
		isSQL := slices.Contains([]*string{&c.SQLOverride, &c.SQLPrefix, &c.SQLSuffix}, text)
		*text = chainPlaceholder.ReplaceAllStringFunc(*text, func(m string) string {
			if isSQL && !strings.EqualFold(m, "<<PriorityType>>") {
				return m
			}
			return values[strings.ToLower(m)]
		})
	}
	return c.Format()
}
