package submitter

import (
	"context"
	"io"
	"net"
	"net/http"
	"testing"
	"time"
)

func TestAReplyInDoubtStillSetsTheWait(t *testing.T) {
	reply := submitOne(openHTTP(t, targetAt(answering(t, rawReply(504, "", "Retry-After: 5")))))
	var p Pacer
	now := time.Unix(1e9, 0)
	p.Set(now, 4, 0)
	p.Observe(now, Attempt{Category: reply.Category, RetryAfter: reply.RetryAfter})
	if _, down := p.Down(now); reply.Category != InDoubt || !down || p.HoldUntil().Sub(now) != 5*time.Second {
		t.Errorf("%+v holds until %v; down is %t", reply, p.HoldUntil(), down)
	}
}

func TestOnlyAGatewayErrorToAPingMeansDown(t *testing.T) {
	for raw, want := range map[string]bool{
		rawReply(502, ""): true, rawReply(503, ""): true, rawReply(504, ""): true,
		rawReply(200, ""): false, rawReply(401, ""): false, rawReply(405, ""): false, rawReply(500, ""): false, "": false,
	} {
		s := openHTTP(t, targetAt(answering(t, raw))).(Pinger)
		if _, down := s.Ping(t.Context()); down != want {
			t.Errorf("%q: down is %t", raw, down)
		}
	}
}

func TestAPingThatIsTurnedAwaySaysSo(t *testing.T) {
	target := targetAt(answering(t, rawReply(429, "")))
	target.NotAppliedStatus = []int{429}
	if reply, down := openHTTP(t, target).(Pinger).Ping(t.Context()); down || reply.Category != NotApplied || reply.Status != 429 {
		t.Errorf("got %+v, and down is %t", reply, down)
	}
}

func TestAPingCarriesNoRecord(t *testing.T) {
	for path, want := range map[string]string{
		"/mdm?a=1": "/mdm?a=1", "/party/p<<ID>>/name": "/party/", "/mdm?a=1&id=<<ID>>": "/mdm?a=1", "?id=<<ID>>": "/",
	} {
		url, requests := recording(t)
		target := targetAt(url + path)
		target.Headers = map[string]string{"X-HTTP-Method-Override": "DELETE", "X-Key": "k"}
		openHTTP(t, target).(Pinger).Ping(t.Context())
		r := <-requests
		if r.Method != http.MethodOptions || r.RequestURI != want || r.ContentLength != 0 || r.Header.Get("X-Key") != "k" ||
			r.Header.Get("Idempotency-Key")+r.Header.Get("X-HTTP-Method-Override") != "" {
			t.Errorf("%s: got %s %s with %v", path, r.Method, r.RequestURI, r.Header)
		}
	}
}

func TestAPingEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	target := targetAt(serveRaw(t, func(c net.Conn) {
		readRawRequest(c)
		cancel()
		_, _ = io.Copy(io.Discard, c)
	}))
	target.Timeout = time.Hour
	if reply, _ := openHTTP(t, target).(Pinger).Ping(ctx); reply.Code() == "TIMEOUT" {
		t.Errorf("the ping waited for its timeout: %+v", reply)
	}
}
