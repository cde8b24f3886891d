package submitter

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"mdmbatch/config"
)

const loginPage = `<!DOCTYPE html><html><body><form><input name="p" type="password"></form></body></html>`

func fatalBody(message string) string {
	return `<m:TCRMService xmlns:m="urn:m"><m:ResponseControl><m:ResultCode>FATAL</m:ResultCode></m:ResponseControl>` +
		`<m:TxResponse><m:TxResult><m:ResultCode>FATAL</m:ResultCode>` +
		`<m:DWLError><m:ReasonCode>12</m:ReasonCode><m:ErrorType>DIERR</m:ErrorType><m:ErrorMessage>first</m:ErrorMessage></m:DWLError>` +
		`<m:DWLError><m:ErrorMessage>` + message + `</m:ErrorMessage><m:ReasonCode>34</m:ReasonCode></m:DWLError>` +
		`</m:TxResult></m:TxResponse></m:TCRMService>`
}

func TestOutcomesOfAReply(t *testing.T) {
	const ok = "HTTP/1.1 200 OK\r\n"
	whole, half := rawReply(200, successBody), successBody[:len(successBody)-20]
	gzipped := func(body string) string {
		return rawReply(200, gzipOf(body), "Content-Encoding: gzip")
	}
	for _, c := range []struct {
		name, reply    string
		categorizer    config.Categorizer
		category       Category
		code, inReason string
	}{
		{"success", whole, "mdm", Succeeded, "", ""},
		{"success under 503", rawReply(503, successBody), "mdm", Succeeded, "", ""},
		{"after 100 Continue", "HTTP/1.1 100 Continue\r\n\r\n" + whole, "mdm", Succeeded, "", ""},
		{"chunked", fmt.Sprintf("%sTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", ok, len(successBody), successBody), "mdm", Succeeded, "", ""},
		{"until close", ok + "\r\n" + successBody, "mdm", Succeeded, "", ""},
		{"gzip", gzipped(successBody), "mdm", Succeeded, "", ""},
		{"identity", rawReply(200, successBody, "Content-Encoding: identity"), "mdm", Succeeded, "", ""},
		{"a charset as the coding", rawReply(503, successBody, "Content-Encoding: UTF-8"), "mdm", Succeeded, "", ""},
		{"after 103 with headers", "HTTP/1.1 103 Early Hints\r\nContent-Length: 5\r\n\r\n" + whole, "mdm", Succeeded, "", ""},
		{"byte-order mark", rawReply(200, "\uFEFF"+successBody), "mdm", Succeeded, "", ""},
		{"large headers", rawReply(200, successBody, "Set-Cookie: a="+strings.Repeat("x", 20<<10)), "mdm", Succeeded, "", ""},
		{"JSON success", rawReply(200, `{"TCRMService":{"ResponseControl":{"ResultCode":"SUCCESS"}}}`), "mdm", Succeeded, "", ""},
		{"JSON FATAL", rawReply(200, `{"TCRMService":{"TxResponse":[{"TxResult":{"ResultCode":"FATAL","DWLError":[{"ReasonCode":7,"ErrorMessage":"no"}]}}]}}`), "mdm", Failed, "7", "7: no"},
		{"FATAL", rawReply(200, fatalBody("a &lt; b")), "mdm", Failed, "12", "12 DIERR: first; 34: a < b"},
		{"FATAL under 500", rawReply(500, fatalBody("x")), "mdm", Failed, "12", "first"},
		{"FATAL under 401", rawReply(401, fatalBody("x")), "mdm", Misconfigured, "HTTP_401", "Submitter.password"},
		{"FATAL in Latin-1", rawReply(200, `<?xml version="1.0" encoding="ISO-8859-1"?>`+fatalBody("caf\xe9")), "mdm", Failed, "12", "café"},
		{"FATAL with a bad character", rawReply(200, fatalBody("\x00\xff")), "mdm", Failed, "12", "first"},
		{"FATAL that quotes a success", rawReply(200, fatalBody("<![CDATA["+successBody+"]]>")), "mdm", Failed, "12", "first"},
		{"one FATAL of two", rawReply(200, strings.Replace(successBody, "SUCCESS", "FATAL", 1)), "mdm", InDoubt, "MIXED_RESULT_CODES", "a part of the request may stand"},
		{"unknown ResultCode", rawReply(200, strings.Replace(successBody, "SUCCESS", "PENDING", 1)), "mdm", InDoubt, "UNKNOWN_RESULT_CODE", ""},
		{"stray ResultCode", rawReply(200, "<a><ResultCode>SUCCESS</ResultCode></a>"), "mdm", InDoubt, "NO_RESULT_CODE", "Submitter.url"},
		{"empty", rawReply(200, ""), "mdm", InDoubt, "NO_RESULT_CODE", ""},
		{"login page", rawReply(200, loginPage), "mdm", InDoubt, "WEB_PAGE", "login page"},
		{"cut with no length", ok + "\r\n" + half, "mdm", InDoubt, "NO_RESULT_CODE", ""},
		{"cut 503", strings.TrimSuffix(rawReply(503, "busy"), "y"), "mdm", InDoubt, "CONNECTION_LOST", ""},
		{"cut 400", strings.TrimSuffix(rawReply(400, successBody), ">"), "mdm", InDoubt, "CONNECTION_LOST", ""},
		{"half a success under 400", rawReply(400, half), "mdm", InDoubt, "HTTP_400", ""},
		{"cut 429 by status", strings.TrimSuffix(rawReply(429, "busy"), "y"), "status", NotApplied, "HTTP_429", ""},
		{"207 by status", rawReply(207, `{"errors":1}`), "status", InDoubt, "HTTP_207", "errors"},
		{"FATAL by status", rawReply(200, fatalBody("x")), "status", Failed, "12", "first"},
		{"a FATAL in a second document by status", rawReply(200, successBody+fatalBody("x")), "status", InDoubt, "NO_RESULT_CODE", ""},
		{"half a FATAL by status", rawReply(200, fatalBody("x")[:200]), "status", InDoubt, "NO_RESULT_CODE", ""},
		{"the word FATAL in plain text by status", rawReply(200, "stored FATAL ATTRACTION"), "status", Succeeded, "", ""},
		{"the word FATAL by status", rawReply(200, `{"level":"FATAL"}`), "status", Succeeded, "", ""},
		{"FATAL under 415", rawReply(415, fatalBody("x")), "mdm", Misconfigured, "HTTP_415", "Content-Type"},
		{"400", rawReply(400, "no such\ncountry"), "mdm", Failed, "HTTP_400", "no such country"},
		{"302", rawReply(302, "", "Location: /login"), "mdm", InDoubt, "HTTP_302", "redirect"},
		{"403", rawReply(403, ""), "mdm", Misconfigured, "HTTP_403", "Submitter.user"},
		{"404", rawReply(404, ""), "mdm", Misconfigured, "HTTP_404", "Submitter.url"},
		{"405", rawReply(405, ""), "mdm", Misconfigured, "HTTP_405", "Submitter.method"},
		{"429", rawReply(429, ""), "mdm", NotApplied, "HTTP_429", ""},
		{"502", rawReply(502, loginPage), "mdm", InDoubt, "HTTP_502", "look the record up"},
		{"201 by status", rawReply(201, "ok", "Content-Type: text/html"), "status", Succeeded, "", ""},
		{"204 by status", "HTTP/1.1 204 No Content\r\n\r\n", "status", Succeeded, "", ""},
		{"422 by status", rawReply(422, `{"error":"no name"}`), "status", Failed, "HTTP_422", "no name"},
		{"500 by status", rawReply(500, successBody), "status", InDoubt, "HTTP_500", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			target := targetAt(answering(t, c.reply))
			target.Categorizer = c.categorizer
			expectReply(t, submitOne(openHTTP(t, target)), c.category, c.code, c.inReason)
		})
	}
}

func TestNotFoundOnARenderedURLFailsTheRecord(t *testing.T) {
	url := answering(t, rawReply(404, ""))
	reply := openHTTP(t, targetAt(url+"/<<ID>>")).Submit(&Request{URL: []byte(url + "/7")})
	expectReply(t, reply, Failed, "HTTP_404", "")
	if reply.Status != 404 {
		t.Errorf("got status %d", reply.Status)
	}
}

func TestNotAppliedStatusReplacesTheDefault(t *testing.T) {
	for status, want := range map[int]Category{502: NotApplied, 503: InDoubt, 429: Failed} {
		target := targetAt(answering(t, rawReply(status, "")))
		target.NotAppliedStatus = []int{502}
		expectReply(t, submitOne(openHTTP(t, target)), want, statusCode(status), "")
	}
}

func TestRetryAfterInSecondsOrAsADate(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"2": 2 * time.Second, "-1": 0, "soon": 0,
		"Sun, 06 Nov 1994 08:50:07 GMT": 30 * time.Second, "Sun, 06 Nov 1994 08:00:00 GMT": 0,
	} {
		url := answering(t, rawReply(429, "", "Retry-After: "+value, "Date: Sun, 06 Nov 1994 08:49:37 GMT"))
		if got := submitOne(openHTTP(t, targetAt(url))).RetryAfter; got != want {
			t.Errorf("%s: got %s, want %s", value, got, want)
		}
	}
}

func TestReasonsAreSafeToStore(t *testing.T) {
	secrets := []string{"hunter2", basic("ann", "hunter2"), "api-key-123"}
	echo := "Müller " + strings.Join(secrets, " ") + strings.Repeat(" é", MaxReasonLength)
	for _, raw := range []string{
		rawReply(200, fatalBody(echo)), rawReply(400, "\x00\xff\x1b"+echo), rawReply(500, echo), rawReply(401, echo), rawReply(503, echo),
	} {
		target := targetAt(answering(t, raw))
		target.User, target.Password, target.Headers = "ann", "hunter2", map[string]string{"X-Key": "api-key-123"}
		reply := submitOne(openHTTP(t, target))
		reason := reply.Reason
		if len(reason) > MaxReasonLength || !utf8.ValidString(reason) || strings.ContainsAny(reason, "\x00\x1b") ||
			slices.ContainsFunc(secrets, func(s string) bool { return strings.Contains(reason, s) }) {
			t.Errorf("unsafe reason %q", reason)
		}
		if quotes := reply.Category == Failed || reply.Category == InDoubt; strings.Contains(reason, "Müller") != quotes {
			t.Errorf("category %d has the reason %q", reply.Category, reason)
		}
	}
}

func TestCaptureFromAReply(t *testing.T) {
	for _, c := range []struct {
		categorizer config.Categorizer
		body        string
		want        []string
	}{
		{"mdm", successBody, []string{"900719925474099312", ""}},
		{"status", `<r xmlns:p="u"><PartyId/><p:PartyId> 007 </p:PartyId><PartyId>8</PartyId><Name>A &amp; <![CDATA[<é>]]></Name></r>`, []string{"007", "A & <é>"}},
		{"status", `{"data":[{"partyId":900719925474099312,"name":null},{"name":"\u00e9"}]}`, []string{"900719925474099312", "é"}},
		{"status", "created", []string{"", ""}},
	} {
		target := targetAt(answering(t, rawReply(200, c.body)))
		target.Categorizer, target.Capture = c.categorizer, []string{"PartyId", "Name"}
		if reply := submitOne(openHTTP(t, target)); reply.Category != Succeeded || !slices.Equal(reply.Captured, c.want) {
			t.Errorf("%s: got %+v, want %q", c.body, reply, c.want)
		}
	}
}
