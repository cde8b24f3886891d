package web

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"

	"go.uber.org/zap"

	"mdmbatch/internal/inspect"
	"mdmbatch/internal/logging"
	"mdmbatch/problem"
)

// A refusal is an error that only HTTP knows, such as a missing token, with the status that it is answered by.
type refusal struct {
	status int
	error
}

func (r refusal) Unwrap() error { return r.error }

func refuse(status int, format string, args ...any) error {
	return refusal{status, problem.Errorf(format, args...)}
}

var statusOfKind = map[problem.Kind]int{
	problem.WrongCall:  http.StatusBadRequest,
	problem.BadSetting: http.StatusBadRequest,
	problem.BadRecord:  http.StatusUnprocessableEntity,
	problem.NotFound:   http.StatusNotFound,
	problem.Conflict:   http.StatusConflict,
}

// statusOf returns the HTTP status of an error. One that has no kind is a fault of ours.
func (c *call) statusOf(err error) int {
	if r, ok := errors.AsType[refusal](err); ok {
		return r.status
	}
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		return http.StatusRequestEntityTooLarge
	case c.ops.Unavailable(err):
		return http.StatusServiceUnavailable
	}
	return cmp.Or(statusOfKind[problem.KindOf(err)], http.StatusInternalServerError)
}

// An apiError is the body of every refusal of the API.
type apiError struct {
	Error string `json:"error"`
	// Reasons lists what is wrong with a ticket's record.
	Reasons []string `json:"reasons,omitempty"`
}

func (c *call) describe(err error) (status int, body apiError) {
	status = c.statusOf(err)
	body.Error = c.tell(problem.Of(err))
	if invalid, ok := errors.AsType[inspect.InvalidRecord](err); ok {
		for _, reason := range invalid.Reasons {
			body.Reasons = append(body.Reasons, c.tell(reason))
		}
	}
	switch status {
	case http.StatusRequestEntityTooLarge:
		body.Error = fmt.Sprintf("it is too large: a file may have %d MiB (http.maxUploadMiB), and all else %d MiB", c.maxUpload()>>20, maxBody>>20)
	case http.StatusServiceUnavailable:
		body.Error = "the database does not answer. Try again shortly"
	}
	return status, body
}

func (c *call) fail(err error) {
	if c.statusOf(err) == http.StatusInternalServerError && c.r.Context().Err() == nil {
		// The log must hold no record either.
		c.log.Error("a request has failed", logging.Event("http.error"), zap.String("route", c.r.Pattern), zap.Error(problem.Of(err).Concealed()))
	}
	if !c.isAPI() {
		c.failPage(err)
		return
	}
	status, body := c.describe(err)
	if status == http.StatusUnauthorized {
		c.w.Header().Set("WWW-Authenticate", "Bearer")
	}
	_ = c.json(status, body)
}
