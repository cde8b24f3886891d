package cli_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"go.uber.org/goleak"

	"mdmbatch"
	"mdmbatch/input"
	"mdmbatch/submitter"
)

func TestMain(m *testing.M) {
	testscript.Main(leakChecked{m}, map[string]func(){"mdmbatch": func() {
		mdmbatch.Main(
			mdmbatch.WithInput("Piped", func(ctx context.Context, src input.Source) (input.Reader, error) {
				src.Delimiter = '|'
				return input.CSV(ctx, src)
			}),
			mdmbatch.WithSubmitter("Moody", func(submitter.Target) (submitter.Submitter, error) { return moody{}, nil }),
		)
	}})
}

// leakChecked runs the tests, and fails if they leave a goroutine behind. Both testscript and goleak
// would end the process themselves, so one has to run inside the other.
type leakChecked struct{ tests *testing.M }

func (l leakChecked) Run() (exitCode int) {
	goleak.VerifyTestMain(l.tests, goleak.Cleanup(func(code int) { exitCode = code }))
	return exitCode
}

// moody is a target whose answer each record chooses.
type moody struct{}

func (moody) Close() error { return nil }

func (moody) Submit(req *submitter.Request) submitter.Reply {
	switch {
	case bytes.Contains(req.Body, []byte("unsure")):
		return submitter.Reply{Category: submitter.InDoubt, Codes: []string{"TIMEOUT"}, Reason: "no reply"}
	case bytes.Contains(req.Body, []byte("rude")):
		return submitter.Reply{Category: submitter.Failed, Codes: []string{"RUDE"}, Reason: "no\x1b[2J\u009bway"}
	}
	return submitter.Reply{Category: submitter.Succeeded}
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "until": until, "capture": capture, "unescape": unescape,
			"isjson": func(ts *testscript.TestScript, _ bool, args []string) {
				if !json.Valid([]byte(ts.ReadFile(args[0]))) {
					ts.Fatalf("%s is not one JSON value", args[0])
				}
			},
		},
	})
}

// exits CODE ARGS runs mdmbatch, which must exit with that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code, err := 0, ts.Exec("mdmbatch", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// until PATTERN ARGS runs mdmbatch again and again until its stdout matches.
func until(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile(args[0])
	deadline, tick := time.After(time.Minute), time.Tick(20*time.Millisecond)
	for ts.Exec("mdmbatch", args[1:]...) != nil || !pattern.MatchString(ts.ReadFile("stdout")) {
		select {
		case <-deadline:
			ts.Fatalf("stdout never matched %s", pattern)
		case <-tick:
		}
	}
}

// capture NAME PATTERN sets a variable to the pattern's group in stdout.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("stdout does not match %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}

// unescape TEXT prints text with Go's escapes read, for bytes that a script cannot hold.
func unescape(ts *testscript.TestScript, _ bool, args []string) {
	text, err := strconv.Unquote(`"` + strings.ReplaceAll(args[0], `"`, `\"`) + `"`)
	ts.Check(err)
	_, err = ts.Stdout().Write([]byte(text))
	ts.Check(err)
}
