package submitter

import (
	"bufio"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// selfSigned returns a certificate for 127.0.0.1 and mdm.test, and a file that holds it and its key.
func selfSigned(t *testing.T) (tls.Certificate, string) {
	t.Helper()
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	public, private, err := ed25519.GenerateKey(nil)
	check(err)
	form := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, DNSNames: []string{"mdm.test"}}
	der, err := x509.CreateCertificate(rand.Reader, form, form, public, private)
	check(err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	check(err)
	text := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	path := filepath.Join(t.TempDir(), "cert.pem")
	check(os.WriteFile(path, text, 0o600))
	cert, err := tls.X509KeyPair(text, text)
	check(err)
	return cert, path
}

// expectBoth checks that Probe and Submit see the same fault, or none.
func expectBoth(t *testing.T, target Target, category Category, code, inReason string) {
	t.Helper()
	err := Probe(t.Context(), target)
	if (err == nil) != (category == Succeeded) || err != nil && !strings.Contains(err.Error(), inReason) {
		t.Errorf("Probe gave %v, want %q", err, inReason)
	}
	s := openHTTP(t, target)
	for range 4 {
		expectReply(t, submitOne(s), category, code, inReason)
	}
}

func TestHTTPOverTLS(t *testing.T) {
	t.Parallel()
	for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
		t.Run(tls.VersionName(version), func(t *testing.T) {
			serverCert, ca := selfSigned(t)
			clientCert, client := selfSigned(t)
			_, stranger := selfSigned(t)
			var requests atomic.Int64
			server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				requests.Add(1)
				_, _ = io.WriteString(w, successBody)
			}))
			server.Config.ErrorLog = log.New(io.Discard, "", 0)
			server.TLS = &tls.Config{
				Certificates: []tls.Certificate{serverCert}, MaxVersion: version,
				ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool(),
			}
			server.TLS.ClientCAs.AddCert(clientCert.Leaf)
			server.StartTLS()
			defer server.Close()

			target := targetAt(server.URL)
			expectBoth(t, target, Misconfigured, "BAD_CERTIFICATE", "Submitter.tls.ca")
			target.TLSCA = ca
			expectBoth(t, target, Misconfigured, "TLS", "Submitter.tls.cert")
			target.TLSCert, target.TLSKey = stranger, stranger
			expectBoth(t, target, Misconfigured, "TLS", "Submitter.tls.cert")
			target.TLSCert, target.TLSKey = client, client
			expectBoth(t, target, Succeeded, "", "")
			if got := requests.Load(); got != 4 {
				t.Errorf("the target got %d requests, want 4: none from Probe, none refused", got)
			}
		})
	}
}

func TestHTTPSToAPlainPort(t *testing.T) {
	url, _ := recording(t)
	expectBoth(t, targetAt(strings.Replace(url, "http", "https", 1)), Misconfigured, "TLS", "does not speak TLS")
}

func TestHTTPTargetDown(t *testing.T) {
	listener := listenLoopback(t)
	_ = listener.Close()
	target := targetAt("http://ann:hunter2@" + listener.Addr().String() + "/mdm?token=x")
	expectBoth(t, target, NotApplied, "UNREACHABLE", "cannot connect to http://"+listener.Addr().String()+": ")
}

func TestHTTPThroughAProxy(t *testing.T) {
	serverCert, ca := selfSigned(t)
	// The proxy plays the target too, so the names below are never looked up.
	proxy := serveRaw(t, func(c net.Conn) {
		req, err := http.ReadRequest(bufio.NewReader(c))
		switch {
		case err != nil || req.Method != http.MethodConnect:
			return
		case req.Header.Get("Proxy-Authorization") != "Basic "+basic("ann", "hunter2"):
			_, _ = io.WriteString(c, rawReply(407, ""))
			return
		case req.Host == "down.test:80":
			_, _ = io.WriteString(c, rawReply(502, ""))
			return
		}
		_, _ = io.WriteString(c, "HTTP/1.1 200 Connection established\r\n\r\n")
		if req.Host == "mdm.test:443" {
			c = tls.Server(c, &tls.Config{Certificates: []tls.Certificate{serverCert}})
		}
		for readRawRequest(c) {
			_, _ = io.WriteString(c, rawReply(200, successBody))
		}
	})
	setProxy := func(url string) {
		for name, value := range map[string]string{"HTTP_PROXY": url, "HTTPS_PROXY": url, "NO_PROXY": "direct.test"} {
			t.Setenv(name, value)
			t.Setenv(strings.ToLower(name), value)
		}
	}
	setProxy(strings.Replace(proxy, "//", "//ann:hunter2@", 1))
	secure := targetAt("https://mdm.test/")
	secure.TLSCA = ca
	expectBoth(t, secure, Succeeded, "", "")
	expectBoth(t, targetAt("http://mdm.test/"), Succeeded, "", "")
	expectBoth(t, targetAt("http://down.test/"), NotApplied, "UNREACHABLE", "502")

	setProxy(proxy)
	expectBoth(t, targetAt("http://mdm.test/"), Misconfigured, "PROXY", "HTTP_PROXY")
	loopback, _ := recording(t)
	expectBoth(t, targetAt(loopback), Succeeded, "", "")

	setProxy("socks5://" + strings.TrimPrefix(serveRaw(t, serveSOCKS), "http://"))
	expectBoth(t, targetAt("http://mdm.test/"), Succeeded, "", "")
}

// serveSOCKS grants a SOCKS5 connection to mdm.test, and then plays that target.
func serveSOCKS(c net.Conn) {
	for _, turn := range [][2]string{
		{"\x05\x01\x00", "\x05\x00"},
		{"\x05\x01\x00\x03\x08mdm.test\x00\x50", "\x05\x00\x00\x01\x7f\x00\x00\x01\x00\x50"},
	} {
		got := make([]byte, len(turn[0]))
		if _, err := io.ReadFull(c, got); err != nil || string(got) != turn[0] {
			return
		}
		_, _ = io.WriteString(c, turn[1])
	}
	for readRawRequest(c) {
		_, _ = io.WriteString(c, rawReply(200, successBody))
	}
}
