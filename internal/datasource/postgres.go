package datasource

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net/url"
	"os"
	"strings"

	"github.com/lib/pq"

	"mdmbatch/config"
	"mdmbatch/taskdef"
)

// PostgresDSN turns a postgres:// or jdbc:postgresql:// URL into one that lib/pq takes. A user or
// password that is not empty replaces the URL's. As in psql, sslmode defaults to prefer. Errors
// never quote the URL, which may hold a password.
func PostgresDSN(rawURL, user, password string) (string, error) {
	rawURL, jdbc := strings.CutPrefix(rawURL, "jdbc:")
	if !strings.HasPrefix(rawURL, "postgres://") && !strings.HasPrefix(rawURL, "postgresql://") {
		return "", errors.New("the URL must start with postgres://, jdbc:postgresql:// or sqlite: and name a database")
	}
	// A raw / ? or # in a password ends the host early, and the rest would show up in messages as a name.
	errMalformed := errors.New("the URL is malformed. Write postgres://USER:PASSWORD@HOST:PORT/DATABASE, and percent-encode any of @ / ? # % ; and space in its parts")
	u, err := url.Parse(rawURL)
	if err != nil || strings.Contains(rawURL, "#") || strings.Contains(u.EscapedPath(), "@") {
		return "", errMalformed
	}
	params, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return "", errMalformed
	}
	for name := range params {
		if strings.ContainsAny(name, "@ ") {
			return "", errMalformed
		}
	}
	if jdbc {
		translateJDBC(params)
	}
	urlPassword, _ := u.User.Password()
	user = cmp.Or(user, params.Get("user"), u.User.Username())
	password = cmp.Or(password, params.Get("password"), urlPassword)
	params.Del("user")
	params.Del("password")
	if password != "" {
		u.User = url.UserPassword(user, password)
	} else if user != "" {
		u.User = url.User(user)
	}
	setDefault(params, "sslmode", "PGSSLMODE", "prefer")
	setDefault(params, "connect_timeout", "PGCONNECT_TIMEOUT", "30")
	setDefault(params, "application_name", "PGAPPNAME", "mdmbatch")
	u.Scheme, u.RawQuery = "postgres", params.Encode()
	if u.Path == "" {
		u.Path = "/"
	}
	if _, err := pq.NewConfig(u.String()); err != nil {
		return "", err
	}
	return u.String(), nil
}

func setDefault(params url.Values, name, environment, value string) {
	if params.Get(name) == "" && os.Getenv(environment) == "" {
		params.Set(name, value)
	}
}

// translateJDBC renames the JDBC driver's common parameters. The server names any other that it does not know.
func translateJDBC(params url.Values) {
	for jdbc, name := range map[string]string{
		"currentSchema":   "search_path",
		"ApplicationName": "application_name",
		"connectTimeout":  "connect_timeout",
	} {
		if params.Has(jdbc) {
			params.Set(name, params.Get(jdbc))
			params.Del(jdbc)
		}
	}
	// To JDBC, ssl=true also means that the certificate is checked.
	if params.Has("ssl") && !strings.EqualFold(params.Get("ssl"), "false") && !params.Has("sslmode") {
		params.Set("sslmode", "verify-full")
	}
	params.Del("ssl")
}

func openPostgres(ds config.Datasource) (*sql.DB, error) {
	dsn, err := PostgresDSN(ds.URL, ds.User, ds.Password)
	if err != nil {
		return nil, err
	}
	connector, err := pq.NewConnector(dsn)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(readOnlyConnector{connector}), nil
}

// A readOnlyConnector opens each connection inside a read-only transaction that is never committed.
// Unlike a session's default, a query cannot switch that off. All its queries see one snapshot.
type readOnlyConnector struct{ driver.Connector }

func (c readOnlyConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, connectError{err}
	}
	// The settings make floats exact, and make the server read quotes as taskdef does.
	const begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL extra_float_digits = 3; SET LOCAL standard_conforming_strings = on"
	if _, err := conn.(driver.ExecerContext).ExecContext(ctx, begin, nil); err != nil {
		return nil, connectError{errors.Join(err, conn.Close())}
	}
	return preparingConn{conn, conn.(driver.ConnPrepareContext)}, nil
}

// A preparingConn hides the driver's shortcut for unprepared text, which may hold several
// commands. The server refuses to prepare more than one.
type preparingConn struct {
	driver.Conn
	driver.ConnPrepareContext
}

func runPostgres(ctx context.Context, db querier, statement string, args []taskdef.Arg) (*sql.Rows, error) {
	values := make([]any, len(args))
	for i, arg := range args {
		values[i] = arg.Text
	}
	rows, err := db.QueryContext(ctx, statement, values...)
	// A data exception quotes the value at fault. Unless it comes from the SQL or a parameter, that
	// is part of a record, which must stay out of the logs.
	if e, ok := errors.AsType[*pq.Error](err); ok && strings.HasPrefix(e.SQLState(), "22") && e.Position == "" && !strings.Contains(e.Where, "parameter $") {
		if before, _, quotes := strings.Cut(e.Message, `"`); quotes {
			e.Message = before + "…"
		}
	}
	return rows, err
}

func isReadOnlyViolation(err error) bool {
	const readOnlyTransaction = "25006"
	pqErr, ok := errors.AsType[*pq.Error](err)
	return ok && pqErr.Code == readOnlyTransaction
}
