package web

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"strings"
	"time"

	"mdmbatch/internal/ops"
	"mdmbatch/internal/store/task"
	"mdmbatch/problem"
	"mdmbatch/template"
)

func (c *call) ticketPage() error {
	f, err := c.definitionForm()
	if err != nil {
		return err
	}
	return c.page("ticket", f)
}

func (c *call) sendTicket() error {
	f, err := c.definitionForm()
	if err != nil {
		return err
	}
	if err := c.r.ParseForm(); err != nil {
		return unreadable(err)
	}
	f.Given = c.r.PostForm
	t, created, err := c.ticketOf(&f)
	if err != nil {
		// After a lost reply from the database the ticket may exist, so the form keeps its key.
		f.Key = c.r.URL.Query().Get("key")
		return formError{err, "ticket", f}
	}
	return c.showSent(t, created)
}

func (c *call) ticketOf(f *definitionForm) (t task.Task, created bool, err error) {
	var fields []template.Variable
	for _, field := range f.Fields {
		fields = append(fields, template.Variable{Name: field.Name, Value: f.Given.Get("field." + field.Name)})
	}
	for line := range strings.Lines(f.Given.Get("more")) {
		if name, value, ok := strings.Cut(line, "="); ok {
			fields = append(fields, template.Variable{Name: strings.TrimSpace(name), Value: strings.TrimSpace(value)})
		} else if strings.TrimSpace(line) != "" {
			return t, false, problem.WrongCall.Errorf("a line under Other fields has no =. Write each as NAME=value")
		}
	}
	record, err := ops.RecordOf(fields)
	if err != nil {
		return t, false, err
	}
	// Whoever goes back and types another record into the same form means another ticket.
	if key := c.r.URL.Query().Get("key"); key != "" {
		c.r.Header.Set("Idempotency-Key", fmt.Sprintf("%x", sha256.Sum256([]byte(key+f.Given.Encode()))))
	}
	return c.ticket(&taskRequest{Name: f.Name, Variables: variablesIn(f.Given)}, record, 2*time.Second)
}

// variablesIn returns the fields var.NAME that are not empty.
func variablesIn(form url.Values) pairs {
	variables := pairs{}
	for field := range form {
		if name, ok := strings.CutPrefix(field, "var."); ok && form.Get(field) != "" {
			variables[name] = form.Get(field)
		}
	}
	return variables
}
