package config

import (
	"fmt"
	"slices"

	"mdmbatch/input"
	"mdmbatch/option"
)

// What stands before the name of an option in its setting.
const (
	ReaderPrefix    = "input."
	WriterPrefix    = "output."
	SubmitterPrefix = "Submitter."
)

// readerSettings are the options of the built-in readers.
var readerSettings = optionSettings(ReaderPrefix, input.SettableOptions(nil), readerValues)

func readerValues(s *Settings) *option.Values    { return &s.Input.Values }
func writerValues(s *Settings) *option.Values    { return &s.OutputValues }
func submitterValues(s *Settings) *option.Values { return &s.Submitter.Values }

// ownSettings returns the settings that the options of a program's own parts add to the built-in ones.
func ownSettings(own option.Own) []setting {
	ofReaders := slices.DeleteFunc(own.Readers.All().Settable(), input.SettableOptions(nil).Has)
	return slices.Concat(
		optionSettings(ReaderPrefix, ofReaders, readerValues),
		optionSettings(WriterPrefix, own.Writers.All().Settable(), writerValues),
		optionSettings(SubmitterPrefix, own.Submitters.All(), submitterValues),
	)
}

func optionSettings(prefix string, options option.List, place func(*Settings) *option.Values) []setting {
	var settings []setting
	for _, o := range options {
		spec := o.Spec()
		s := setting{key: prefix + spec.Name, def: spec.Default, doc: spec.Doc, scope: Trusted, isOption: true, value: toOption(o, place)}
		if spec.ForTasks {
			s.scope = Task
		}
		if spec.Secret {
			s.mask = maskAll
			s.oneHost = prefix == SubmitterPrefix
		}
		settings = append(settings, s)
	}
	return settings
}

// toOption binds an option to the Values that hold it. If it has no default, empty text takes away what
// a lower layer has set.
func toOption(o option.Declared, place func(*Settings) *option.Values) binding {
	spec := o.Spec()
	return binding{o.Syntax().Takes, func(_, text, _ string) (func(*Settings), bool) {
		if text == "" && spec.Default == "" {
			return func(s *Settings) { *place(s) = place(s).Without(spec.Name) }, true
		}
		value := option.Value{Text: text, Secret: spec.Secret}
		return func(s *Settings) { *place(s) = place(s).With(option.Values{spec.Name: value}) }, o.Accepts(value)
	}}
}

// Own returns the options of the program's own parts, with which the file was loaded.
func (f *File) Own() option.Own { return f.catalog.own }

// IsOption reports whether key is the setting for an option of a reader, a writer or a submitter.
func (f *File) IsOption(key string) bool {
	s, _ := f.catalog.find(key)
	return s != nil && s.isOption
}

// ExpandSecrets returns the values that a job file gives a part, with the ${…} of each secret filled in and checked.
func (f *File) ExpandSecrets(options option.List, values option.Values) (option.Values, error) {
	expanded := option.Values{}
	for _, o := range options {
		name := o.Spec().Name
		written, given := values[name]
		if !given || !o.Spec().Secret {
			continue
		}
		t, err := f.catalog.newExpander(f.Settings.Home, sources{}, f.entries).expand(written.Text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		expanded[name] = option.Value{Text: t.value, Secret: true}
		if !o.Accepts(expanded[name]) {
			return nil, fmt.Errorf("%s is not valid: it takes %s", name, o.Syntax().Takes)
		}
	}
	return values.With(expanded), nil
}
