package submitter

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"mdmbatch/submitter/internal/transport"
)

// MaxReplySize is the largest reply body, in bytes, that is read. A larger one is no success.
const MaxReplySize = transport.MaxReplySize

const defaultTimeout = time.Minute

// httpSubmitter joins three parts. The session gives a request its headers and its login, the transport
// carries it, and the reader says what the reply means.
type httpSubmitter struct {
	session   *session
	transport *transport.Transport
	reader    replyReader

	endpoint endpoint
	method   string
	statuses statusTable
	timeout  time.Duration
}

// HTTP is the Type for http and https URLs. It follows no redirect, and writes a request a second time
// only when a 401 has turned it away and the login has changed since. It reaches the target through the
// proxy that HTTP_PROXY, HTTPS_PROXY and NO_PROXY name, unless the target is on loopback.
func HTTP(t Target) (Submitter, error) {
	return newHTTPSubmitter(t)
}

// Probe checks t's settings, connects to it and, under TLS, shakes hands. It sends no request, so it
// cannot tell whether the path and the password are right.
func Probe(ctx context.Context, t Target) error {
	s, err := newHTTPSubmitter(t)
	if err != nil {
		return err
	}
	return s.transport.Probe(ctx)
}

func newHTTPSubmitter(t Target) (*httpSubmitter, error) {
	s := &httpSubmitter{timeout: cmp.Or(t.Timeout, defaultTimeout)}
	var err error
	if s.endpoint, err = parseEndpoint(t.URL); err != nil {
		return nil, err
	}
	if s.method, err = parseMethod(t.Method); err != nil {
		return nil, err
	}
	if s.session, err = newSession(t, s.endpoint); err != nil {
		return nil, err
	}
	s.transport, err = transport.New(transport.Options{
		URL: s.endpoint.url, Timeout: s.timeout, TLSCA: t.TLSCA, TLSCert: t.TLSCert, TLSKey: t.TLSKey,
	})
	if err != nil {
		return nil, err
	}
	s.statuses = statusTable{endpoint: s.endpoint, method: s.method, notApplied: t.NotAppliedStatus}
	s.reader = newReplyReader(t, s.endpoint, s.statuses)
	return s, nil
}

func (s *httpSubmitter) Submit(req *Request) Reply {
	start := time.Now()
	head := s.session.current()
	reply := s.send(req, head, start)
	if refusesLogin(&reply) {
		renewed, err := s.session.renew(head)
		switch {
		case err != nil:
			reply.Reason += ". The login could not be renewed: " + err.Error()
		case renewed == nil:
			// The same login would only be refused again, and might lock its account.
		case time.Since(start) > s.timeout/2:
			// With so little time left the request might end in doubt, so the caller sends it again.
			reply = newReply(NotApplied, reply.Code(), "%s was slow to refuse a login, which has now been renewed", s.endpoint)
		default:
			head = renewed
			reply = s.send(req, head, start)
		}
	}
	head.secrets.conceal(&reply)
	if reply.Category == Misconfigured {
		reply.Reason += withheldNote(s.session.target.Withheld)
	}
	return reply
}

// refusesLogin reports whether a request was turned away for its login, and so was not applied.
func refusesLogin(reply *Reply) bool {
	return reply.Status == http.StatusUnauthorized && (reply.Category == Misconfigured || reply.Category == NotApplied)
}

// send writes a request at most once. The timeout counts from start.
func (s *httpSubmitter) send(req *Request, head *head, start time.Time) Reply {
	path, ok := s.endpoint.pathOf(req.URL)
	if !ok {
		return newReply(Misconfigured, "BAD_URL", "a record's URL leads away from %s. Submitter.url may hold placeholders only in its path and query", s.endpoint)
	}
	fixedURL := len(req.URL) == 0
	response, failure := s.transport.Send(&transport.Request{
		Method: s.method, Path: path, Headers: head.lines, IdempotencyKey: req.Key, Body: req.Body, Close: head.closes,
	}, start)
	if failure != nil {
		return s.withoutWholeReply(failure, fixedURL)
	}
	defer s.transport.Release(&response)
	response.Body = inUTF8(response.Body, response.ContentType())
	reply := s.reader.read(answer{Response: response, fixedURL: fixedURL, secrets: head.secrets})
	reply.Status = response.Status
	return reply
}

// withoutWholeReply says what a failure of the transport means for the request's records.
func (s *httpSubmitter) withoutWholeReply(f *transport.Failure, fixedURL bool) Reply {
	// Where the body outranks the status, the part that is missing might have told of a success. It
	// cannot have, if the target hung up before it had the whole request.
	if f.Status != 0 && (!s.reader.bodyOutranksStatus() || f.Written == transport.Part) {
		if reply, ok := s.statuses.notAppliedBy(f.Status, f.RetryAfter, fixedURL, noQuote); ok {
			return reply
		}
	}
	if f.Written == transport.Nothing {
		return unwritten(f)
	}
	reply := newReply(InDoubt, f.Code, "%v. %v", errors.New(f.Cause), lookItUp)
	if f.Advice != "" {
		reply.Reason += ". " + f.Advice
	}
	reply.Status = f.Status
	reply.RetryAfter = f.RetryAfter
	return reply
}

// unwritten is the outcome of a request that the target provably does not have.
func unwritten(f *transport.Failure) Reply {
	category := NotApplied
	if f.Lasting {
		category = Misconfigured
	}
	return newReply(category, f.Code, "%s. %s", f.Cause, f.Advice)
}

func (s *httpSubmitter) Close() error {
	s.transport.Close()
	return nil
}
