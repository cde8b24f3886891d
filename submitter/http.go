package submitter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"
)

// MaxReplySize is the largest reply body, in bytes, that is read. A larger one is no success.
const MaxReplySize = 8 << 20

const defaultTimeout = time.Minute

// httpSubmitter speaks HTTP/1.1 over connections that it keeps itself. fasthttp reads the replies,
// but its client stays out: it repeats requests, and hides whether one was written.
type httpSubmitter struct {
	endpoint    endpoint
	head        head
	dialer      *dialer
	idle        *idleConns
	categorizer *categorizer
	timeout     time.Duration
	// dropped is true from a lost connection until the next whole reply.
	dropped atomic.Bool
}

// HTTP is the Type for http and https URLs. It follows no redirect and never writes a request twice.
// It reaches the target through the proxy that HTTP_PROXY, HTTPS_PROXY and NO_PROXY name, unless the
// target is on loopback.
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
	ctx, cancel := context.WithTimeout(ctx, s.connectTimeout())
	defer cancel()
	if err := s.dialer.probe(ctx); err != nil {
		return errors.New(s.dialer.explain(err).Reason)
	}
	return nil
}

func newHTTPSubmitter(t Target) (*httpSubmitter, error) {
	e, err := parseEndpoint(t.URL)
	if err != nil {
		return nil, err
	}
	h, err := newHead(t, e)
	if err != nil {
		return nil, err
	}
	d, err := newDialer(t, e)
	if err != nil {
		return nil, err
	}
	timeout := cmp.Or(t.Timeout, defaultTimeout)
	return &httpSubmitter{
		endpoint: e, head: h, dialer: d, timeout: timeout,
		idle:        newIdleConns(timeout / 4),
		categorizer: newCategorizer(t, e, h),
	}, nil
}

func (s *httpSubmitter) Submit(req *Request) Reply {
	reply := s.submit(req)
	s.head.conceal(&reply)
	return reply
}

func (s *httpSubmitter) Close() error {
	s.idle.closeAll()
	return nil
}

// connectTimeout leaves most of Submitter.timeout for the reply: a slow connect costs a retry, while
// a reply cut short costs a record in doubt.
func (s *httpSubmitter) connectTimeout() time.Duration {
	return min(s.timeout/2, 10*time.Second)
}

func (s *httpSubmitter) submit(req *Request) Reply {
	path, ok := s.endpoint.pathOf(req.URL)
	if !ok {
		return newReply(Misconfigured, "BAD_URL", "a record's URL leads away from %s. Submitter.url may hold placeholders only in its path and query", s.endpoint)
	}
	start := time.Now()
	c := s.idle.take(start)
	if c == nil {
		var err error
		if c, err = s.connect(); err != nil {
			return s.dialer.explain(err)
		}
	}
	c.out = s.head.appendRequest(c.out[:0], path, req)
	status, err := c.exchange(start.Add(s.timeout), s.head.method == http.MethodHead)
	if err != nil {
		defer c.close()
		return s.broken(c, status, err, len(req.URL) == 0)
	}
	s.dropped.Store(false)
	reply := s.categorizer.categorize(&c.resp, len(req.URL) == 0)
	if s.head.closes || !c.reusable() {
		c.close()
	} else {
		s.idle.put(c)
	}
	return reply
}

func (s *httpSubmitter) connect() (*conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), s.connectTimeout())
	defer cancel()
	c, err := s.dialer.dial(ctx)
	if err != nil || !s.dropped.Load() {
		return c, err
	}
	// A load balancer with no server behind it accepts and hangs up. Seen before the request is
	// written, that is an outage rather than one more record in doubt.
	if err := c.await(time.Now().Add(min(firstWatch, s.timeout/8))); err != nil {
		c.close()
		return nil, fmt.Errorf("it hangs up at once (%w)", err)
	}
	return c, nil
}

// broken says what an exchange that ended without a whole reply means for its record.
func (s *httpSubmitter) broken(c *conn, status int, err error, fixedURL bool) Reply {
	// MDM's body outranks its status, so the part that is missing might have told of a success. It
	// cannot have, if the target hung up before it had the whole request.
	if status != 0 && (s.categorizer.statusOnly || c.cutShort) {
		if reply, ok := s.categorizer.byStatus(&c.resp.Header, fixedURL, ""); ok {
			return reply
		}
	}
	var reply Reply
	switch {
	case !c.answered && refusesCertificate(c.readErr):
		// Under TLS 1.3 the target judges our certificate after we think the handshake done, and
		// before it reads any request.
		return s.dialer.explain(c.readErr)
	case errors.Is(err, errNotWritten):
		s.idle.distrust()
		return s.dialer.explain(err)
	case errors.Is(err, fasthttp.ErrBodyTooLarge):
		reply = s.categorizer.tooLarge()
	case isTimeout(c.readErr):
		reply = newReply(InDoubt, "TIMEOUT", "%s gave no whole reply within %s. %s. If the target is merely slow, raise Submitter.timeout or lower Submitter.number", s.endpoint, s.timeout, lookItUp)
	case c.readErr != nil:
		s.dropped.Store(true)
		s.idle.distrust()
		reply = newReply(InDoubt, "CONNECTION_LOST", "the connection to %s was lost after the request was sent and before the reply was whole (%v). %s", s.endpoint, c.readErr, lookItUp)
	default:
		reply = newReply(InDoubt, "BAD_REPLY", "the reply of %s is not HTTP, or its headers exceed %d KiB. %s. Check the scheme and the port in Submitter.url", s.endpoint, readBufferSize>>10, lookItUp)
	}
	if status != 0 {
		reply.Status, reply.RetryAfter = status, retryAfter(&c.resp.Header, time.Now())
	}
	return reply
}
