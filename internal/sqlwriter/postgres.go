package sqlwriter

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"mdmbatch/config"
	pg "mdmbatch/internal/sqldb/postgres"
	"mdmbatch/record"
	"mdmbatch/taskdef"
)

// postgres uses pgx, because lib/pq cannot send many bound statements in one round trip.
type postgres struct{ idleInTransaction time.Duration }

func openPostgres(ds config.Datasource, idleInTransaction time.Duration) (*sql.DB, dialect, error) {
	server, err := pg.NewServer(ds.URL, ds.User, ds.Password, nil)
	if err != nil {
		return nil, nil, err
	}
	return sql.OpenDB(server), postgres{idleInTransaction}, nil
}

func (postgres) checkDurable(ctx context.Context, conn *sql.Conn) error {
	return withPgx(conn, func(c *pgx.Conn) error { return pg.CheckDurable(ctx, c) })
}

func (postgres) exists() bool { return true }

func (postgres) lock(context.Context) (func(), error) { return func() {}, nil }

func (p postgres) beginSQL() string {
	// The server must read quotes as taskdef does.
	begin := "BEGIN; SET LOCAL standard_conforming_strings = on"
	// Whatever the server's default, a block that counts as written must outlast a crash.
	begin += "; SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'"
	if ms := p.idleInTransaction.Milliseconds(); ms > 0 {
		begin += fmt.Sprintf("; SET LOCAL idle_in_transaction_session_timeout = %d", ms)
	}
	return begin
}

func withPgx(conn *sql.Conn, do func(*pgx.Conn) error) error {
	return conn.Raw(func(c any) error { return do(c.(*stdlib.Conn).Conn()) })
}

// describeSQL takes a name as SQL reads it and, failing that, as it is spelled. A trigger before each
// insert (type 7), or a rule with an action, may put the row into another table and report none.
const describeSQL = `
SELECT c.oid::regclass::text,
  c.relkind IN ('r', 'p') AND NOT c.relrowsecurity AND NOT c.relhasrules,
  EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND (confrelid = c.oid OR contype = 't')),
  c.relkind = 'r' AND c.relhasrules AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal AND tgtype & 7 = 7)
    AND NOT EXISTS (SELECT FROM pg_rewrite WHERE ev_class = c.oid AND ev_type = '3' AND is_instead AND pg_get_ruledef(oid) NOT LIKE '%INSTEAD NOTHING;'),
  a.attname, t.typcategory = 'S', t.typoutput::text,
  a.attnotnull AND NOT a.atthasdef AND a.attidentity = '' AND t.typdefault IS NULL
    AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal)
FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid JOIN pg_type t ON t.oid = a.atttypid
WHERE c.oid = coalesce(to_regclass($1), to_regclass($2)) AND a.attnum > 0 AND NOT a.attisdropped AND a.attgenerated = ''
ORDER BY a.attnum`

func (postgres) describe(ctx context.Context, conn *sql.Conn, name string) (*table, error) {
	folded, spelled := name, name
	if !strings.Contains(name, `"`) {
		spelled = pgx.Identifier(strings.Split(name, ".")).Sanitize()
		folded = strings.ToLower(spelled)
	}
	rows, err := conn.QueryContext(ctx, describeSQL, folded, spelled)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	// COPY gives an identity column the record's value, and so must INSERT.
	t := &table{beforeValues: "OVERRIDING SYSTEM VALUE"}
	for rows.Next() {
		var c column
		var output string
		if err := rows.Scan(&t.name, &t.copyable, &t.linked, &t.counted, &c.name, &c.text, &output, &c.required); err != nil {
			return nil, err
		}
		c.moment = momentKinds[output]
		t.columns = append(t.columns, c)
	}
	return t, rows.Err()
}

func (postgres) compile(ctx context.Context, conn *sql.Conn, s *sink) error {
	return withPgx(conn, func(c *pgx.Conn) error {
		if err := pg.CheckTargets(ctx, c, s.sql); err != nil {
			return err
		}
		described, err := c.PgConn().Prepare(ctx, "", s.sql, nil)
		if err != nil {
			return err
		}
		for i, oid := range described.ParamOIDs {
			if s.table == nil {
				p, output := &s.params[i], ""
				if err := c.QueryRow(ctx, "SELECT typcategory = 'S', typoutput::text FROM pg_type WHERE oid = $1", oid).Scan(&p.text, &output); err != nil {
					return err
				}
				p.name, p.moment = "<<"+p.Names[0]+">>", momentKinds[output]
			}
		}
		// Only planning finds a missing grant, or an upsert's key that is not unique. The NULLs of a
		// plan may break a rule, which says nothing about the records.
		_, err = c.PgConn().ExecParams(ctx, "EXPLAIN "+s.sql, make([][]byte, len(s.params)), described.ParamOIDs, nil, nil).Close()
		if postgresFault(err, late) != nil {
			return nil
		}
		return err
	})
}

func (p postgres) script(ctx context.Context, conn *sql.Conn) (func(taskdef.Bound) error, func() error, error) {
	return func(b taskdef.Bound) error { return p.exec(ctx, conn, b) }, func() error { return nil }, nil
}

func (postgres) exec(ctx context.Context, conn *sql.Conn, b taskdef.Bound) error {
	values := make([][]byte, len(b.Operands))
	for i, o := range b.Operands {
		if text, null := o.Value(&record.Record{}); !null {
			values[i] = append([]byte{}, text...)
		}
	}
	// The extended protocol takes one statement only, so no COMMIT can hide in it.
	return withPgx(conn, func(c *pgx.Conn) error {
		_, err := c.PgConn().ExecParams(ctx, b.SQL, values, nil, nil, nil).Close()
		return err
	})
}

func hasPrefix(code string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(code, p) })
}

// postgresFault returns nil unless a record's data can be the cause of err.
func postgresFault(err error, at int) *fault {
	e, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return nil
	}
	const sequenceExhausted, limitExceeded = "2200H", "54000"
	data := hasPrefix(e.Code, "21", "22", "23", "44", "P0") && e.Code != sequenceExhausted
	tooLongForIndex := e.Code == limitExceeded && (e.ConstraintName != "" || strings.HasPrefix(e.Routine, "index_form_tuple"))
	// A trigger may raise a code of its own.
	raised := e.Routine == "exec_stmt_raise" && !hasPrefix(e.Code, "08", "25", "28", "40", "42", "53", "55", "57", "58", "XX")
	if !data && !tooLongForIndex && !raised {
		return nil
	}
	f := &fault{e.Code, e.Message, at}
	if e.Detail != "" {
		f.reason += ". Detail: " + e.Detail // a viewer's reason ends at this word
	}
	return f
}

var postgresAdvice = map[string]string{
	"42P18": "Write CAST(<<NAME>> AS type) where the type is not clear",
	"42725": "Write CAST(<<NAME>> AS type) where the type is not clear",
	"42P02": "PostgreSQL takes no placeholder in a statement of this kind. Write the value itself",
	"42P10": "An upsert's key needs a primary key or a unique index on just those columns",
	"42501": "Grant that to the datasource's account",
}

func (postgres) judge(err error) (transient bool, safe error) {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		// The detail quotes rows, and the message of a data exception quotes a value.
		message := e.Message
		if before, _, quotes := strings.Cut(message, `"`); quotes && hasPrefix(e.Code, "22") && e.Position == 0 {
			message = before + "…"
		}
		message += " (SQLSTATE " + e.Code + ")"
		if advice, ok := postgresAdvice[e.Code]; ok {
			message += ". " + advice
		}
		const protocolViolation = "08P01"
		transient = e.Code != protocolViolation &&
			hasPrefix(e.Code, "08", "40001", "40P01", "55P03", "57P01", "57P02", "57P03", "57P05", "53300", "25P03")
		return transient, errors.New(message)
	}
	if e, ok := errors.AsType[*net.DNSError](err); ok {
		return !e.IsNotFound, err
	}
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed) || pgconn.Timeout(err), err
}
