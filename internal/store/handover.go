package store

import (
	"bytes"
	"context"
	"database/sql/driver"
	"errors"
	"net"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/lib/pq"

	"mdmbatch/internal/sqldb/postgres/connect"
)

// lib/pq reads URLs, service files and the environment in ways of its own, and lacks some of psql's
// settings. So the task database logs in as every datasource does, and lib/pq takes over from there.

// A postgresConnector makes lib/pq's connections.
type postgresConnector struct {
	server *connect.Server
	// session holds what to SET. A pooler such as PgBouncer would refuse these as part of the login.
	session map[string]string
}

func (c postgresConnector) Driver() driver.Driver { return pq.Driver{} }

func (c postgresConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.server.Session(ctx)
	if err != nil {
		return nil, err
	}
	loggedIn, err := c.prepare(ctx, conn)
	if err != nil {
		return nil, errors.Join(err, conn.Close(ctx))
	}
	// TLS and the password are already dealt with. The values keep lib/pq from looking for either.
	connector, err := pq.NewConnectorConfig(pq.Config{SSLMode: pq.SSLModeDisable, Password: "unused"})
	if err != nil {
		return nil, errors.Join(err, loggedIn.Conn.Close())
	}
	connector.Dialer(&handover{loggedIn: loggedIn})
	return connector.Connect(ctx)
}

// prepare applies the session's settings, and takes the connection away from pgx.
func (c postgresConnector) prepare(ctx context.Context, conn *pgconn.PgConn) (*pgconn.HijackedConn, error) {
	var statements string
	for name, value := range c.session {
		statements += "SET " + name + " = " + pq.QuoteLiteral(value) + ";"
	}
	if err := conn.Exec(ctx, statements).Close(); err != nil {
		return nil, err
	}
	if err := conn.SyncConn(ctx); err != nil {
		return nil, err
	}
	return conn.Hijack()
}

// A handover is the pq.Dialer of one connection. Its first dial gives the connection that is logged in.
// lib/pq dials again only to have the server cancel a statement.
type handover struct {
	loggedIn *pgconn.HijackedConn
	given    bool
}

func (h *handover) DialContext(ctx context.Context, _, _ string) (net.Conn, error) {
	if h.given {
		config := h.loggedIn.Config
		network, address := pgconn.NetworkAddress(config.Host, config.Port)
		if network == "tcp" {
			// A name may stand for several servers.
			address = h.loggedIn.Conn.RemoteAddr().String()
		}
		return config.DialFunc(ctx, network, address)
	}
	h.given = true
	greeting, err := h.greeting()
	return &greetedConn{Conn: h.loggedIn.Conn, greeting: bytes.NewReader(greeting)}, err
}

func (h *handover) Dial(network, address string) (net.Conn, error) {
	return h.DialContext(context.Background(), network, address)
}

func (h *handover) DialTimeout(network, address string, timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	return h.DialContext(ctx, network, address)
}

// greeting repeats the messages with which the server accepted the login.
func (h *handover) greeting() (encoded []byte, err error) {
	messages := []pgproto3.BackendMessage{
		&pgproto3.AuthenticationOk{},
		&pgproto3.BackendKeyData{ProcessID: h.loggedIn.PID, SecretKey: h.loggedIn.SecretKey},
	}
	for name, value := range h.loggedIn.ParameterStatuses {
		messages = append(messages, &pgproto3.ParameterStatus{Name: name, Value: value})
	}
	messages = append(messages, &pgproto3.ReadyForQuery{TxStatus: h.loggedIn.TxStatus})
	for _, message := range messages {
		if encoded, err = message.Encode(encoded); err != nil {
			return nil, err
		}
	}
	return encoded, nil
}

// A greetedConn answers lib/pq's login with the greeting, and is the real connection from then on.
type greetedConn struct {
	net.Conn
	greeting *bytes.Reader
}

func (c *greetedConn) Read(p []byte) (int, error) {
	if c.greeting.Len() > 0 {
		return c.greeting.Read(p)
	}
	return c.Conn.Read(p)
}

func (c *greetedConn) Write(p []byte) (int, error) {
	if c.greeting.Len() > 0 {
		return len(p), nil
	}
	return c.Conn.Write(p)
}
