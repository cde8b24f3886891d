package web

import "net/url"

// A steerForm asks before a steering. Its Tab is the steering's name.
type steerForm struct {
	taskHead
	// Given holds what a refused form, or the link to this one, said.
	Given url.Values
}

func (c *call) steerPage(s steering) error {
	head, err := c.taskHead(s.name)
	if err != nil {
		return err
	}
	return c.page("steer", steerForm{head, c.r.URL.Query()})
}

func (c *call) steerByForm(s steering) error {
	t, err := c.steer(s)
	if err == nil {
		return c.redirect("/tasks/%d", t.ID)
	}
	subject := c.subject // looking the task up again must not name it twice in the log
	head, headErr := c.taskHead(s.name)
	if c.subject = subject; headErr != nil {
		return err
	}
	return formError{err, "steer", steerForm{head, c.r.PostForm}}
}
