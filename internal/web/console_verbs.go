package web

import "net/url"

// A verbForm asks before a verb is applied. Its Tab is the verb's name.
type verbForm struct {
	taskHead
	// Given holds what a refused form, or the link to this one, said.
	Given url.Values
}

func (c *call) verbPage(v verb) error {
	head, err := c.taskHead(v.name)
	if err != nil {
		return err
	}
	return c.page("verb", verbForm{head, c.r.URL.Query()})
}

func (c *call) applyByForm(v verb) error {
	t, err := c.apply(v)
	if err == nil {
		return c.redirect("/tasks/%d", t.ID)
	}
	// Looking the task up again must not name it twice in the log.
	subject := c.subject
	head, headErr := c.taskHead(v.name)
	c.subject = subject
	if headErr != nil {
		return err
	}
	return formError{err, "verb", verbForm{head, c.r.PostForm}}
}
