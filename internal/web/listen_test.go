package web

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mdmbatch/config"
	"mdmbatch/internal/testdb"
)

// Nothing is bound here, so a broken guard opens no port.
func TestPlainHTTPStaysOnLoopback(t *testing.T) {
	for _, c := range []struct {
		settings config.HTTP
		refused  bool
	}{
		{config.HTTP{Listen: ":8080"}, true},
		{config.HTTP{Listen: "0.0.0.0:8080"}, true},
		{config.HTTP{Listen: "[::]:8080"}, true},
		{config.HTTP{Listen: "192.0.2.1:8080"}, true},
		{config.HTTP{Listen: "127.0.0.1:8080"}, false},
		{config.HTTP{Listen: "[::1]:8080"}, false},
		{config.HTTP{Listen: ":8080", AllowPlain: true}, false},
		{config.HTTP{Listen: ":8080", TLSCert: "a.pem", TLSKey: "a.key"}, false},
	} {
		if _, err := allowedAddress(c.settings); (err != nil) != c.refused || err != nil && !strings.Contains(err.Error(), "http.allowPlain") {
			t.Errorf("%+v: %v", c.settings, err)
		}
	}
}

// certify writes a new certificate for loopback with its key, and returns a transport that trusts it alone.
func certify(t *testing.T, path string) *http.Transport {
	t.Helper()
	public, private, keyErr := ed25519.GenerateKey(nil)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	certificate, certErr := x509.CreateCertificate(rand.Reader, template, template, public, private)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	text := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	if err := errors.Join(keyErr, certErr, err, os.WriteFile(path, text, 0o600)); err != nil {
		t.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(text)
	return &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}
}

func TestTLS(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "server.pem")
	trusting := certify(t, path)
	if _, _, err := listen(t.Context(), config.HTTP{Listen: "127.0.0.1:0", TLSCert: path}); err == nil || !strings.Contains(err.Error(), "http.tls.key") {
		t.Errorf("a certificate with no key: %v", err)
	}
	d := startDaemon(t, testdb.SQLite(t), "http.tls.cert="+path, "http.tls.key="+path)
	d.client.Transport = trusting
	d.ask("viewer", "GET /api/v1/tasks", "").is(200)
	d.session("viewer")
	d.client.Transport = certify(t, path) // renewed, with no restart
	d.ask("viewer", "GET /api/v1/tasks", "").is(200)
	d.base = strings.Replace(d.base, "https", "http", 1)
	d.ask("", "GET /healthz", "").is(400)
}
