package web

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strings"

	"mdmbatch/internal/ops"
	"mdmbatch/problem"
)

// A form is a request's body that can also come as the fields of a form.
type form interface {
	fromForm(url.Values) error
}

// readBody fills body from JSON or from a form. An empty body leaves it as it is. The file of a
// multipart form is stored, and is the caller's to discard.
func (c *call) readBody(body form) (upload *ops.Upload, err error) {
	var values url.Values
	switch {
	case c.isMultipart():
		values, upload, err = c.readParts()
	case !c.isAPI():
		err = c.r.ParseForm()
		values = c.r.PostForm
	default:
		dec := json.NewDecoder(c.r.Body)
		dec.DisallowUnknownFields()
		dec.UseNumber()
		err = dec.Decode(body)
		if errors.Is(err, io.EOF) {
			return nil, nil
		} else if err == nil && dec.More() {
			err = errors.New("it has more than one JSON object")
		}
		return nil, unreadable(err)
	}
	if err == nil {
		err = body.fromForm(values)
	}
	if err != nil {
		upload.Discard()
		return nil, unreadable(err)
	}
	return upload, nil
}

func unreadable(err error) error {
	if err == nil || errors.As(err, new(*http.MaxBytesError)) || errors.As(err, new(refusal)) {
		return err
	}
	if _, notStored := errors.AsType[*fs.PathError](err); notStored {
		return problem.Errorf("the file cannot be stored: %w", err)
	}
	return problem.WrongCall.Errorf("the request cannot be read: %w", err)
}

// readParts streams a multipart form, so that a large file is never in memory.
func (c *call) readParts() (values url.Values, upload *ops.Upload, err error) {
	// Package multipart can take a form that is cut between two parts for a whole one, and confirm may be what is missing.
	c.r.Body = io.NopCloser(io.MultiReader(c.r.Body, strings.NewReader("\r\n"), cutShort{}))
	parts, err := c.r.MultipartReader()
	values = url.Values{}
	for room := int64(maxBody); err == nil; {
		part, partErr := parts.NextPart()
		switch {
		case errors.Is(partErr, io.EOF):
			return values, upload, nil
		case partErr != nil:
			err = partErr
		case part.FileName() != "" && upload != nil:
			err = errors.New("it has two files, and a task takes one")
		case part.FileName() != "":
			upload, err = c.ops.SaveUpload(part.FileName(), http.MaxBytesReader(c.w, part, c.maxUpload()))
		default:
			var text []byte
			text, err = io.ReadAll(http.MaxBytesReader(c.w, part, room))
			room -= int64(len(text) + len(part.FormName()) + 100)
			values.Add(part.FormName(), string(text))
			if room < 0 {
				err = &http.MaxBytesError{Limit: maxBody}
			}
		}
	}
	return values, upload, err
}

// cutShort follows a multipart body, whose last boundary must come before it.
type cutShort struct{}

func (cutShort) Read([]byte) (int, error) { return 0, io.ErrUnexpectedEOF }

func isTrue(text string) bool { return text == "true" || text == "on" || text == "1" }

// pairs are named values. In JSON they may be strings, numbers or booleans.
type pairs map[string]string

func (p *pairs) UnmarshalJSON(data []byte) error {
	var raw map[string]json.RawMessage
	if err := json.Unmarshal(data, &raw); err != nil {
		return err
	}
	*p = pairs{}
	for name, value := range raw {
		var text string
		if json.Unmarshal(value, &text) != nil {
			text = string(value)
			if value[0] == '{' || value[0] == '[' {
				return errors.New(name + " must be a string, a number or a boolean")
			}
		}
		(*p)[name] = text
	}
	return nil
}
