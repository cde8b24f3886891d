package datasource

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lib/pq"

	"mdmbatch/record"
	"mdmbatch/taskdef"
)

// restrict wraps a child's query so that it gives the rows for a batch of keys, which are the parameters
// after its own. Each row starts with the place of its parent, and they come in the order of those places.
//
// The query is first only filtered, on its bare columns: that uses its index and keeps its order. The
// rows are numbered before the join, which keeps no order.
func (s *snapshot) restrict(l *level) string {
	var inner, outer, filters, joins, arrays, names []string
	for i, c := range l.columns {
		inner = append(inner, "c"+strconv.Itoa(i))
		outer = append(outer, "r."+inner[i]+" AS "+pq.QuoteIdentifier(c.name))
	}
	first := "$" + strconv.Itoa(len(l.args)+1)
	for i, k := range l.keys {
		column, name, dbType := inner[k.child], "k"+strconv.Itoa(i), l.columns[k.child].dbType
		filter, join := sqliteMatch(column, name, dbType)
		array := fmt.Sprintf("value ->> %d", i)
		if !s.source.isSQLite {
			// A parameter with no type takes that of the column. Only an integer could be too narrow.
			if array = "$" + strconv.Itoa(len(l.args)+1+i); isPostgresInteger(dbType) {
				array += "::int8[]"
			}
			filter, join = column+" = ANY("+array+")", column
		}
		filters, arrays, names = append(filters, filter), append(arrays, array), append(names, name)
		joins = append(joins, fmt.Sprintf("r.j%d = k.%s", i, name))
		inner = append(inner, fmt.Sprintf("%s AS j%d", join, i))
	}
	list := func(parts []string) string { return strings.Join(parts, ", ") }
	var sqliteKeys string
	keys := fmt.Sprintf("(SELECT *, n - 1 AS place FROM ROWS FROM (unnest(%s)) WITH ORDINALITY u(%s, n))", strings.Join(arrays, "), unnest("), list(names))
	if s.source.isSQLite {
		sqliteKeys = fmt.Sprintf("mdmbatch_keys(place, %s) AS MATERIALIZED (SELECT key, %s FROM json_each(%s)),", list(names), list(arrays), first)
		keys = "mdmbatch_keys"
	}
	return fmt.Sprintf(`WITH %s mdmbatch_child(%s) AS NOT MATERIALIZED (%s
), mdmbatch_found AS MATERIALIZED (SELECT %s FROM mdmbatch_child WHERE %s),
mdmbatch_numbered AS MATERIALIZED (SELECT row_number() OVER () AS n, * FROM mdmbatch_found)
SELECT k.place AS mdmbatch_parent, %s FROM %s k CROSS JOIN mdmbatch_numbered r WHERE %s ORDER BY k.place, r.n`,
		sqliteKeys, list(inner[:len(l.columns)]), l.statement, list(inner), strings.Join(filters, " AND "),
		list(outer), keys, strings.Join(joins, " AND "))
}

// sqliteMatch returns a filter for a column, and the expression that must equal the key's text. A column
// with a declared type converts that text itself. Any other may hold it as text, a number or bytes.
func sqliteMatch(column, name, declared string) (filter, join string) {
	if declared != "" && declared != "ANY" && !strings.Contains(declared, "BLOB") {
		return fmt.Sprintf("%s IN (SELECT %s FROM mdmbatch_keys)", column, name), column
	}
	filter = fmt.Sprintf(`%s IN (SELECT %[2]s FROM mdmbatch_keys UNION ALL SELECT %[2]s + 0 FROM mdmbatch_keys
		UNION ALL SELECT unhex(%[2]s) FROM mdmbatch_keys)`, column, name)
	join = fmt.Sprintf(`CAST(CASE WHEN typeof(%[1]s) = 'blob' THEN lower(hex(%[1]s))
		WHEN typeof(%[1]s) = 'real' AND %[1]s = CAST(%[1]s AS INTEGER) THEN CAST(%[1]s AS INTEGER) ELSE %[1]s END AS TEXT)`, column)
	return filter, join
}

func isPostgresInteger(dbType string) bool {
	return slices.Contains([]string{"INT2", "INT4", "INT8"}, dbType)
}

var wholeNumber = regexp.MustCompile(`^ *([+-]?\d+)(\.0*)? *$`)

// keyText spells a parent's key for the child's column. It is nil if no child can match.
func keyText(v record.Value, parent, child queryColumn) *string {
	text := v.Text
	switch {
	case v.Null:
		return nil
	case isPostgresInteger(child.dbType):
		if _, err := strconv.ParseInt(text, 10, 64); err != nil {
			text = wholeNumber.ReplaceAllString(text, "$1")
			if _, err := strconv.ParseInt(text, 10, 64); err != nil {
				return nil
			}
		}
	case child.dbType == "BYTEA":
		text = `\x` + text
	case parent.dbType == "BPCHAR":
		text = strings.TrimRight(text, " ")
	}
	return &text
}

// keyArgs turns the values of each key column into the parameters that restrict has left for them.
func (s *snapshot) keyArgs(keys [][]*string) (args []taskdef.Arg, err error) {
	if s.source.isSQLite {
		rows := make([][]*string, len(keys[0]))
		for _, column := range keys {
			for n, text := range column {
				rows[n] = append(rows[n], text)
			}
		}
		text, err := json.Marshal(rows)
		return []taskdef.Arg{{Text: string(text)}}, err
	}
	for _, column := range keys {
		array, err := pq.Array(column).Value()
		if err != nil {
			return nil, err
		}
		args = append(args, taskdef.Arg{Text: fmt.Sprint(array)})
	}
	return args, nil
}
