package web

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"mdmbatch/internal/ops"
	"mdmbatch/internal/store/task"
)

type taskFailures struct {
	taskHead
	Groups []ops.FailureGroup
	// Chosen is the group whose records are shown.
	Chosen  task.FailureGroup
	Records recordTable
	// First and Next are links to other pages of those records, or empty.
	First, Next string
}

const recordsInPage = 50

func (c *call) failuresPage() (err error) {
	var p taskFailures
	p.taskHead, err = c.taskHead("failures")
	if err != nil {
		return err
	}
	after, afterErr := c.number("after", 0, 1<<62)
	p.Groups, err = c.failures(p.ID, ops.FailureQuery{})
	if err := cmp.Or(err, afterErr); err != nil {
		return err
	}
	if len(p.Groups) == 0 || !c.seesRecords() {
		return c.page("failures", p)
	}
	query := c.r.URL.Query()
	matches := func(name, value string) bool { return !query.Has(name) || query.Get(name) == value }
	p.Chosen = p.Groups[max(0, slices.IndexFunc(p.Groups, func(g ops.FailureGroup) bool {
		return matches("step", g.Step) && matches("outcome", string(g.Outcome)) && matches("code", g.Code)
	}))].FailureGroup
	records, err := c.failuresOf(p.ID, p.Chosen, after, recordsInPage+1)
	if err != nil {
		return err
	}
	if len(records) > recordsInPage {
		records = records[:recordsInPage]
		p.Next = c.linkWith("after", records[recordsInPage-1].RecordNo)
	}
	p.Records = tableOf(records)
	if after > 0 {
		p.First = c.linkWith("after", 0)
	}
	return c.page("failures", p)
}

// A recordTable sets records side by side, field under field.
type recordTable struct {
	Columns    []string
	Rows       []recordRow
	HasReasons bool
}

// A recordRow has no Cells if the reader could not split it into fields. Its Record is then shown as it came.
type recordRow struct {
	task.Failure
	Cells map[string]string
}

func tableOf(records []task.Failure) (t recordTable) {
	known := map[string]bool{}
	for _, r := range records {
		names, cells := membersOf(r.Record)
		for _, name := range names {
			if !known[name] {
				known[name] = true
				t.Columns = append(t.Columns, name)
			}
		}
		t.Rows = append(t.Rows, recordRow{r, cells})
		t.HasReasons = t.HasReasons || r.Reason != ""
	}
	return t
}

// membersOf returns the names of a JSON object in their order, and the text of each.
func membersOf(object string) (names []string, texts map[string]string) {
	dec := json.NewDecoder(strings.NewReader(object))
	if open, _ := dec.Token(); open != json.Delim('{') || !json.Valid([]byte(object)) {
		return nil, nil
	}
	for texts = map[string]string{}; dec.More(); {
		var value json.RawMessage
		token, _ := dec.Token() // the object is valid, so this is a name and a value follows
		name, _ := token.(string)
		_ = dec.Decode(&value)
		var text string
		if json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		names = append(names, name)
		texts[name] = text
	}
	return names, texts
}
