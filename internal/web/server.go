// Package web serves the console, the JSON API and the metrics. Like the command line it only parses,
// calls ops and shows the result; what it adds is who may do what.
package web

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"

	"go.uber.org/zap"

	"mdmbatch/config"
	"mdmbatch/internal/logging"
	"mdmbatch/internal/ops"
)

// A server holds what all requests share.
type server struct {
	ops *ops.Ops
	log *zap.Logger
	// closing ends when the daemon shuts down, and with it the waits of tickets.
	closing context.Context
}

// Start listens on http.listen, and serves until stop is called. It does nothing if that is not set.
func Start(ctx context.Context, o *ops.Ops, logs *logging.Logs) (stop func(), err error) {
	settings := o.Config().Settings.HTTP
	if settings.Listen == "" {
		return func() {}, nil
	}
	listener, scheme, err := listen(ctx, settings)
	if err != nil {
		return nil, err
	}
	closing, beginClosing := context.WithCancel(context.WithoutCancel(ctx))
	srv := &http.Server{
		Handler:           (&server{ops: o, log: logs.Logger, closing: closing}).handler(),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Hour, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: zap.NewStdLog(logs.With(logging.Event("http.error"))),
	}
	go func() { _ = srv.Serve(listener) }()
	logs.Info("the console is up", logging.Event("http.listening"), zap.String("url", scheme+"://"+listener.Addr().String()))
	return func() {
		beginClosing()
		patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		if srv.Shutdown(patience) != nil {
			_ = srv.Close()
		}
	}, nil
}

func listen(ctx context.Context, settings config.HTTP) (l net.Listener, scheme string, err error) {
	secure := settings.TLSCert != "" || settings.TLSKey != ""
	// The files are read for each new connection, so a renewed certificate needs no restart.
	certificate := func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		pair, err := tls.LoadX509KeyPair(settings.TLSCert, settings.TLSKey)
		return &pair, err
	}
	if _, err := certificate(nil); secure && err != nil {
		return nil, "", fmt.Errorf("http.tls.cert and http.tls.key must name a certificate and its key, in PEM: %w", err)
	}
	address, err := allowedAddress(settings)
	if err != nil {
		return nil, "", err
	}
	l, err = new(net.ListenConfig).Listen(ctx, "tcp", address.String())
	if err != nil {
		return nil, "", fmt.Errorf("cannot listen on http.listen: %w", err)
	}
	if !secure {
		return l, "http", nil
	}
	return tls.NewListener(l, &tls.Config{GetCertificate: certificate, MinVersion: tls.VersionTLS12}), "https", nil
}

// allowedAddress resolves http.listen, and refuses plain HTTP beyond loopback.
func allowedAddress(settings config.HTTP) (*net.TCPAddr, error) {
	address, err := net.ResolveTCPAddr("tcp", settings.Listen)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on http.listen: %w", err)
	}
	if settings.TLSCert == "" && !settings.AllowPlain && !address.IP.IsLoopback() {
		return nil, errors.New("http.listen reaches beyond loopback, where tokens and records would travel in clear. " +
			"Set http.tls.cert and http.tls.key or, behind a proxy that does TLS, http.allowPlain=true")
	}
	return address, nil
}

// A route is a pattern with the roles that may use it. The handler may narrow that further.
type route struct {
	pattern string
	// roles is nil for a route that needs no token.
	roles  []config.Role
	handle func(*call) error
}

var (
	anyone    = config.Roles
	senders   = []config.Role{config.RoleSubmitter, config.RoleOperator}
	overseers = []config.Role{config.RoleViewer, config.RoleOperator}
	operators = []config.Role{config.RoleOperator}
)

func (s *server) routes() []route { return slices.Concat(apiRoutes(), consoleRoutes(), s.openRoutes()) }

func (s *server) openRoutes() []route {
	return []route{{"GET /healthz", nil, (*call).health}, {"GET /metrics", nil, (*call).metrics}}
}

func (s *server) handler() http.Handler {
	mux := http.NewServeMux()
	for _, r := range s.routes() {
		mux.HandleFunc(r.pattern, func(w http.ResponseWriter, req *http.Request) { s.serve(r, w, req) })
	}
	guarded := http.NewCrossOriginProtection().Handler(mux)
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "+
			"form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		guarded.ServeHTTP(w, req)
	})
}

func (c *call) metrics() error {
	c.ops.Metrics().ServeHTTP(c.w, c.r)
	return nil
}

// health says whether the node can reach its database.
func (c *call) health() error {
	ctx, cancel := context.WithTimeout(c.ctx, 2*time.Second)
	defer cancel()
	if err := c.ops.Ping(ctx); err != nil {
		return c.json(http.StatusServiceUnavailable, map[string]string{"status": "the database does not answer"})
	}
	return c.json(http.StatusOK, map[string]string{"status": "ok"})
}
