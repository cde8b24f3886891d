package submitter

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/valyala/fasthttp"

	"mdmbatch/config"
)

const successBody = `<?xml version="1.0" encoding="UTF-8"?>
<TCRMService xmlns="http://www.ibm.com/mdm/schema"><ResponseControl><ResultCode>SUCCESS</ResultCode>` +
	`<ServiceTime>17</ServiceTime><DWLControl><requesterName>cusadmin</requesterName><requestID>1001</requestID></DWLControl>` +
	`</ResponseControl><TxResponse><RequestType>addParty</RequestType><TxResult><ResultCode>SUCCESS</ResultCode></TxResult>` +
	`<ResponseObject><TCRMPersonBObj><PartyId>900719925474099312</PartyId></TCRMPersonBObj></ResponseObject></TxResponse></TCRMService>`

func targetAt(url string) Target {
	return Target{
		Submitter:   config.Submitter{URL: url, Timeout: 20 * time.Second, NotAppliedStatus: []int{429, 503}},
		ContentType: "application/xml; charset=UTF-8",
	}
}

func openHTTP(t testing.TB, target Target) Submitter {
	t.Helper()
	s, err := HTTP(target)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func submitOne(s Submitter) Reply {
	return s.Submit(&Request{Body: []byte("<a/>"), Key: []byte("k")})
}

func expectReply(t testing.TB, got Reply, category Category, code, inReason string) {
	t.Helper()
	if got.Category != category || got.Code() != code || !strings.Contains(got.Reason, inReason) {
		t.Errorf("got %+v, want category %d, code %q and a reason with %q", got, category, code, inReason)
	}
}

func listenLoopback(t testing.TB) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// serveRaw hands each connection to serve, closes it afterwards, and returns the server's URL.
func serveRaw(t testing.TB, serve func(net.Conn)) string {
	t.Helper()
	listener := listenLoopback(t)
	go func() {
		for {
			c, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer func() { _ = c.Close() }()
				serve(c)
			}()
		}
	}()
	return "http://" + listener.Addr().String()
}

func readRawRequest(c net.Conn) bool {
	req, err := http.ReadRequest(bufio.NewReader(c))
	if err == nil {
		_, err = io.Copy(io.Discard, req.Body)
	}
	return err == nil
}

func rawReply(status int, body string, headers ...string) string {
	headers = append(headers, "Content-Length: "+strconv.Itoa(len(body)))
	return "HTTP/1.1 " + strconv.Itoa(status) + " X\r\n" + strings.Join(headers, "\r\n") + "\r\n\r\n" + body
}

// answering returns the URL of a server that writes reply to a request and hangs up.
func answering(t testing.TB, reply string) string {
	t.Helper()
	return serveRaw(t, func(c net.Conn) {
		if readRawRequest(c) {
			_, _ = io.WriteString(c, reply)
		}
	})
}

// recording returns the URL of a server that succeeds, and the requests that it gets.
func recording(t *testing.T) (string, <-chan *http.Request) {
	t.Helper()
	requests := make(chan *http.Request, 16)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		seen := r.Clone(t.Context())
		seen.Body = io.NopCloser(bytes.NewReader(body))
		requests <- seen
		_, _ = io.WriteString(w, successBody)
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func TestHTTPWritesTheRequest(t *testing.T) {
	url, requests := recording(t)
	target := targetAt(url + "/mdm?x=1")
	target.User, target.Password = "cusadmin", "pä:ss"
	target.Context = map[string]string{"TargetApplication": "tcrm", "Parser": "TCRMService"}
	target.Headers = map[string]string{"parser": "Mine", "Host": "mdm.test"}
	target.TaskHeaders = map[string]string{"MDMInstance": "north"}
	expectReply(t, submitOne(openHTTP(t, target)), Succeeded, "", "")

	r := <-requests
	body, _ := io.ReadAll(r.Body)
	user, password, _ := r.BasicAuth()
	if got := strings.Join([]string{r.Method, r.Host, r.RequestURI, user, password, string(body)}, " "); got != "PUT mdm.test /mdm?x=1 cusadmin pä:ss <a/>" {
		t.Errorf("got %s", got)
	}
	for name, want := range map[string]string{
		"TargetApplication": "tcrm", "Parser": "Mine", "MDMInstance": "north", "Idempotency-Key": "k",
		"Content-Type": "application/xml; charset=UTF-8", "Accept": "application/xml",
	} {
		if got := r.Header.Values(name); len(got) != 1 || got[0] != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

func TestHTTPLogsInFromTheURL(t *testing.T) {
	url, requests := recording(t)
	expectReply(t, submitOne(openHTTP(t, targetAt(strings.Replace(url, "//", "//ann:p%40ss@", 1)))), Succeeded, "", "")
	if user, password, _ := (<-requests).BasicAuth(); user != "ann" || password != "p@ss" {
		t.Errorf("got %s:%s", user, password)
	}
}

func TestHTTPSendsARenderedURLAsItIs(t *testing.T) {
	url, requests := recording(t)
	s := openHTTP(t, targetAt(url+"/party/<<ID>>"))
	for path, want := range map[string]string{
		"/party/../a//b%2Fc/.?q=%26": "/party/../a//b%2Fc/.?q=%26",
		"/party/é x\r\nA: b#top":     "/party/%C3%A9%20x%0D%0AA:%20b",
		"?q=1":                       "/?q=1",
	} {
		if reply := s.Submit(&Request{URL: []byte(url + path)}); reply.Category != Succeeded {
			t.Fatalf("%q: %+v", path, reply)
		}
		if got := (<-requests).RequestURI; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	expectReply(t, s.Submit(&Request{URL: []byte(url + "0/party/1")}), Misconfigured, "BAD_URL", "Submitter.url")
}

func TestHTTPRefusesBadSettings(t *testing.T) {
	type values = map[string]string
	for want, change := range map[string]func(*Target){
		"Set Submitter.url":        func(t *Target) { t.URL = "" },
		"must start with http":     func(t *Target) { t.URL = "127.0.0.1:1/hunter2" },
		"holds a placeholder":      func(t *Target) { t.URL = "http://<<HOST>>/" },
		"cannot be read":           func(t *Target) { t.URL = "http://ann:hunter2/x@127.0.0.1/" },
		"from 1 to 65535":          func(t *Target) { t.URL = "http://127.0.0.1:99999/" },
		"Submitter.method":         func(t *Target) { t.Method = "PUT /" },
		"Set Submitter.user":       func(t *Target) { t.Password = "hunter2" },
		"colon":                    func(t *Target) { t.User = "ann:hunter2" },
		"Remove the header":        func(t *Target) { t.User, t.Headers = "ann", values{"Authorization": "Bearer hunter2"} },
		"not the name of a header": func(t *Target) { t.Headers = values{"My Key": "hunter2"} },
		"decides this header":      func(t *Target) { t.Headers = values{"Content-Length": "1"} },
		"line break":               func(t *Target) { t.TaskHeaders = values{"MDMInstance": "a\r\nX: hunter2"} },
		"<Authorization> would":    func(t *Target) { t.TaskHeaders = values{"Authorization": "x"} },
		"<MDMInstance> would": func(t *Target) {
			t.Headers, t.TaskHeaders = values{"mdminstance": "hunter2"}, values{"MDMInstance": "b"}
		},
		"cannot read Submitter.tls.ca": func(t *Target) { t.TLSCA = "absent.pem" },
		"no PEM certificate":           func(t *Target) { t.TLSCA = "http.go" },
		"needs both":                   func(t *Target) { t.TLSCert = "http.go" },
		"unencrypted key":              func(t *Target) { t.TLSCert, t.TLSKey = "http.go", "http.go" },
	} {
		target := targetAt("https://127.0.0.1:1")
		change(&target)
		if _, err := HTTP(target); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want an error with %q and without the secret", err, want)
		}
	}
}

func TestHTTPHasNoCapOnConnections(t *testing.T) {
	const n = fasthttp.DefaultMaxConnsPerHost + 8
	var arrived, done sync.WaitGroup
	arrived.Add(n)
	s := openHTTP(t, targetAt(serveRaw(t, func(c net.Conn) {
		readRawRequest(c)
		arrived.Done()
		arrived.Wait()
		_, _ = io.WriteString(c, rawReply(200, successBody))
	})))
	for range n {
		done.Go(func() { expectReply(t, submitOne(s), Succeeded, "", "") })
	}
	done.Wait()
}

func BenchmarkHTTP(b *testing.B) {
	server := &fasthttp.Server{Handler: func(ctx *fasthttp.RequestCtx) { ctx.SetBodyString(successBody) }}
	s := openHTTP(b, targetAt(serveRaw(b, func(c net.Conn) { _ = server.ServeConn(c) })))
	for range 3 { // Until the submitter trusts the server to keep connections.
		expectReply(b, submitOne(s), Succeeded, "", "")
	}
	b.ReportAllocs()
	b.SetParallelism(32)
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		req := &Request{Body: []byte(successBody), Key: []byte("12-1-1")}
		for pb.Next() {
			if reply := s.Submit(req); reply.Category != Succeeded {
				b.Errorf("got %+v", reply)
			}
		}
	})
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "requests/s")
}
