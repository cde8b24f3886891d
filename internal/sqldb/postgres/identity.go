package postgres

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"net"
	"net/url"
	"path"
	"slices"
	"strings"

	"mdmbatch/config"
	"mdmbatch/internal/sqldb/dialect"
	"mdmbatch/internal/sqldb/postgres/connect"
)

// DatabaseName implements dialect.Dialect. It names all the hosts, in a fixed order, so a failover
// among them changes nothing.
func (Dialect) DatabaseName(ds config.Datasource, _ string) string {
	addresses, database, err := connect.Resolve(ds.URL, ds.User)
	if err != nil {
		return config.MaskURL(ds.URL) // connecting will say what is wrong with it
	}
	var servers []string
	for _, address := range addresses {
		servers = append(servers, serverName(cmp.Or(address.IP, address.Host), address.Port))
	}
	slices.Sort(servers)
	return "postgres://" + strings.Join(slices.Compact(servers), ",") + "/" + database
}

// Addresses implements dialect.Dialect. A socket and a loopback address are both called localhost.
func (Dialect) Addresses(ds config.Datasource, _ string) []string {
	addresses, database, err := connect.Resolve(ds.URL, ds.User)
	if err != nil {
		return []string{config.MaskURL(ds.URL)}
	}
	var names []string
	for _, address := range addresses {
		for _, host := range []string{address.Host, cmp.Or(address.IP, address.Host)} {
			if host == "" || path.IsAbs(host) || host == "127.0.0.1" || host == "::1" {
				host = "localhost"
			}
			names = append(names, "postgres://"+serverName(host, address.Port)+"/"+database)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// serverName spells a host and a port as a URL does.
func serverName(host, port string) string {
	if path.IsAbs(host) {
		host = url.PathEscape(path.Clean(host))
	} else {
		host = strings.ToLower(host)
	}
	return strings.TrimSuffix(net.JoinHostPort(host, port), ":"+connect.DefaultPort)
}

// locateSQL leaves a temporary schema out of a name, since each connection has its own.
const locateSQL = `
WITH marker AS (
  SELECT c.oid, format('%I.%I', n.nspname, c.relname) AS name
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.relname = 'mdmbatch_marker' AND c.relpersistence <> 't'
    AND (c.relkind IN ('r', 'p') OR pg_table_is_visible(c.oid)))
SELECT array_to_string(current_schemas(false), ','),
  coalesce((SELECT name FROM marker WHERE pg_table_is_visible(oid)),
    CASE WHEN NOT starts_with(current_schema(), 'pg_temp') THEN quote_ident(current_schema()) || '.mdmbatch_marker' END,
    'mdmbatch_marker'),
  (SELECT coalesce(json_agg(name ORDER BY name), '[]') FROM marker)`

func (writer) Locate(ctx context.Context, db *sql.DB) (dialect.Location, error) {
	var at dialect.Location
	var tables []byte
	if err := db.QueryRowContext(ctx, locateSQL).Scan(&at.SearchPath, &at.MarkerTable, &tables); err != nil {
		return at, err
	}
	err := json.Unmarshal(tables, &at.AllMarkerTables)
	return at, err
}
