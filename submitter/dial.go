package submitter

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"time"
)

// verdictWait is how long Probe gives a target to refuse our certificate under TLS 1.3.
const verdictWait = 500 * time.Millisecond

// A dialer opens connections to one target.
type dialer struct {
	endpoint endpoint
	proxy    *url.URL    // nil for a direct connection
	tls      *tls.Config // nil for http
}

func newDialer(t Target, e endpoint) (*dialer, error) {
	proxy, err := proxyFor(e)
	if err != nil {
		return nil, err
	}
	d := &dialer{endpoint: e, proxy: proxy}
	if e.url.Scheme == "https" {
		d.tls, err = tlsConfig(t, e.url.Hostname())
	}
	return d, err
}

func tlsConfig(t Target, host string) (*tls.Config, error) {
	config := &tls.Config{ServerName: host, MinVersion: tls.VersionTLS12, ClientSessionCache: tls.NewLRUClientSessionCache(1)}
	if t.TLSCA != "" {
		pem, err := os.ReadFile(t.TLSCA)
		if err != nil {
			return nil, fmt.Errorf("cannot read Submitter.tls.ca: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no PEM certificate. Submitter.tls.ca needs a file with a BEGIN CERTIFICATE line; convert a DER, JKS or PKCS#12 file first", t.TLSCA)
		}
	}
	if (t.TLSCert == "") != (t.TLSKey == "") {
		return nil, errors.New("a client certificate needs both Submitter.tls.cert and Submitter.tls.key. They may name the same file")
	}
	if t.TLSCert != "" {
		cert, err := tls.LoadX509KeyPair(t.TLSCert, t.TLSKey)
		if err != nil {
			return nil, fmt.Errorf("cannot use Submitter.tls.cert and Submitter.tls.key, which must name a PEM certificate and its unencrypted key: %w", err)
		}
		config.Certificates = []tls.Certificate{cert}
	}
	return config, nil
}

func (d *dialer) dial(ctx context.Context) (*conn, error) {
	firstHop := d.endpoint.url
	if d.proxy != nil {
		firstHop = d.proxy
	}
	raw, err := new(net.Dialer).DialContext(ctx, "tcp", address(firstHop))
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = raw.Close() })
	stream, err := d.handshake(ctx, raw)
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		_ = raw.Close()
		return nil, err
	}
	return newConn(raw.(*net.TCPConn), stream), nil
}

func (d *dialer) handshake(ctx context.Context, stream net.Conn) (net.Conn, error) {
	if d.proxy != nil {
		var err error
		if stream, err = tunnel(stream, d.proxy, address(d.endpoint.url)); err != nil {
			return nil, err
		}
	}
	if d.tls == nil {
		return stream, nil
	}
	secured := tls.Client(stream, d.tls)
	return secured, secured.HandshakeContext(ctx)
}

func (d *dialer) probe(ctx context.Context) error {
	c, err := d.dial(ctx)
	if err != nil {
		return err
	}
	defer c.close()
	if secured, ok := c.stream.(*tls.Conn); !ok || secured.ConnectionState().Version < tls.VersionTLS13 {
		return nil
	}
	defer context.AfterFunc(ctx, c.close)()
	if err := c.await(time.Now().Add(verdictWait)); refusesCertificate(err) {
		return err
	}
	return nil
}

// explain categorizes an error that came before the target could read a request.
func (d *dialer) explain(err error) Reply {
	if bad, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return newReply(Misconfigured, "BAD_CERTIFICATE", "the certificate of %s is not accepted: %v. Put its authority's certificate in Submitter.tls.ca, and check that Submitter.url uses a name that it bears", d.endpoint, bad.Err)
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return newReply(Misconfigured, "TLS", "%s does not speak TLS. Check the scheme and the port in Submitter.url", d.endpoint)
	}
	if refusesCertificate(err) {
		return newReply(Misconfigured, "TLS", "%s refused the TLS handshake (%v). If it wants a client certificate, set Submitter.tls.cert and Submitter.tls.key to one that it trusts", d.endpoint, err)
	}
	if isAlert(err, alertProtocolVersion, alertInsufficientSecurity, alertUnrecognizedName) {
		return newReply(Misconfigured, "TLS", "%s refused the TLS handshake (%v). It must offer TLS 1.2 or later, under the host name in Submitter.url", d.endpoint, err)
	}
	if d.proxy == nil {
		return newReply(NotApplied, "UNREACHABLE", "cannot connect to %s: %v. Check that the target is up, and the host and port in Submitter.url", d.endpoint, err)
	}
	category, code := NotApplied, "UNREACHABLE"
	if status, ok := errors.AsType[proxyStatus](err); ok && status.lasting() {
		category, code = Misconfigured, "PROXY"
	}
	return newReply(category, code, "cannot connect to %s through the proxy %s: %v. Check Submitter.url, and the address and login in %s, or list the target in NO_PROXY", d.endpoint, d.proxy.Host, err, proxyVariable(d.endpoint))
}

// The TLS alerts (RFC 8446, section 6) that trying again does not cure.
const (
	alertHandshakeFailure       tls.AlertError = 40
	alertBadCertificate         tls.AlertError = 42
	alertUnsupportedCertificate tls.AlertError = 43
	alertCertificateRevoked     tls.AlertError = 44
	alertCertificateExpired     tls.AlertError = 45
	alertCertificateUnknown     tls.AlertError = 46
	alertUnknownCA              tls.AlertError = 48
	alertAccessDenied           tls.AlertError = 49
	alertDecryptError           tls.AlertError = 51
	alertProtocolVersion        tls.AlertError = 70
	alertInsufficientSecurity   tls.AlertError = 71
	alertUnrecognizedName       tls.AlertError = 112
	alertCertificateRequired    tls.AlertError = 116
)

func refusesCertificate(err error) bool {
	return isAlert(err, alertHandshakeFailure, alertBadCertificate, alertUnsupportedCertificate,
		alertCertificateRevoked, alertCertificateExpired, alertCertificateUnknown, alertUnknownCA,
		alertAccessDenied, alertDecryptError, alertCertificateRequired)
}

// isAlert compares texts because crypto/tls does not export the type of the alerts that it receives.
func isAlert(err error, alerts ...tls.AlertError) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "remote error" &&
		slices.ContainsFunc(alerts, func(a tls.AlertError) bool { return a.Error() == op.Err.Error() })
}
