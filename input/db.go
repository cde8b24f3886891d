package input

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"mdmbatch/record"
)

// DB reads the rows of the task's query. Numbers keep every digit (a SQLite REAL has 15), times are in ISO 8601 (in UTC
// when they have a zone) and binary values in hex. A column with a PostgreSQL type gets that type's
// kind; any other is text.
func DB(ctx context.Context, src Source) (Reader, error) {
	if src.Query == nil {
		return nil, errors.New("the input type db reads a query, but the task names a file. Remove the File or the InputType")
	}
	ctx, cancel := context.WithCancel(ctx)
	rows, err := src.Query(ctx)
	if err != nil {
		cancel()
		return nil, err
	}
	r := &dbReader{rows: rows, cancel: cancel}
	if err := r.describe(); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

type dbReader struct {
	rows    *sql.Rows
	cancel  context.CancelFunc
	schema  record.Schema
	columns []dbColumn
	// targets points at each of columns, for Scan.
	targets []any
	// text holds the values of the row at hand end to end, so that they share one allocation.
	text  []byte
	count int64
}

// A dbType says how the values of a column are spelled.
type dbType struct {
	kind record.Kind
	// layout formats a time.
	layout string
	utc    bool
	// binary says that bytes are data. Otherwise they are the database's own spelling of the value.
	binary bool
	// rounded says that a float is spelled with 15 significant digits, past which its digits are noise.
	rounded bool
}

func dbTypeOf(name string) dbType {
	const clock = "15:04:05.999999999"
	switch name {
	case "INT2", "INT4", "INT8":
		return dbType{kind: record.Integer}
	case "NUMERIC", "FLOAT4", "FLOAT8":
		return dbType{kind: record.Decimal}
	case "BOOL":
		return dbType{kind: record.Boolean}
	case "DATE":
		return dbType{kind: record.Date, layout: time.DateOnly}
	case "TIMESTAMP":
		return dbType{kind: record.Timestamp, layout: time.DateOnly + "T" + clock}
	case "TIMESTAMPTZ":
		return dbType{kind: record.Timestamp, layout: time.RFC3339Nano, utc: true}
	case "TIME":
		return dbType{layout: clock}
	case "TIMETZ":
		return dbType{layout: clock + "Z07:00"}
	}
	return dbType{binary: name == "BYTEA"}
}

func (r *dbReader) describe() error {
	types, err := r.rows.ColumnTypes()
	if err != nil {
		return fmt.Errorf("reading the query's columns: %w", err)
	}
	if len(types) == 0 {
		return errors.New("the query selects no column. Name the columns after SELECT")
	}
	r.columns = make([]dbColumn, len(types))
	seen := map[string]int{}
	for i, t := range types {
		if first, ok := seen[record.Fold(t.Name())]; ok {
			return fmt.Errorf("columns %d and %d of the query are both named %s. Rename one of them with AS", first+1, i+1, t.Name())
		}
		seen[record.Fold(t.Name())] = i
		c := &r.columns[i]
		c.dbType, c.text = dbTypeOf(t.DatabaseTypeName()), &r.text
		// SQLite has a type for each value, not for the column, and hands over bytes only for a BLOB.
		// It alone claims to know whether a column is nullable.
		if _, isSQLite := t.Nullable(); isSQLite {
			c.dbType = dbType{binary: true, rounded: true}
		}
		r.schema = append(r.schema, record.Field{Name: t.Name(), Kind: c.kind})
		r.targets = append(r.targets, c)
	}
	return nil
}

func (r *dbReader) Schema() record.Schema { return r.schema }

func (r *dbReader) Read(rec *record.Record) error {
	if !r.rows.Next() {
		if err := r.rows.Err(); err != nil {
			return fmt.Errorf("the query failed after %d rows: %w", r.count, withoutValue(err))
		}
		return io.EOF
	}
	r.count++
	r.text = r.text[:0]
	if err := r.rows.Scan(r.targets...); err != nil {
		return fmt.Errorf("row %d of the query: %w", r.count, err)
	}
	rec.Line, rec.Values = 0, rec.Values[:0]
	var reject error
	text := string(r.text)
	for i := range r.columns {
		c := &r.columns[i]
		value := record.Value{Text: text[c.start:c.end], Null: c.null}
		if !utf8.ValidString(value.Text) {
			value.Text, c.fault = strings.ToValidUTF8(value.Text, "\uFFFD"), dbNotText
		}
		if c.fault != nil && reject == nil {
			reject = &record.Reject{Code: c.fault.Code, Reason: fmt.Sprintf(c.fault.Reason, r.schema[i].Name)}
		}
		rec.Values = append(rec.Values, value)
	}
	return reject
}

// withoutValue cuts the value that PostgreSQL quotes in a data exception: errors reach the logs.
func withoutValue(err error) error {
	var coded interface{ SQLState() string }
	if errors.As(err, &coded) && strings.HasPrefix(coded.SQLState(), "22") {
		if before, _, quotes := strings.Cut(err.Error(), `"`); quotes {
			return fmt.Errorf("%s… (%s)", before, coded.SQLState())
		}
	}
	return err
}

// Close cancels first, since PostgreSQL would otherwise send all the rows that are left.
func (r *dbReader) Close() error {
	r.cancel()
	// What the driver then reports is the echo of that cancellation; Read has returned any real error.
	_ = r.rows.Close()
	return nil
}

// The faults of a value. Each Reason takes the column's name.
var (
	dbTooLarge  = &record.Reject{Code: "RECORD_SIZE", Reason: "the row passes the limit of 4 MiB at the column %s. Select fewer or shorter columns"}
	dbNotFinite = &record.Reject{Code: "NOT_FINITE", Reason: "the column %s holds NaN or infinity. Correct the value, or cast the column to text in the query"}
	dbNotText   = &record.Reject{Code: "ENCODING", Reason: "the column %s holds text that is not UTF-8. Correct the value in the database"}
)

// A dbColumn takes one value of each row and appends its spelling to the row's text.
type dbColumn struct {
	dbType
	text       *[]byte
	start, end int
	null       bool
	fault      *record.Reject
}

// Scan implements sql.Scanner.
func (c *dbColumn) Scan(value any) error {
	text := *c.text
	c.start, c.null, c.fault = len(text), value == nil, nil
	// One byte past the limit shows that a value is too long, without copying all of it.
	room := record.MaxSize - len(text) + 1
	switch v := value.(type) {
	case nil:
	case string:
		text = append(text, v[:min(len(v), room)]...)
	case []byte:
		text = c.appendBytes(text, v[:min(len(v), room)])
	case int64:
		text = strconv.AppendInt(text, v, 10)
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			c.fault = dbNotFinite
		} else if c.rounded {
			if short, err := strconv.ParseFloat(strconv.FormatFloat(v, 'e', 14, 64), 64); err == nil {
				v = short
			}
		}
		text = strconv.AppendFloat(text, v, 'f', -1, 64)
	case bool:
		text = strconv.AppendBool(text, v)
	case time.Time:
		text = c.appendTime(text, v)
	default:
		return fmt.Errorf("values of type %T cannot be read. Cast the column to text", value)
	}
	if len(text) > record.MaxSize {
		text, c.fault = text[:c.start], dbTooLarge
	}
	*c.text, c.end = text, len(text)
	return nil
}

func (c *dbColumn) appendBytes(text, v []byte) []byte {
	if c.binary {
		return hex.AppendEncode(text, v)
	}
	if c.kind != record.Text {
		switch string(v) {
		case "NaN", "Infinity", "-Infinity", "infinity", "-infinity":
			c.fault = dbNotFinite
		}
	}
	return append(text, v...)
}

func (c *dbColumn) appendTime(text []byte, t time.Time) []byte {
	if c.utc {
		t = t.UTC()
	}
	start := len(text)
	text = t.AppendFormat(text, cmp.Or(c.layout, time.RFC3339Nano))
	// The driver gives the time of day 24:00:00 as the start of a second day.
	if c.kind == record.Text && t.Year() == 0 && t.YearDay() == 2 {
		copy(text[start:], "24")
	}
	return text
}
