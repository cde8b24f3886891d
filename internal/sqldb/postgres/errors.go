package postgres

import (
	"errors"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"mdmbatch/internal/sqldb/dialect"
	"mdmbatch/problem"
)

func hasPrefix(code string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(code, prefix) })
}

// faultOf returns nil unless a record's data can be the cause of err.
func faultOf(err error, at int) *dialect.Fault {
	e, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return nil
	}
	const sequenceExhausted, limitExceeded = "2200H", "54000"
	badData := hasPrefix(e.Code, "21", "22", "23", "44", "P0") && e.Code != sequenceExhausted
	tooLongForIndex := e.Code == limitExceeded && (e.ConstraintName != "" || strings.HasPrefix(e.Routine, "index_form_tuple"))
	// A trigger may raise a code of its own.
	raised := e.Routine == "exec_stmt_raise" && !hasPrefix(e.Code, "08", "25", "28", "40", "42", "53", "55", "57", "58", "XX")
	if !badData && !tooLongForIndex && !raised {
		return nil
	}
	// The server's own message quotes only the record. A function's may quote any row, and so may the detail.
	reason := errors.New(e.Message)
	if e.Routine == "exec_stmt_raise" || strings.Contains(e.Where, "PL/") && !hasPrefix(e.Code, "23") {
		reason = problem.Quote(e.Message)
	}
	if e.Detail != "" {
		reason = problem.Errorf("%w. %w", reason, problem.Quote("Detail: "+e.Detail))
	}
	return &dialect.Fault{Code: e.Code, Reason: reason.Error(), Marks: problem.Of(reason).Marks(), At: at}
}

// A serverError is an error of the server without the parts that quote records.
type serverError struct {
	error
	code string
}

func (e serverError) Unwrap() error { return e.error }

// quotesNoRow reports whether an error's message is known to hold no value of a row. Most that arise while a
// statement runs may, and a function or a trigger can raise any text under any code.
func quotesNoRow(e *pgconn.PgError) bool {
	if e.Where != "" {
		return false
	}
	inStatementText := e.Position != 0
	lacksGrant := e.Routine == "aclcheck_error"
	endsSession := e.SeverityUnlocalized == "FATAL"
	// These classes are about connections, constraints, transactions and resources, and name only those.
	return inStatementText || lacksGrant || endsSession || hasPrefix(e.Code, "08", "23", "25", "40", "42P10", "42P18", "53", "57")
}

// withoutRecords drops an error's detail, which quotes rows, and the value that a data exception quotes.
// That value stays if it is from the SQL itself, or from a parameter and showParameters is set.
func withoutRecords(err error, showParameters bool) error {
	e, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return err
	}
	mayShow := e.Position != 0 || showParameters && strings.Contains(e.Where, "parameter $")
	message := problem.Quote(e.Message)
	if before, _, quotes := strings.Cut(e.Message, `"`); quotes && hasPrefix(e.Code, "22") && !mayShow {
		message = problem.Quote(before + "…")
	} else if quotesNoRow(e) {
		message = problem.Errorf("%s", e.Message)
	}
	return serverError{problem.Errorf("%v (SQLSTATE %s)", message, e.Code), e.Code}
}

var (
	writeAdvice = map[string]string{
		"42P18": "Write CAST(<<NAME>> AS type) where the type is not clear",
		"42725": "Write CAST(<<NAME>> AS type) where the type is not clear",
		"42P02": "PostgreSQL takes no placeholder in a statement of this kind. Write the value itself",
		"42P10": "An upsert's key needs a primary key or a unique index on just those columns",
		"42501": "Grant that to the datasource's account",
	}
	readAdvice = map[string]string{
		"25006": "A task's SQL is read-only: remove what writes or locks rows",
	}
)

// Classify takes as transient a lost connection, a conflict with another transaction, and a server that
// is down or has no connection to spare.
func (writer) Classify(err error) dialect.Failure {
	return classify(err, writeAdvice, "08", "40001", "40P01", "55P03", "57P01", "57P02", "57P03", "57P05", "53300", "25P03")
}

// Classify also takes as transient a server that is short of resources or too slow, and a host name
// that is not known. A precondition waits those out.
func (reader) Classify(err error) dialect.Failure {
	failure := classify(err, readAdvice, "08", "40", "53", "57")
	failure.Transient = failure.Transient || errors.As(err, new(*net.DNSError))
	return failure
}

func classify(err error, advice map[string]string, transientCodes ...string) dialect.Failure {
	failure := dialect.Failure{Err: withoutRecords(err, false)}
	if e, ok := errors.AsType[serverError](failure.Err); ok {
		const protocolViolation = "08P01"
		failure.Advice = advice[e.code]
		failure.Transient = e.code != protocolViolation && hasPrefix(e.code, transientCodes...)
		return failure
	}
	// What is left comes from the driver or the network, which see no rows.
	failure.Err = problem.Vouch(err)
	if e, ok := errors.AsType[*net.DNSError](err); ok {
		failure.Transient = !e.IsNotFound
		return failure
	}
	_, ofNetwork := errors.AsType[net.Error](err)
	failure.Transient = ofNetwork || pgconn.Timeout(err) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
	return failure
}
