package submitter

import (
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/valyala/fasthttp"
)

// statusClientClosed is nginx's status for a request whose sender went away before the reply.
const statusClientClosed = 499

const movedAdvice = ", a redirect, which is never followed. Set Submitter.url to the final address; if that is a login page, check Submitter.user and Submitter.password"

// setUpAdvice holds the statuses that turn away every request until a setting is mended. Its redirects
// are those that ask for the same request at another address. A 302 or 303 is also how a server points
// to what it has just made.
var setUpAdvice = map[int]string{
	http.StatusMovedPermanently:     movedAdvice,
	http.StatusTemporaryRedirect:    movedAdvice,
	http.StatusPermanentRedirect:    movedAdvice,
	http.StatusUnauthorized:         ". Check Submitter.user and Submitter.password, or the Submitter.header that holds the token",
	http.StatusForbidden:            ". Check that Submitter.user may call this service",
	http.StatusNotAcceptable:        ". Check that the service answers in the format of the template, or set Submitter.header.Accept",
	http.StatusProxyAuthRequired:    ". Check the login in HTTP_PROXY or HTTPS_PROXY, or the Submitter.header that the proxy asks for",
	http.StatusUnsupportedMediaType: ". Check that the service takes the format of the template, or set Submitter.header.Content-Type",
}

// byStatus categorizes a reply whose status proves that the request was not applied, and reports false
// for any other. Only a failed record's reason gets the quote: the others become the task's reason.
func (c *categorizer) byStatus(header *fasthttp.ResponseHeader, fixedURL bool, quote string) (Reply, bool) {
	status := header.StatusCode()
	reply := Reply{Category: Misconfigured, Status: status, Codes: []string{statusCode(status)}}
	var advice string
	switch {
	case slices.Contains(c.notApplied, status):
		reply.Category, reply.RetryAfter = NotApplied, retryAfter(header, time.Now())
		advice = ": it is busy or down. If this lasts, check the target, or lower Submitter.number or Submitter.rate"
	case setUpAdvice[status] != "":
		advice = setUpAdvice[status]
	case status == http.StatusMethodNotAllowed:
		advice = " to " + c.method + ". Check Submitter.method and the path in Submitter.url"
	case status == http.StatusNotFound && fixedURL:
		advice = ". Check the path in Submitter.url"
	case refusesRecord(status):
		reply.Category, advice = Failed, quote
	default:
		return Reply{}, false
	}
	reply.Reason = c.endpoint.String() + " answered " + statusLine(status) + advice
	return reply, true
}

// refusesRecord is true of every 4xx but the two by which a gateway says that it has stopped waiting.
func refusesRecord(status int) bool {
	if status == http.StatusRequestTimeout || status == statusClientClosed {
		return false
	}
	return status >= http.StatusBadRequest && status < http.StatusInternalServerError
}

// unproven categorizes a reply whose status is no success, and may yet follow a request that was applied.
func (c *categorizer) unproven(header *fasthttp.ResponseHeader, body []byte) Reply {
	status := header.StatusCode()
	var advice string
	if status < http.StatusBadRequest {
		advice = ". A redirect is never followed; if it leads to a login page, check Submitter.url, Submitter.user and Submitter.password"
	}
	reply := newReply(InDoubt, statusCode(status), "%s answered %s. %s%s%s", c.endpoint, statusLine(status), lookItUp, advice, c.quote(body))
	reply.RetryAfter = retryAfter(header, time.Now())
	return reply
}

// retryAfter measures a date against the target's own clock when the reply gives it.
func retryAfter(header *fasthttp.ResponseHeader, now time.Time) time.Duration {
	value := string(header.Peek("Retry-After"))
	if seconds, err := strconv.ParseUint(value, 10, 64); err == nil {
		return time.Duration(min(seconds, math.MaxInt32)) * time.Second
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	if date, err := http.ParseTime(string(header.Peek("Date"))); err == nil {
		now = date
	}
	return max(until.Sub(now), 0)
}

func statusCode(status int) string {
	return "HTTP_" + strconv.Itoa(status)
}

// statusLine uses the standard wording, since the target's own may quote the request.
func statusLine(status int) string {
	return strings.TrimSpace("HTTP " + strconv.Itoa(status) + " " + http.StatusText(status))
}
