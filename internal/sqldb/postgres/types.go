package postgres

import (
	"bytes"
	"database/sql/driver"
	"encoding/hex"
	"errors"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"mdmbatch/input"
	"mdmbatch/record"
	"mdmbatch/taskdef"
)

var knownTypes = sync.OnceValue(pgtype.NewMap)

// typeName returns a name such as INT4, or "" for a type that a user has made.
func typeName(oid uint32) string {
	if oid == pgtype.TimetzOID {
		return "TIMETZ"
	}
	if known, ok := knownTypes().TypeForOID(oid); ok {
		return strings.ToUpper(known.Name)
	}
	return ""
}

// Argument sends all as text, since the server works out the type of a parameter from its place.
func (reader) Argument(arg taskdef.Arg) any { return arg.Text }

func (reader) ColumnType(dbType string) input.ColumnType {
	const clock = "15:04:05.999999999"
	switch dbType {
	case "INT2", "INT4", "INT8":
		return input.ColumnType{Kind: record.Integer}
	case "NUMERIC", "FLOAT4", "FLOAT8":
		return input.ColumnType{Kind: record.Decimal}
	case "BOOL":
		return input.ColumnType{Kind: record.Boolean}
	case "DATE":
		return input.ColumnType{Kind: record.Date, TimeLayout: time.DateOnly}
	case "TIMESTAMP":
		return input.ColumnType{Kind: record.Timestamp, TimeLayout: time.DateOnly + "T" + clock}
	case "TIMESTAMPTZ":
		return input.ColumnType{Kind: record.Timestamp, TimeLayout: time.RFC3339Nano}
	}
	return input.ColumnType{Binary: dbType == "BYTEA"}
}

// decode turns the server's text into a value of database/sql. Bytes stand for a value that is
// already spelled as it should be, except in a BYTEA.
func decode(oid uint32, text []byte) (driver.Value, error) {
	if text == nil {
		return nil, nil
	}
	switch oid {
	case pgtype.TextOID, pgtype.VarcharOID, pgtype.BPCharOID:
		return string(text), nil
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID:
		return strconv.ParseInt(string(text), 10, 64)
	case pgtype.Float4OID, pgtype.Float8OID:
		return strconv.ParseFloat(string(text), 64)
	case pgtype.BoolOID:
		return string(text) == "t", nil
	case pgtype.ByteaOID:
		return hex.AppendDecode([]byte{}, bytes.TrimPrefix(text, []byte(`\x`)))
	case pgtype.DateOID, pgtype.TimestampOID, pgtype.TimestamptzOID:
		if bytes.HasSuffix(text, []byte("infinity")) {
			return text, nil
		}
		return parseMoment(text)
	case pgtype.TimetzOID:
		return withISOZone(string(text)), nil
	}
	return text, nil
}

var errNotISO = errors.New("the server sent a date that is not in the ISO style. Do not change DateStyle in the query")

// parseMoment reads 2020-09-13[ 01:02:03[.45][+05[:30[:15]]]][ BC], and returns it in UTC. time.Parse
// takes neither a year of five digits nor BC.
func parseMoment(text []byte) (time.Time, error) {
	text, isBC := bytes.CutSuffix(text, []byte(" BC"))
	s := numberScanner{rest: text}
	year := s.number()
	month := s.after('-')
	day := s.after('-')
	hour := s.after(' ')
	minute := s.after(':')
	second := s.after(':')
	nanosecond := s.after('.')
	for range 9 - s.digits {
		nanosecond *= 10
	}
	sign := byte('+')
	if bytes.HasPrefix(s.rest, []byte("-")) {
		sign = '-'
	}
	zoneSeconds := 3600*s.after(sign) + 60*s.after(':') + s.after(':')
	if len(s.rest) > 0 || month == 0 {
		return time.Time{}, errNotISO
	}
	if sign == '-' {
		zoneSeconds = -zoneSeconds
	}
	if isBC {
		// ISO 8601 has a year 0, which is 1 BC.
		year = 1 - year
	}
	return time.Date(year, time.Month(month), day, hour, minute, second-zoneSeconds, nanosecond, time.UTC), nil
}

// A numberScanner reads the numbers of a date one after another.
type numberScanner struct {
	rest []byte
	// digits is the length of the last number.
	digits int
}

func (s *numberScanner) number() (n int) {
	s.digits = 0
	for len(s.rest) > 0 && '0' <= s.rest[0] && s.rest[0] <= '9' {
		n = 10*n + int(s.rest[0]-'0')
		s.rest = s.rest[1:]
		s.digits++
	}
	return n
}

// after returns the number that follows the separator, or 0 if something else comes next.
func (s *numberScanner) after(separator byte) int {
	if len(s.rest) == 0 || s.rest[0] != separator {
		return 0
	}
	s.rest = s.rest[1:]
	return s.number()
}

// withISOZone spells the zone of a time of day as Z, or in hours and minutes.
func withISOZone(text string) string {
	at := strings.IndexAny(text, "+-")
	clock, zone := text[:at], text[at:]
	if zone == "+00" {
		return clock + "Z"
	}
	return clock + (zone + ":00")[:len("+00:00")]
}
