package submitter

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

// replyingTarget returns a target whose server gives every request the same reply.
func replyingTarget(t *testing.T, status int, body string) Target {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}))
	t.Cleanup(server.Close)
	return targetAt(server.URL)
}

func TestAnEchoedSecretIsMaskedInAnySpelling(t *testing.T) {
	const secret = `Zq7/ü+&"x<%41 Wv9`
	inJSON := func(text string) string {
		quoted, _ := json.Marshal(text)
		return strings.NewReplacer("/", `\/`, "ü", `\u00FC`).Replace(string(quoted[1 : len(quoted)-1]))
	}
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	query := url.QueryEscape(secret)
	for _, echo := range []string{
		secret, query, url.PathEscape(secret), url.QueryEscape(query), strings.Replace(query, "%2F", "%2f", 1),
		html.EscapeString(secret), "&#x5A;&#113;" + html.EscapeString(secret[2:]), inJSON(secret), inJSON(html.EscapeString(secret)),
		strings.TrimRight(encode(secret), "="), base64.RawURLEncoding.EncodeToString([]byte(query)),
	} {
		target := replyingTarget(t, http.StatusBadRequest, "before ("+echo+") after")
		target.URL += "/ws?token=" + query
		expectReply(t, submitOne(openHTTP(t, target)), Failed, "HTTP_400", "before (****) after")
	}
	for _, prefix := range []string{"/a", "/ab", "/abc"} {
		encoded := encode(prefix + "?token=" + query + "&v=1")
		target := replyingTarget(t, http.StatusBadRequest, encoded)
		target.URL += "/ws?token=" + query
		if reason := submitOne(openHTTP(t, target)).Reason; !strings.Contains(reason, "****") || strings.Contains(reason, encoded[20:28]) {
			t.Errorf("%s is quoted as %s", encoded, reason)
		}
	}
}

func TestNoPartOfASecretSurvivesClipping(t *testing.T) {
	const secret = "Zq7Zq7Zq7Zq7Zq7Zq7"
	for _, body := range []string{
		strings.Repeat("x", maxQuoteLength-12) + secret,
		strings.Repeat(" ", longestProse-8) + secret,
		"<TCRMService><ResponseControl><ResultCode>FATAL</ResultCode></ResponseControl><TxResponse><TxResult><DWLError><ReasonCode>" +
			strings.Repeat("x", maxCodeLength-12) + secret + "</ReasonCode></DWLError></TxResult></TxResponse></TCRMService>",
	} {
		target := replyingTarget(t, http.StatusBadRequest, body)
		target.URL += "/hooks/" + secret
		if reply := fmt.Sprint(submitOne(openHTTP(t, target))); strings.Contains(reply, "Zq7") || !strings.Contains(reply, "****") {
			t.Errorf("the reply is %s", reply)
		}
	}
}

func TestACaptureLosesSecretsAndNothingElse(t *testing.T) {
	for captured, want := range map[string]string{
		"/customers/12?key=opensesame": "/customers/12?key=****",
		"4711":                         "****",
		"99471100":                     "99471100",
		"/mdm2024prod/x7Kq92Lm4/12":    "/mdm2024prod/****/12",
		"north-europe":                 "north-europe",
	} {
		target := replyingTarget(t, http.StatusOK, strings.Replace(successBody, "900719925474099312", captured, 1))
		target.URL += "/mdm2024prod/x7Kq92Lm4/customers?key=opensesame&region=north-europe"
		target.User, target.Password, target.Capture = "ann", "4711", []string{"PartyId"}
		if got := submitOne(openHTTP(t, target)).Captured; len(got) != 1 || got[0] != want {
			t.Errorf("%s is captured as %q", captured, got)
		}
	}
}

func TestARefusedLoginSaysWhatWasWithheld(t *testing.T) {
	target := replyingTarget(t, http.StatusUnauthorized, "")
	target.Withheld = []string{"Submitter.password", "Submitter.user"}
	expectReply(t, submitOne(openHTTP(t, target)), Misconfigured, "HTTP_401", "withheld from this one: Submitter.password, Submitter.user")
}

func TestTheOutcomeOfEachRecordIsMaskedToo(t *testing.T) {
	echo := fixedReply{PerRecord: []Reply{{Category: Failed, Reason: "no hunter2 here"}}}
	target := targetAt("own:")
	target.Password = "hunter2"
	s, err := Masked(func(Target) (Submitter, error) { return echo, nil })(target)
	if err != nil {
		t.Fatal(err)
	}
	expectReply(t, submitOne(s).PerRecord[0], Failed, "", "no **** here")
}
