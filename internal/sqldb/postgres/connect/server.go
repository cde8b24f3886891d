// Package connect makes connections to PostgreSQL from the URLs, service files and environment
// variables that psql takes.
package connect

import (
	"cmp"
	"context"
	"crypto/tls"
	"database/sql/driver"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// A Server is all that a URL, its service file and the environment say of how to connect. Reading,
// writing and the task database all connect through one, so a URL means the same to each.
// As a driver.Connector it gives pgx's connections.
type Server struct {
	settings Settings
	// hosts are tried in turn. Each has its own line in the password file.
	hosts []*pgx.ConnConfig
}

// Every setting that is in neither of these lists goes to the server, which names one that it does not know.
var (
	pgxSettings = strings.Fields(`dbname user password passfile service servicefile connect_timeout
		target_session_attrs sslmode sslkey sslcert sslcertmode sslrootcert sslnegotiation sslpassword sslsni
		krbsrvname krbspn min_protocol_version max_protocol_version channel_binding require_auth`)
	ownSettings = strings.Fields(`host hostaddr port load_balance_hosts fallback_application_name
		keepalives keepalives_idle keepalives_interval keepalives_count tcp_user_timeout
		ssl_min_protocol_version ssl_max_protocol_version sslcompression gssencmode gsslib gssdelegation`)
)

// NewServer reads a postgres:// or jdbc:postgresql:// URL. A user or password that is not empty replaces
// the URL's. The defaults hold where nothing else sets them. Errors never quote the URL.
func NewServer(url, user, password string, defaults Settings) (*Server, error) {
	settings, err := resolve(url, Settings{"user": user, "password": password}, defaults)
	if err != nil {
		return nil, err
	}
	if err := settings.checkSupported(); err != nil {
		return nil, err
	}
	addresses, err := settings.addresses()
	if err != nil {
		return nil, err
	}
	s := &Server{settings: settings}
	for _, address := range addresses {
		config, err := settings.hostConfig(address.Host, address.IP, address.Port)
		if err != nil {
			return nil, err
		}
		s.hosts = append(s.hosts, config)
	}
	return s, nil
}

// checkSupported refuses the safeguards of libpq that pgx lacks. To connect without them would be worse.
func (s Settings) checkSupported() error {
	for _, name := range []string{"sslcrl", "sslcrldir", "requirepeer"} {
		if s[name] != "" {
			return fmt.Errorf("%s is set, and mdmbatch cannot make that check. Connect through a proxy that can, or do without %[1]s and %s", name, environment[name])
		}
	}
	if s["gssencmode"] == "require" {
		return errors.New("gssencmode is require, and mdmbatch cannot encrypt with GSSAPI. Use sslmode=verify-full in its place")
	}
	if balance := s["load_balance_hosts"]; balance != "" && balance != "disable" && balance != "random" {
		return errors.New("load_balance_hosts is not valid. Write disable or random")
	}
	return nil
}

func (s Settings) hostConfig(host, address, port string) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(s.forPgx(host, port))
	if err != nil {
		// The error quotes the settings, and with them the password.
		reason := "one of them has a value that it does not take"
		if cause := errors.Unwrap(err); cause != nil {
			reason = cause.Error()
		}
		return nil, fmt.Errorf("the connection's settings are not valid: %s. Correct the URL, the service file or the PG… variable", reason)
	}
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	config.RuntimeParams = maps.Clone(s)
	for _, name := range slices.Concat(pgxSettings, ownSettings) {
		delete(config.RuntimeParams, name)
	}
	config.RuntimeParams["application_name"] = cmp.Or(s["application_name"], s["fallback_application_name"])
	config.RuntimeParams["client_encoding"] = "UTF8"
	if address != "" {
		config.LookupFunc = func(context.Context, string) ([]string, error) { return []string{address}, nil }
	}
	dialer, err := s.dialer()
	if err != nil {
		return nil, err
	}
	config.DialFunc = dialer.DialContext
	return config, s.limitTLSVersions(config)
}

// forPgx spells the settings that pgx knows as key='value' pairs, for one host.
func (s Settings) forPgx(host, port string) string {
	chosen := Settings{"host": host, "port": port}
	for _, name := range pgxSettings {
		if value, isSet := s[name]; isSet {
			chosen[name] = value
		}
	}
	// libpq needs the root certificate to be there only if it has to verify.
	if root := s["sslrootcert"]; root != "" && root != "system" && !strings.HasPrefix(s["sslmode"], "verify") {
		if _, err := os.Stat(root); errors.Is(err, os.ErrNotExist) {
			chosen["sslrootcert"] = ""
		}
	}
	// Connect looks for a standby among all the hosts before it takes another.
	if s["target_session_attrs"] == "prefer-standby" {
		chosen["target_session_attrs"] = "standby"
	}
	escape := strings.NewReplacer(`\`, `\\`, `'`, `\'`)
	var text strings.Builder
	for name, value := range chosen {
		fmt.Fprintf(&text, "%s='%s' ", name, escape.Replace(value))
	}
	return text.String()
}

var tlsVersions = map[string]uint16{
	"": 0, "tlsv1": tls.VersionTLS10, "tlsv1.1": tls.VersionTLS11, "tlsv1.2": tls.VersionTLS12, "tlsv1.3": tls.VersionTLS13,
}

func (s Settings) limitTLSVersions(config *pgx.ConnConfig) error {
	lowest, knowsLowest := tlsVersions[strings.ToLower(s["ssl_min_protocol_version"])]
	highest, knowsHighest := tlsVersions[strings.ToLower(s["ssl_max_protocol_version"])]
	if !knowsLowest || !knowsHighest {
		return errors.New("ssl_min_protocol_version or ssl_max_protocol_version is not valid. Write a version such as TLSv1.3")
	}
	all := []*tls.Config{config.TLSConfig}
	for _, fallback := range config.Fallbacks {
		all = append(all, fallback.TLSConfig)
	}
	for _, secure := range all {
		if secure != nil {
			secure.MinVersion = lowest
			secure.MaxVersion = highest
		}
	}
	return nil
}

// Setting returns the value that the URL, the service file, the environment or a default gives to name.
func (s *Server) Setting(name string) string { return s.settings[name] }

// Driver implements driver.Connector.
func (s *Server) Driver() driver.Driver { return stdlib.GetDefaultDriver() }

// Connect returns a *stdlib.Conn to the first host that answers and suits target_session_attrs.
func (s *Server) Connect(ctx context.Context) (driver.Conn, error) {
	var failures connectError
	for _, host := range s.attempts() {
		conn, err := stdlib.GetConnector(*host).Connect(ctx)
		if err == nil {
			return conn, nil
		}
		failures = append(failures, err)
		// As in libpq, a server that refuses the login ends the search, unless it is starting or stopping.
		const cannotConnectNow = "57P03"
		if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code != cannotConnectNow {
			return nil, connectError{err}
		}
	}
	return nil, failures
}

// Session is Connect for a caller that speaks the protocol itself.
func (s *Server) Session(ctx context.Context) (*pgconn.PgConn, error) {
	conn, err := s.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return conn.(*stdlib.Conn).Conn().PgConn(), nil
}

// attempts returns the hosts in the order in which to try them.
func (s *Server) attempts() []*pgx.ConnConfig {
	hosts := slices.Clone(s.hosts)
	if s.settings["load_balance_hosts"] == "random" {
		rand.Shuffle(len(hosts), func(i, j int) { hosts[i], hosts[j] = hosts[j], hosts[i] })
	}
	if s.settings["target_session_attrs"] == "prefer-standby" {
		for _, host := range slices.Clone(hosts) {
			anyRole := host.Copy()
			anyRole.ValidateConnect = nil
			hosts = append(hosts, anyRole)
		}
	}
	return hosts
}
