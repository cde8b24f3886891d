package submitter

import (
	"bytes"
	"errors"
	"net/http"
	"regexp"

	"github.com/valyala/fasthttp"

	"mdmbatch/config"
)

// passwordField marks the page with which a single sign-on gateway answers in the target's place.
var passwordField = regexp.MustCompile(`(?i)<input\s[^>]*type\s*=\s*["']?password`)

// A categorizer says what a reply means for its record.
type categorizer struct {
	endpoint   endpoint
	method     string
	statusOnly bool
	notApplied []int
	capture    [][]byte
	secrets    *masker
}

func newCategorizer(t Target, e endpoint, h head) *categorizer {
	c := &categorizer{
		endpoint: e, method: h.method, statusOnly: t.Categorizer == config.ByStatus,
		notApplied: t.NotAppliedStatus, secrets: h.secrets,
	}
	for _, name := range t.Capture {
		c.capture = append(c.capture, []byte(name))
	}
	return c
}

func (c *categorizer) categorize(resp *fasthttp.Response, fixedURL bool) Reply {
	var reply Reply
	// A body that cannot be unpacked counts as empty, which leaves the status to decide.
	body, err := resp.BodyUncompressedWithLimit(MaxReplySize)
	if errors.Is(err, fasthttp.ErrContentEncodingUnsupported) {
		body = resp.Body() // fasthttp knows neither "identity" nor the charset that some servers put there
	}
	body = inUTF8(body, resp.Header.ContentType())
	switch {
	case errors.Is(err, fasthttp.ErrBodyTooLarge):
		reply = c.tooLarge()
	case c.statusOnly:
		reply = c.byStatusAlone(&resp.Header, body, fixedURL)
	default:
		reply = c.byResultCode(&resp.Header, body, fixedURL)
	}
	reply.Status = resp.StatusCode()
	return reply
}

// byResultCode lets the body outrank the status: MDM sends a FATAL under 200 or 500, and a request
// that it calls a success must not be sent again whatever a gateway makes of the status.
func (c *categorizer) byResultCode(header *fasthttp.ResponseHeader, body []byte, fixedURL bool) Reply {
	found := readContent(body, c.capture)
	status := header.StatusCode()
	if found.applied() {
		return c.success(&found)
	}
	// A fault of the set-up, such as a refused login, is not the record's, even when it comes as a FATAL.
	setUpRefused := found.results == resultFatal && setUpAdvice[status] != ""
	if found.refused() && !setUpRefused {
		return refusal(found.errors)
	}
	if found.results == 0 && !mentionsSuccess(body) || setUpRefused {
		if reply, ok := c.byStatus(header, fixedURL, c.quote(body)); ok {
			return reply
		}
	}
	switch {
	case found.results != 0:
		return c.unclearCodes(&found, body)
	case status >= http.StatusMultipleChoices:
		return c.unproven(header, body)
	case found.fault:
		return c.soapFault(status, body)
	case isHTML(header, body):
		return c.webPage(status)
	}
	return newReply(InDoubt, "NO_RESULT_CODE", "%s answered %s, but not with a whole MDM reply that has a ResultCode. %s. Check that Submitter.url names the service itself%s", c.endpoint, statusLine(status), lookItUp, c.quote(body))
}

func (c *categorizer) byStatusAlone(header *fasthttp.ResponseHeader, body []byte, fixedURL bool) Reply {
	status := header.StatusCode()
	if status >= http.StatusMultipleChoices {
		if reply, ok := c.byStatus(header, fixedURL, c.quote(body)); ok {
			return reply
		}
		return c.unproven(header, body)
	}
	if status == http.StatusMultiStatus {
		return newReply(InDoubt, statusCode(status), "%s answered %s, so parts of the request may have been refused. %s%s", c.endpoint, statusLine(status), lookItUp, c.quote(body))
	}
	// MDM sends its refusals under 200, and no setting makes a success of one.
	if bytes.Contains(body, []byte("FATAL")) && readContent(body, nil).results&resultFatal != 0 {
		return c.byResultCode(header, body, fixedURL)
	}
	if bytes.Contains(body, []byte("Fault")) && readContent(body, nil).fault {
		return c.soapFault(status, body)
	}
	if isHTML(header, body) && passwordField.Match(body) {
		return c.webPage(status)
	}
	reply := Reply{Category: Succeeded}
	if len(c.capture) > 0 {
		reply.Captured = readContent(body, c.capture).captured
	}
	return reply
}

func (c *categorizer) webPage(status int) Reply {
	return newReply(InDoubt, "WEB_PAGE", "%s answered %s with a web page, perhaps a login page. %s. Check Submitter.url, Submitter.user and Submitter.password", c.endpoint, statusLine(status), lookItUp)
}

func (c *categorizer) soapFault(status int, body []byte) Reply {
	return newReply(InDoubt, "SOAP_FAULT", "%s answered %s with a SOAP fault. %s%s", c.endpoint, statusLine(status), lookItUp, c.quote(body))
}

func (c *categorizer) tooLarge() Reply {
	return newReply(InDoubt, "REPLY_TOO_LARGE", "the reply of %s is larger than the limit of %d MiB. %s. Have the template ask for less detail", c.endpoint, MaxReplySize>>20, lookItUp)
}

// mentionsSuccess reports whether a body that cannot be read may be what is left of a success.
func mentionsSuccess(body []byte) bool {
	return bytes.Contains(body, []byte("ResultCode")) && (bytes.Contains(body, []byte("SUCCESS")) || bytes.Contains(body, []byte("WARNING")))
}

func isHTML(header *fasthttp.ResponseHeader, body []byte) bool {
	return bytes.HasPrefix(header.ContentType(), []byte("text/html")) || hasHTMLStart(body)
}

func hasHTMLStart(body []byte) bool {
	body = bytes.TrimSpace(body)
	starts := func(s string) bool { return len(body) >= len(s) && bytes.EqualFold(body[:len(s)], []byte(s)) }
	return starts("<!doctype html") || starts("<html")
}
