package web

import (
	"strconv"
	"strings"

	"mdmbatch/internal/store/task"
	"mdmbatch/problem"
)

// A wording is a remedy in the terms of the console and in those of the API. $1 and $2 stand for its args.
type wording struct{ console, api string }

func both(text string) wording { return wording{text, text} }

const sameSystemBox = `"The new address is the same system"`

// wordings start in lower case, and get a capital where they start a sentence.
var wordings = map[problem.Remedy]wording{
	problem.TaskStatus:     {"the page of task $1", "GET /api/v1/tasks/$1"},
	problem.TaskBlocks:     {"its overview", "the console's /tasks/$1"},
	problem.TaskFailures:   {"the tab Failures of task $1", "GET /api/v1/tasks/$1/failures"},
	problem.OwnFailures:    both("its failures"),
	problem.Restart:        both("a restart of task $1"),
	problem.OwnRestart:     both("a restart"),
	problem.RestartFailed:  {"a restart of task $1 with its failed records ticked", `a restart of task $1 with "failed": true`},
	problem.RestartInDoubt: {"a restart of what is in doubt", `a restart with "in_doubt": true`},
	problem.Resolve:        {"the button Resolve", "the task's /resolve"},
	problem.ResolveStep:    {`"Take $2 as up to date" under Resolve`, `"step": "$2" at /api/v1/tasks/$1/resolve`},
	problem.Field:          both("$1"),
	problem.Quartz:         both("Quartz"),

	problem.DoConfirm:           both("confirm it"),
	problem.DoRestart:           both("restart task $1"),
	problem.DoRestartFailed:     {"restart the failed records", `restart with "failed": true`},
	problem.DoRestartSameSystem: {"restart with " + sameSystemBox + " ticked", `restart with "same_system": true`},
	problem.DoRunStepAgain:      {`press "Run $2 again" under Restart`, `restart with "step": "$2" and "again": true`},
	problem.DoResolve:           both("resolve it"),
	problem.DoAllowDuplicate: {
		"set input.duplicate to allow for task $1, which takes the API or the command line, and restart it",
		`send {"settings": {"input.duplicate": "allow"}} to /api/v1/tasks/$1/set, and restart this task`,
	},
	problem.DoAcknowledgeLoss:   both("the loss must be acknowledged on the daemon's host"),
	problem.DoChooseRecords:     {"tick the failed records, or those in doubt", `send "failed": true, or "in_doubt": true`},
	problem.DoNameStep:          {"choose one as the step", `name one as "step"`},
	problem.DoGiveFile:          both("upload or name one"),
	problem.DoGiveCorrectedFile: {"upload that as the corrected file", "upload that as the field file"},
	problem.DoGiveVariable:      {"give $1 a value", "give it as the variable $1"},
	problem.DoLeaveSameSystem:   {"untick " + sameSystemBox, `leave out "same_system"`},

	problem.Aside:        both(""),
	problem.WhenAtRest:   both("shortly"),
	problem.ByDefine:     both("on the daemon's host"),
	problem.ByDefineAsID: both("on the daemon's host, under the id $1"),
}

// word returns a problem's text, with its remedies in the terms of the console or of the API.
func (c *call) word(p *problem.Problem) string {
	var text strings.Builder
	for _, part := range p.Parts {
		w, isRemedy := wordings[part.Remedy]
		if !isRemedy {
			text.WriteString(part.Text)
			continue
		}
		words := w.console
		if c.isAPI() {
			words = w.api
		}
		if strings.HasSuffix(text.String(), ". ") {
			words = sentence(words)
		}
		var args []string
		for i, arg := range part.Args {
			args = append(args, "$"+strconv.Itoa(i+1), arg)
		}
		text.WriteString(strings.NewReplacer(args...).Replace(words))
	}
	return text.String()
}

// tell is word for a problem that may quote records, which a viewer may not see.
func (c *call) tell(p *problem.Problem) string {
	if !c.seesRecords() {
		p = p.Concealed()
	}
	return c.word(p)
}

// present returns a task as this user gets it. Every task that is shown passes through here.
func (c *call) present(t task.Task) task.Task {
	t.Reason = c.tell(problem.Restore(t.Reason, t.ReasonMarks))
	t.WaitingFor = c.word(problem.Restore(t.WaitingFor, t.WaitingMarks))
	return t
}

// wordFailures words the reasons of failed records, in place.
func (c *call) wordFailures(records []task.Failure) {
	for i, f := range records {
		records[i].Reason = c.word(problem.Restore(f.Reason, f.ReasonMarks))
	}
}
