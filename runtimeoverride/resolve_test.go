package runtimeoverride

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"mdmbatch/config"
)

func load(t testing.TB) *config.File {
	t.Helper()
	home := t.TempDir()
	err := os.Mkdir(filepath.Join(home, "properties"), 0o755)
	for name, content := range map[string]string{
		"Batch.properties": `Submitter.number=11
Submitter.rate=100
Submitter.header.X-Team=day
Submitter.password=hunter2
runtime.override.input.CSV=Submitter.number=13
runtime.override.jobdef.80=Submitter.number=15
runtime.override.jobdef.PersistEntities=Submitter.number=14;Submitter.password=${file:pw}`,
		"pw":                           "hunter2;x",
		"outside.properties":           "Submitter.number=1",
		"properties/night.properties":  "submitter.number=12\nSubmitter.header.x-team=night ${Submitter.rate}\nSubmitter.retrys=1",
		"properties/daemon.properties": "database.url=sqlite:other.db",
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(home, name), []byte(content), 0o600))
	}
	if err = errors.Join(err, os.Symlink("../outside.properties", filepath.Join(home, "properties", "link.properties"))); err != nil {
		t.Fatal(err)
	}
	file, err := config.Load(filepath.Join(home, "Batch.properties"))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

var everyLayer = Task{
	ExtProperties: "night", InputType: "csv", DefinitionID: 80, DefinitionName: "persistentities",
	RuntimeOverride: "SUBMITTER.NUMBER=16;queueSize=9;Submitter.rate=10;Submitter.orderBy=${HOME}",
	Set:             "Submitter.number=17;Submitter.rate=100",
}

func resolve(t testing.TB, file *config.File, task Task) *Resolved {
	t.Helper()
	r, err := Resolve(file, task)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestEachLayerLiesOverTheOneBefore(t *testing.T) {
	r := resolve(t, load(t), everyLayer)
	equal(t, *r.value("Submitter.number"), Value{"Submitter.number", "17", Set, "set", []Overridden{
		{"16", RuntimeOverride, "RuntimeOverride"},
		{"15", Definition, "Batch.properties:6 runtime.override.jobdef.80"},
		{"14", Definition, "Batch.properties:7 runtime.override.jobdef.PersistEntities"},
		{"13", InputType, "Batch.properties:5 runtime.override.input.CSV"},
		{"12", ExtProperties, "night.properties:1"},
		{"11", BatchProperties, "Batch.properties:1"},
		{"5", Default, "default"},
	}})
	equal(t, r.Submitter.Number, 17)
	equal(t, r.Submitter.Rate, 100)
	equal(t, r.Submitter.Password, "hunter2;x")
	equal(t, r.Submitter.Headers, map[string]string{"x-team": "night 100"})
	equal(t, r.Submitter.OrderBy, []string{"${HOME}"})
	equal(t, r.Warnings, []string{`night.properties:3: "Submitter.retrys" is not a setting: did you mean Submitter.retries?`})
	equal(t, r.value("database.url"), nil)
}

func TestOneTaskLeavesNoTraceForTheNext(t *testing.T) {
	file := load(t)
	resolve(t, file, everyLayer)
	r := resolve(t, file, Task{})
	equal(t, r.Submitter.Number, 11)
	equal(t, r.Submitter.Headers, map[string]string{"X-Team": "day"})
}

func TestValuesAsJSON(t *testing.T) {
	values := resolve(t, load(t), everyLayer).Values
	b, err := json.Marshal(values)
	var back []Value
	if err = errors.Join(err, json.Unmarshal(b, &back)); err != nil {
		t.Fatal(err)
	}
	equal(t, back, values)
	if s := string(b); strings.Contains(s, "hunter2") || !strings.Contains(s, `{"key":"commitInterval","value":"10000","layer":"default","origin":"default"}`) {
		t.Error(s)
	}
}

func TestBadTasks(t *testing.T) {
	file := load(t)
	for task, want := range map[*Task]string{
		{RuntimeOverride: "Submitter.numbr=4"}:          "did you mean Submitter.number?",
		{RuntimeOverride: "Submitter.number=four"}:      `RuntimeOverride: Submitter.number cannot be "four"`,
		{RuntimeOverride: "Submitter.number=257"}:       "RuntimeOverride: Submitter.number=257 is above Submitter.maxNumber=256",
		{RuntimeOverride: "Submitter.number"}:           "not name=value",
		{RuntimeOverride: "Submitter.password=hunter2"}: "a trusted setting",
		{RuntimeOverride: "search.clause.X=1=1"}:        "a trusted setting",
		{RuntimeOverride: "input.roots=/"}:              "a daemon setting",
		{RuntimeOverride: "Submitter.rate=101"}:         "may only lower Submitter.rate, which is 100",
		{Set: "Submitter.rate=none"}:                    "set: a task row may only lower",
		{Set: "Submitter.maxNumber=999"}:                "a trusted setting",
		{ExtProperties: "../outside"}:                   "not a bare name",
		{ExtProperties: "link"}:                         "that lies in",
		{ExtProperties: "absent"}:                       `no file "absent.properties"`,
		{ExtProperties: "daemon.properties"}:            "daemon.properties:1: database.url is a daemon setting",
	} {
		_, err := Resolve(file, *task)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v: got %v, want %q", task, err, want)
		}
	}
}

func BenchmarkResolve(b *testing.B) {
	file := load(b)
	for b.Loop() {
		resolve(b, file, everyLayer)
	}
}
