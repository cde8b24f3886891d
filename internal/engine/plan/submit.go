package plan

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"mdmbatch/config"
	"mdmbatch/input"
	"mdmbatch/record"
	"mdmbatch/submitter"
	"mdmbatch/taskdef"
	"mdmbatch/template"
)

// A Submit is the sending of one request for each record.
type Submit struct {
	target submitter.Target
	open   submitter.Type
	// body is nil when each line is a whole request, and url when the URL is fixed.
	body, url *template.Template
	name      string
	key       []string
	omitEmpty bool
}

func (s *Step) planSubmit(spec *taskdef.Submit) (sub *Submit, err error) {
	p, settings := s.plan, &s.Settings.Settings
	sub = &Submit{name: p.order.Definition.Name, omitEmpty: settings.OmitEmpty}
	if !isFlat(spec.Key) {
		sub.key = spec.Key
	}
	sub.target = submitter.Target{Submitter: settings.Submitter, ContentType: "application/xml", TaskHeaders: p.taskHeaders()}
	name, text := sub.name, spec.Template
	if !spec.Inline {
		name = spec.Template
		if text, err = p.readBeside(name, template.MaxSize); err != nil {
			return nil, err
		}
	}
	if strings.TrimSpace(text) != "" || !p.Classic {
		if sub.body, err = template.Parse(name, text); err != nil {
			return nil, err
		}
		sub.target.ContentType = sub.body.ContentType()
	} else if settings.MessageGenerator == config.FromTemplate {
		return nil, fmt.Errorf("message_generator asks for a template, and the definition %s has none. Add one with `mdmbatch define`", name)
	}
	if err := cmp.Or(CheckSendable(settings, sub.target.ContentType), checkFixed(sub.target.TaskHeaders)); err != nil {
		return nil, err
	}
	if sub.open, err = p.parts.SubmitterFor(settings.Submitter.URL); err != nil {
		return nil, err
	}
	if sub.target.Values, err = s.submitterValues(spec); err != nil {
		return nil, err
	}
	if strings.Contains(settings.Submitter.URL, "<<") {
		if sub.url, err = template.ParseURL(settings.Submitter.URL); err != nil {
			return nil, err
		}
	}
	return sub, nil
}

// SubmitterFor returns the type of submitter that serves a Submitter.url.
func (p Parts) SubmitterFor(url string) (submitter.Type, error) {
	if url == "" {
		return nil, errNoTarget
	}
	scheme, _, _ := strings.Cut(url, ":")
	if t := p.Submitters[strings.ToLower(scheme)]; t != nil {
		return t, nil
	}
	return nil, fmt.Errorf("the scheme of Submitter.url is %s. Use one of %s", scheme, strings.Join(slices.Sorted(maps.Keys(p.Submitters)), ", "))
}

// Open returns the submitter. It sends nothing.
func (s *Submit) Open() (submitter.Submitter, error) { return s.open(s.target) }

// names returns every name that the requests use.
func (s *Submit) names() []string {
	names := slices.Concat(s.key, s.target.OrderBy)
	for _, t := range []*template.Template{s.body, s.url} {
		if t != nil {
			names = append(names, t.Names()...)
		}
	}
	return names
}

// Requests makes the requests for records of one schema. It may be used by many goroutines.
type Requests struct {
	body, url *template.Bound
	keyNames  []string
	key       []template.Source
	// OrderBy gives the fields of Submitter.orderBy.
	OrderBy []template.Source
	// Writer is the place of the submit writer in the step's list.
	Writer int
}

// bind finds a source for every name that the requests use.
func (s *Submit) bind(src template.Sources) (*Requests, error) {
	schema, inputName := src.Schema, src.Input
	body := s.body
	if body == nil {
		line := input.LineColumn
		if len(schema) == 1 {
			line = schema[0].Name
		} else if at, _ := schema.Find(line); at < 0 {
			return nil, fmt.Errorf("the definition %s has no template, so each record must be a whole request, but %s has %d columns. "+
				"Add a template with `mdmbatch define`, or give <InputType>flat</InputType>", s.name, inputName, len(schema))
		}
		body = template.Verbatim(line)
	}
	r := &Requests{keyNames: s.key}
	var err error
	if r.body, err = body.Bind(src, s.omitEmpty); err != nil {
		return nil, err
	}
	if s.url != nil {
		if r.url, err = s.url.Bind(src, false); err != nil {
			return nil, err
		}
	}
	if r.key, err = resolveAll(src, s.key, "the key field"); err != nil {
		return nil, err
	}
	r.OrderBy, err = resolveAll(src, s.target.OrderBy, "the Submitter.orderBy field")
	return r, err
}

func resolveAll(src template.Sources, names []string, role string) ([]template.Source, error) {
	sources := make([]template.Source, len(names))
	for i, name := range names {
		var err error
		if sources[i], err = src.Resolve(name); err != nil {
			return nil, fmt.Errorf("%s %w", role, err)
		}
	}
	return sources, nil
}

// rounded matches what a spreadsheet makes of a long number.
var rounded = regexp.MustCompile(`^\d([.,]\d+)?[Ee]\+\d\d$`)

// Check returns a *record.Reject for a record that must not be sent.
func (r *Requests) Check(rec *record.Record) error {
	for i := range r.key {
		switch text := strings.TrimSpace(r.key[i].Text(rec)); {
		case text == "":
			return &record.Reject{Code: "EMPTY_KEY", Reason: fmt.Sprintf("the key field %s is empty. Fill it in", r.keyNames[i])}
		case len(text) > 4 && text[len(text)-3] == '+' && rounded.MatchString(text):
			return &record.Reject{Code: "ROUNDED_KEY", Reason: fmt.Sprintf(
				"a spreadsheet has rounded the key field %s to a number with an exponent, and its digits are lost. Export it again, with the column as text", r.keyNames[i])}
		}
	}
	if r.url != nil {
		if err := r.url.Check(rec); err != nil {
			return err
		}
	}
	return r.body.Check(rec)
}

// Render writes the URL and body for a record into req, reusing its slices. Its error is a *record.Reject.
func (r *Requests) Render(req *submitter.Request, rec *record.Record) (err error) {
	if r.url != nil {
		if req.URL, err = r.url.Append(req.URL[:0], rec); err != nil {
			return err
		}
	}
	req.Body, err = r.body.Append(req.Body[:0], rec)
	return err
}
