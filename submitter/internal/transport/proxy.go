package transport

import (
	"bufio"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/valyala/fasthttp"
	"github.com/valyala/fasthttp/fasthttpproxy"
	"golang.org/x/net/http/httpproxy"
	"golang.org/x/net/proxy"
)

// proxyFor returns the proxy that the environment names for a target, or nil. Loopback never has one.
func proxyFor(target *url.URL) (*url.URL, error) {
	u, err := httpproxy.FromEnvironment().ProxyFunc()(target)
	if err == nil && u == nil {
		return nil, nil
	}
	if err == nil {
		switch u.Scheme {
		case "http", "https", "socks5", "socks5h":
			return u, nil
		}
	}
	return nil, fmt.Errorf("%s must be an http, https or socks5 URL. Mend it, or list the target in NO_PROXY", proxyVariable(target))
}

func proxyVariable(target *url.URL) string {
	return strings.ToUpper(target.Scheme) + "_PROXY"
}

// tunnel asks the proxy at the other end of stream for a connection to addr. Plain HTTP is tunnelled
// too: a proxy that reads requests may repeat a PUT, and reports a target that is down as a 502,
// which would leave records in doubt.
func tunnel(stream net.Conn, via *url.URL, addr string) (net.Conn, error) {
	switch via.Scheme {
	case "socks5", "socks5h":
		socks, err := proxy.FromURL(via, fasthttpproxy.DialerFunc(func(_, _ string) (net.Conn, error) { return stream, nil }))
		if err != nil {
			return nil, err
		}
		return socks.Dial("tcp", addr)
	case "https":
		stream = tls.Client(stream, &tls.Config{ServerName: via.Hostname(), MinVersion: tls.VersionTLS12})
	}
	request := "CONNECT " + addr + " HTTP/1.1\r\nHost: " + addr + "\r\n"
	if via.User != nil {
		password, _ := via.User.Password()
		login := base64.StdEncoding.EncodeToString([]byte(via.User.Username() + ":" + password))
		request += "Proxy-Authorization: Basic " + login + "\r\n"
	}
	if _, err := io.WriteString(stream, request+"\r\n"); err != nil {
		return nil, err
	}
	var header fasthttp.ResponseHeader
	if header.Read(bufio.NewReaderSize(stream, readBufferSize)) != nil {
		return nil, errors.New("it gave no HTTP reply to CONNECT")
	}
	if status := header.StatusCode(); status/100 != 2 {
		return nil, proxyStatus(status)
	}
	return stream, nil
}

// A proxyStatus is a proxy's refusal to open a tunnel.
type proxyStatus int

func (s proxyStatus) Error() string {
	return "it answered CONNECT with " + StatusLine(int(s))
}

// lasting reports whether the refusal is the proxy's policy, rather than an outage.
func (s proxyStatus) lasting() bool {
	return s < http.StatusInternalServerError && s != http.StatusRequestTimeout && s != http.StatusTooManyRequests
}
