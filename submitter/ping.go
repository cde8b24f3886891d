package submitter

import (
	"bytes"
	"context"
	"net/http"
	"regexp"
	"time"
)

// methodOverride matches the header lines that would have a server take OPTIONS for another method.
var methodOverride = regexp.MustCompile(`(?im)^x-(http-method|http-method-override|method-override):.*\n`)

// GatewayDown reports whether a status is one by which a gateway says that it got no reply from its
// server. That does not show whether the server had the request.
func GatewayDown(status int) bool {
	return status == http.StatusBadGateway || status == http.StatusServiceUnavailable || status == http.StatusGatewayTimeout
}

// Ping sends OPTIONS with no body. Servers need not know that method, so any answer but a gateway's
// counts as up, and so does hanging up, which is how some firewalls refuse a method.
func (s *httpSubmitter) Ping(ctx context.Context) (Reply, bool) {
	connecting, cancel := context.WithTimeout(ctx, s.connectTimeout())
	defer cancel()
	c, err := s.dialer.dial(connecting)
	if err != nil {
		reply := s.dialer.explain(err)
		return reply, reply.Category == NotApplied
	}
	defer c.close()
	stopWatching := context.AfterFunc(ctx, c.close)
	defer stopWatching()

	options := head{method: http.MethodOptions, lines: methodOverride.ReplaceAll(s.head.lines, nil)}
	c.out = options.appendRequest(nil, fixedPart(s.endpoint.path), &Request{})
	status, _ := c.exchange(time.Now().Add(s.timeout), true) // The status and readErr say all that matters.
	switch {
	case GatewayDown(status):
		reply := newReply(NotApplied, statusCode(status), "%s answers %s, so the server behind it is down or busy", s.endpoint, statusLine(status))
		reply.Status, reply.RetryAfter = status, retryAfter(&c.resp.Header, time.Now())
		return reply, true
	case isTimeout(c.readErr):
		return newReply(NotApplied, "TIMEOUT", "%s gives no reply within %s", s.endpoint, s.timeout), true
	}
	return Reply{}, false
}

// fixedPart returns a path and query up to the segment or parameter that holds the first placeholder.
func fixedPart(path []byte) []byte {
	before, _, found := bytes.Cut(path, []byte("<<"))
	switch {
	case !found:
		return path
	case bytes.ContainsRune(before, '?'):
		return before[:bytes.LastIndexAny(before, "?&")]
	}
	return before[:bytes.LastIndexByte(before, '/')+1]
}
