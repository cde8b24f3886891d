package ops

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/engine/stage"
	"mdmbatch/internal/engine/transform"
	"mdmbatch/internal/store/task"
	"mdmbatch/record"
	"mdmbatch/template"
)

// An InvalidRecord is the error about a ticket's record. No ticket was made.
type InvalidRecord struct{ Reasons []string }

func (e InvalidRecord) Error() string {
	return "the record is refused: " + strings.Join(e.Reasons, "; ")
}

// RecordOf returns the JSON object of a record that is given as NAME=value pairs.
func RecordOf(fields []template.Variable) (json.RawMessage, error) {
	var schema record.Schema
	var values []record.Value
	for _, f := range fields {
		if at, _ := schema.Find(f.Name); at >= 0 && record.Fold(schema[at].Name) == record.Fold(f.Name) {
			return nil, WrongCall("the record has %s twice. A ticket is one record, so give each field once", f.Name)
		}
		if !utf8.ValidString(f.Name + f.Value) {
			return nil, WrongCall("the record's field %q is not UTF-8. Set the terminal or the script to UTF-8", f.Name)
		}
		schema, values = append(schema, record.Field{Name: f.Name}), append(values, record.Value{Text: f.Value})
	}
	return schema.AppendJSON(nil, values), nil
}

// checkTicket reads a record as the task would, and returns it as it is to be stored.
func (o *Ops) checkTicket(ctx context.Context, order task.Order, given json.RawMessage) (string, error) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(given, &members); err != nil || len(members) == 0 || len(given) > record.MaxSize || !utf8.Valid(given) {
		return "", InvalidRecord{[]string{`it must be one JSON object in UTF-8 of up to 4 MiB, such as {"ID": "7"}`}}
	}
	order.Task.ProcessID, order.Task.DueAt, order.Ticket = "0", time.Now(), oneLine(given)
	p, err := plan.New(o.Config(), order, o.parts)
	if err != nil {
		return "", err
	}
	step, err := p.TicketStep()
	if err != nil {
		return "", CallError{err}
	}
	// A form leaves out what is optional. `required` says which of those is an error.
	for _, f := range step.Spec.Fields {
		if !strings.Contains(f.Name, ".") && !hasMember(members, f.Name) {
			name, _ := json.Marshal(f.Name)
			order.Ticket = fmt.Sprintf("%s,%s:\"\"}", strings.TrimSuffix(order.Ticket, "}"), name)
		}
	}
	if p, err = plan.New(o.Config(), order, o.parts); err != nil {
		return "", err
	}
	return order.Ticket, tryTicket(ctx, p, p.Step(step.Spec.Name))
}

func oneLine(object json.RawMessage) string {
	// In valid JSON a line break can only be white space.
	return strings.TrimSpace(strings.NewReplacer("\n", " ", "\r", " ").Replace(string(object)))
}

func hasMember(members map[string]json.RawMessage, name string) bool {
	for member := range members {
		if record.Fold(member) == record.Fold(name) {
			return true
		}
	}
	return false
}

// tryTicket tries the record on the step that reads it first, and on every other reader that is sure to get it.
func tryTicket(ctx context.Context, p *plan.Plan, first *plan.Step) error {
	forecast := transform.NewForecast(p.Context(nil), first.Functions())
	passed := map[*plan.Step]bool{}
	for step := p.Steps[0]; step != nil; {
		if step.Spec.Read != nil && step.ReadsTaskFile() {
			if err := tryTicketStep(ctx, step, forecast); err != nil {
				return err
			}
		}
		forecast.Pass(step.Spec, true)
		passed[step] = true
		next, _ := p.Job.Follow(step.Spec, 0)
		if next == nil || step.Spec.Branches() {
			break
		}
		step = p.Step(next.Name)
	}
	if passed[first] {
		return nil
	}
	for _, step := range p.Steps {
		if !passed[step] && step != first {
			forecast.Pass(step.Spec, false)
		}
	}
	return tryTicketStep(ctx, first, forecast)
}

// tryTicketStep applies those of a step's rules that need nothing from the run of an earlier step.
func tryTicketStep(ctx context.Context, step *plan.Step, forecast *transform.Forecast) error {
	spec, values := forecast.Known(step.Spec)
	known := *step
	known.Spec = spec
	if _, _, err := transform.RunHook(spec.Before, values, step.Functions()); err != nil {
		return err
	}
	in, err := stage.Open(ctx, &known, values)
	if err != nil {
		return InvalidRecord{[]string{err.Error()}}
	}
	defer in.Close()
	var rec record.Record
	_, reject, err := in.Next(&rec)
	if err != nil && !errors.Is(err, io.EOF) {
		return InvalidRecord{[]string{err.Error()}}
	} else if reject == nil {
		return nil
	}
	reasons := in.AllReasons(&rec)
	if !slices.Contains(reasons, reject.Reason) {
		reasons = append(reasons, reject.Reason)
	}
	return InvalidRecord{reasons}
}
