package connect

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgservicefile"
)

// Settings are connection parameters under the names that libpq gives them, such as sslmode.
type Settings map[string]string

// environment names the variable that stands in for each setting.
var environment = map[string]string{
	"host": "PGHOST", "hostaddr": "PGHOSTADDR", "port": "PGPORT", "dbname": "PGDATABASE",
	"user": "PGUSER", "password": "PGPASSWORD", "passfile": "PGPASSFILE", "service": "PGSERVICE",
	"options": "PGOPTIONS", "application_name": "PGAPPNAME", "connect_timeout": "PGCONNECT_TIMEOUT",
	"datestyle": "PGDATESTYLE", "timezone": "PGTZ", "geqo": "PGGEQO",
	"target_session_attrs": "PGTARGETSESSIONATTRS", "load_balance_hosts": "PGLOADBALANCEHOSTS",
	"sslmode": "PGSSLMODE", "sslrootcert": "PGSSLROOTCERT", "sslcrl": "PGSSLCRL", "sslcrldir": "PGSSLCRLDIR",
	"ssl_min_protocol_version": "PGSSLMINPROTOCOLVERSION", "ssl_max_protocol_version": "PGSSLMAXPROTOCOLVERSION",
	"gssencmode": "PGGSSENCMODE", "requirepeer": "PGREQUIREPEER",
}

// resolve gathers the settings in libpq's order: the URL wins over the service file, and that over the
// environment. Our defaults come last, so they never override what psql would use.
func resolve(rawURL string, login, defaults Settings) (Settings, error) {
	given, err := parseURL(rawURL)
	if err != nil {
		return nil, err
	}
	all := Settings{"connect_timeout": "30", "fallback_application_name": "mdmbatch"}
	all.overlay(defaults)
	all.overlay(Settings{"requiressl": os.Getenv("PGREQUIRESSL")})
	for name, variable := range environment {
		all.overlay(Settings{name: os.Getenv(variable)})
	}
	if name := cmp.Or(given["service"], all["service"]); name != "" {
		service, err := readService(name, given["servicefile"])
		if err != nil {
			return nil, err
		}
		all.overlay(service)
	}
	all.overlay(given)
	all.overlay(login)
	return all, nil
}

// overlay sets the values of other that are not empty.
func (s Settings) overlay(other Settings) {
	// This is the old way to write sslmode=require.
	if other["requiressl"] == "1" {
		s["sslmode"] = "require"
	}
	for name, value := range other {
		if value != "" && name != "requiressl" {
			s[name] = value
		}
	}
}

// readService looks in the user's service file, and then in that of the system.
func readService(name, file string) (Settings, error) {
	home, _ := os.UserHomeDir()
	paths := []string{
		cmp.Or(file, os.Getenv("PGSERVICEFILE"), filepath.Join(home, ".pg_service.conf")),
		filepath.Join(cmp.Or(os.Getenv("PGSYSCONFDIR"), "/etc/postgresql-common"), "pg_service.conf"),
	}
	for _, path := range paths {
		services, err := pgservicefile.ReadServicefile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("the service file %s cannot be read: %w", path, err)
		}
		if service, err := services.GetService(name); err == nil {
			settings := Settings(maps.Clone(service.Settings))
			settings["servicefile"] = path
			return settings, nil
		}
	}
	return nil, fmt.Errorf("there is no service %s in %s. Correct the name, or set PGSERVICEFILE", name, strings.Join(paths, " or "))
}

// errMalformed does not quote the URL, which may hold a password.
var errMalformed = errors.New("the URL is malformed. Write postgres://USER:PASSWORD@HOST:PORT/DATABASE, and percent-encode any of @ / ? # % ; and space in its parts")

// parseURL reads a URL as libpq does. net/url cannot: it takes neither a list of hosts nor a
// percent-encoded folder as the host, and it reads + as a space.
func parseURL(rawURL string) (Settings, error) {
	rawURL, isJDBC := strings.CutPrefix(rawURL, "jdbc:")
	scheme, rest, _ := strings.Cut(rawURL, "://")
	if scheme != "postgres" && scheme != "postgresql" {
		return nil, errors.New("the URL must start with postgres:// or jdbc:postgresql://")
	}
	rest, query, _ := strings.Cut(rest, "?")
	hosts, database, _ := strings.Cut(rest, "/")
	// A raw / or ? in a password ends the host early, and the rest would show up in messages as a name.
	if strings.Contains(database, "@") {
		return nil, errMalformed
	}
	encoded := Settings{"dbname": database}
	if at := strings.LastIndexByte(hosts, '@'); at >= 0 {
		encoded["user"], encoded["password"], _ = strings.Cut(hosts[:at], ":")
		hosts = hosts[at+1:]
	}
	encoded["host"], encoded["port"] = splitHosts(hosts)
	if strings.Trim(encoded["port"], "0123456789,") != "" {
		return nil, errMalformed
	}
	if isJDBC {
		query = strings.ReplaceAll(query, "+", "%20")
	}
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		name, value, hasValue := strings.Cut(pair, "=")
		if strings.ContainsAny(name, "@ ") || !hasValue && !isJDBC {
			return nil, errMalformed
		}
		encoded[name] = value
	}
	settings := Settings{}
	for name, value := range encoded {
		decoded, err := url.PathUnescape(value)
		if err != nil {
			return nil, errMalformed
		}
		settings[name] = decoded
	}
	settings.translate(isJDBC)
	return settings, nil
}

// splitHosts turns a:1,[::1]:2 into the lists a,::1 and 1,2.
func splitHosts(list string) (hosts, ports string) {
	var allHosts, allPorts []string
	for address := range strings.SplitSeq(list, ",") {
		host, port, _ := strings.Cut(address, ":")
		if bracketed, isIPv6 := strings.CutPrefix(address, "["); isIPv6 {
			host, port, _ = strings.Cut(bracketed, "]")
			port = strings.TrimPrefix(port, ":")
		}
		allHosts = append(allHosts, host)
		allPorts = append(allPorts, port)
	}
	return strings.Join(allHosts, ","), strings.Join(allPorts, ",")
}

// translate gives libpq's names to the JDBC driver's common parameters. The server names any other
// that it does not know.
func (s Settings) translate(isJDBC bool) {
	ssl, hasSSL := s["ssl"]
	delete(s, "ssl")
	if hasSSL && !strings.EqualFold(ssl, "false") && s["sslmode"] == "" {
		s["sslmode"] = "require"
		// To JDBC, ssl=true also means that the certificate is checked.
		if isJDBC {
			s["sslmode"] = "verify-full"
		}
	}
	renamed := map[string]string{"database": "dbname"}
	if isJDBC {
		renamed["currentSchema"] = "search_path"
		renamed["ApplicationName"] = "application_name"
		renamed["connectTimeout"] = "connect_timeout"
	}
	for old, name := range renamed {
		if value, isSet := s[old]; isSet {
			s[name] = value
			delete(s, old)
		}
	}
}
