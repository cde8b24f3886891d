package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"mdmbatch/internal/ops"
	"mdmbatch/problem"
)

// readChoice is readBody for a request that says which records to act on. There, a field that is left out
// means all of them, so one that is misspelled, blank, repeated or out of place must not pass for none.
func (c *call) readChoice(body form) (*ops.Upload, error) {
	if c.r.URL.RawQuery != "" {
		return nil, problem.WrongCall.Errorf("this request takes no query. Send its fields in the body")
	}
	strict := &strictForm{body: body, fromBrowser: !c.isAPI(), kinds: map[string]reflect.Type{}}
	for _, field := range reflect.VisibleFields(reflect.TypeOf(body).Elem()) {
		if name := field.Tag.Get("json"); name != "" {
			strict.kinds[name] = field.Type
		}
	}
	return c.readBody(strict)
}

// A strictForm checks the fields of a request before its body takes them.
type strictForm struct {
	body form
	// fromBrowser allows blank fields, for a browser sends every input that was left alone.
	fromBrowser bool
	// kinds gives the type of each field by its name.
	kinds map[string]reflect.Type
}

func (f *strictForm) UnmarshalJSON(data []byte) error {
	members := json.NewDecoder(bytes.NewReader(data))
	if start, err := members.Token(); err != nil || start != json.Delim('{') {
		return errors.New("it is not a JSON object")
	}
	seen := map[string]bool{}
	for members.More() {
		key, err := members.Token()
		if err != nil {
			return err
		}
		var value any
		if err := members.Decode(&value); err != nil {
			return err
		}
		name := fmt.Sprint(key)
		text, isText := value.(string)
		switch {
		case f.kinds[name] == nil:
			return f.unknown(name)
		case seen[name]:
			return repeatedField(name)
		case value == nil || isText && strings.TrimSpace(text) == "":
			return blankField(name)
		}
		seen[name] = true
	}
	return json.Unmarshal(data, f.body)
}

func (f *strictForm) fromForm(values url.Values) error {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		kind, text := f.kinds[name], values.Get(name)
		isSwitch := kind == reflect.TypeFor[bool]() || kind == reflect.TypeFor[*bool]()
		switch {
		case len(values[name]) > 1:
			return repeatedField(name)
		case f.fromBrowser && text == "" && (kind != nil || name == "file"):
		case name == "file":
			return errors.New("the field file holds no uploaded file. Upload one, or leave the field out")
		case kind == nil:
			return f.unknown(name)
		case strings.TrimSpace(text) == "":
			return blankField(name)
		case isSwitch && !isTrue(text) && !slices.Contains([]string{"false", "off", "0"}, text):
			return fmt.Errorf("the field %s is %q. Give true or false", name, text)
		}
	}
	return f.body.fromForm(values)
}

func (f *strictForm) unknown(name string) error {
	return fmt.Errorf("it has the unknown field %q. The fields are %s", name, strings.Join(slices.Sorted(maps.Keys(f.kinds)), ", "))
}

func repeatedField(name string) error {
	return fmt.Errorf("the field %s is given twice. Give it once", name)
}

func blankField(name string) error {
	return fmt.Errorf("the field %s is empty. Give it a value, or leave it out", name)
}
