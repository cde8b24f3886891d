package submitter

import (
	"bytes"
	"net/http"
	"regexp"
)

// passwordField marks the page with which a single sign-on gateway answers in the target's place.
var passwordField = regexp.MustCompile(`(?i)<input\s[^>]*type\s*=\s*["']?password`)

// A statusReader serves resultCategorizer=status. It takes a 2xx for a success, unless the body plainly says otherwise.
type statusReader struct {
	endpoint endpoint
	statuses statusTable
	// mdm reads a refusal of MDM, which comes under 200. No setting makes a success of one.
	mdm *mdmReader
}

func (*statusReader) bodyOutranksStatus() bool { return false }

func (r *statusReader) read(a answer) Reply {
	// Looking for a word first spares most replies a parse.
	switch {
	case a.Status >= http.StatusMultipleChoices:
		if reply, ok := r.statuses.notAppliedBy(a.Status, a.RetryAfter(), a.fixedURL, a.quote()); ok {
			return reply
		}
		return r.statuses.unproven(&a)
	case a.Status == http.StatusMultiStatus:
		return newReply(InDoubt, statusCode(a.Status), "%s answered %s, so parts of the request may have been refused. %s%s", r.endpoint, a.statusLine(), lookItUp, a.quote())
	case bytes.Contains(a.Body, []byte("FATAL")) && mayHoldFatal(a.Body):
		return r.mdm.read(a)
	case bytes.Contains(a.Body, []byte("Fault")) && readContent(a.Body, nil).fault:
		return faultReply(r.endpoint, &a)
	case a.isHTML() && passwordField.Match(a.Body):
		return webPage(r.endpoint, &a)
	}
	reply := Reply{Category: Succeeded}
	if len(r.mdm.capture) > 0 {
		reply.Captured = readContent(a.Body, r.mdm.capture).captured
	}
	return reply
}

// mayHoldFatal reports whether a body with the word FATAL has it as a ResultCode. Of one that is cut off, or is
// several documents, that cannot be ruled out if it names a ResultCode at all.
func mayHoldFatal(body []byte) bool {
	if readContent(body, nil).results&resultFatal != 0 {
		return true
	}
	_, err := parseContent(bytes.TrimPrefix(body, byteOrderMark), nil)
	return err != nil && bytes.Contains(body, []byte("ResultCode"))
}
