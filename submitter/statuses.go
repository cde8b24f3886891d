package submitter

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"mdmbatch/problem"
	"mdmbatch/submitter/internal/transport"
)

// A statusTable says what an HTTP status proves, whichever reader asks. docs/guarantees.md shows it.
type statusTable struct {
	endpoint endpoint
	method   string
	// notApplied is Submitter.notAppliedStatus.
	notApplied []int
}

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

// notAppliedBy gives the outcome of a status which proves that the request was not applied, and reports
// false for any other. Only a failed record's reason gets the quote: the others become the task's reason.
func (t *statusTable) notAppliedBy(status int, retryAfter time.Duration, fixedURL bool, quote error) (Reply, bool) {
	reply := Reply{Category: Misconfigured, Status: status, Codes: []string{statusCode(status)}}
	var advice string
	switch {
	case slices.Contains(t.notApplied, status):
		reply.Category = NotApplied
		reply.RetryAfter = retryAfter
		advice = ": it is busy or down. If this lasts, check the target, or lower Submitter.number or Submitter.rate"
	case setUpAdvice[status] != "":
		advice = setUpAdvice[status]
	case status == http.StatusMethodNotAllowed:
		advice = " to " + t.method + ". Check Submitter.method and the path in Submitter.url"
	case status == http.StatusNotFound && fixedURL:
		advice = ". Check the path in Submitter.url"
	case refusesRecord(status):
		reply.Category = Failed
	default:
		return Reply{}, false
	}
	reason := problem.Errorf("%s answered %s%s", t.endpoint, transport.StatusLine(status), advice)
	if reply.Category == Failed {
		reason = problem.Errorf("%w%w", reason, quote)
	}
	reply.setReason(reason)
	return reply, true
}

// refusesRecord is true of every 4xx but the two by which a gateway says that it has stopped waiting.
func refusesRecord(status int) bool {
	if status == http.StatusRequestTimeout || status == statusClientClosed {
		return false
	}
	return status >= http.StatusBadRequest && status < http.StatusInternalServerError
}

// unproven is the outcome of a reply whose status is no success, and may yet follow a request that was applied.
func (t *statusTable) unproven(a *answer) Reply {
	var advice string
	if a.Status < http.StatusBadRequest {
		advice = ". A redirect is never followed; if it leads to a login page, check Submitter.url, Submitter.user and Submitter.password"
	}
	reply := newReply(InDoubt, statusCode(a.Status), "%s answered %s. %s%s%s", t.endpoint, a.statusLine(), lookItUp, advice, a.quote())
	reply.RetryAfter = a.RetryAfter()
	return reply
}

func statusCode(status int) string {
	return "HTTP_" + strconv.Itoa(status)
}
