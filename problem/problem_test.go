package problem_test

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"mdmbatch/problem"
)

func titles() error {
	return problem.Conflict.Errorf("%s has the columns %v. %v", "a.csv", problem.Quote("a"), problem.DoConfirm.Say("Run `mdmbatch confirm %d`", 7))
}

func TestOnlyTextThatIsVouchedForIsShown(t *testing.T) {
	const whole, shown = "a.csv has the columns a. Run `mdmbatch confirm 7`", "a.csv has the columns •••. Run `mdmbatch confirm 7`"
	plain := errors.New("Ada is barred")
	for _, c := range []struct {
		err          error
		whole, shown string
	}{
		{titles(), whole, shown},
		{plain, "Ada is barred", "•••"},
		{problem.Errorf("step %s: %w", "load", titles()), "step load: " + whole, "step load: " + shown},
		{problem.Errorf("row %d: %w (%[1]d)", 3, plain), "row 3: Ada is barred (3)", "row 3: ••• (3)"},
		{fmt.Errorf("for Ada: %w", titles()), "for Ada: " + whole, "•••" + shown},
		{errors.Join(plain, titles()), "Ada is barred\n" + whole, "•••" + shown},
		{problem.Errorf("it is %q", problem.Quote(`"Ada"`)), `it is "\"Ada\""`, "•••"},
		{problem.Errorf("it is %.2s", problem.Quote("Ada")), "it is Ad", "•••"},
		{problem.Vouch(fmt.Errorf("line 1: %w", titles())), "line 1: " + whole, "line 1: " + shown},
	} {
		p := problem.Of(c.err)
		stored := problem.Restore(c.err.Error(), p.Marks())
		for _, p := range []*problem.Problem{p, stored} {
			if p.Error() != c.whole || p.Concealed().Error() != c.shown {
				t.Errorf("got %q and %q, want %q and %q", p, p.Concealed(), c.whole, c.shown)
			}
		}
	}
}

func TestTheOutermostKindCountsAndCausesStay(t *testing.T) {
	missing := problem.NotFound.Errorf("no file: %w", fs.ErrNotExist)
	for err, want := range map[error]problem.Kind{
		missing:                                 problem.NotFound,
		fmt.Errorf("step a: %w", missing):       problem.NotFound,
		problem.Errorf("step a: %w", missing):   problem.NotFound,
		problem.WrongCall.Wrap(missing):         problem.WrongCall,
		problem.Errorf("a: %w", fs.ErrNotExist): "",
	} {
		if got := problem.KindOf(err); got != want || !errors.Is(err, fs.ErrNotExist) || want != "" && !errors.Is(err, want) {
			t.Errorf("%v: the kind is %q, want %q with its cause", err, got, want)
		}
	}
}

func TestMarksKeepRemediesAndNoValue(t *testing.T) {
	p := problem.Of(problem.Errorf("%v: %w", problem.Quote("Lovelace"), titles()))
	if strings.Contains(string(p.Marks()), "Lovelace") {
		t.Errorf("the marks quote the record: %s", p.Marks())
	}
	prefix := problem.Of(problem.Errorf("before: "))
	parts := problem.Restore(prefix.Error()+p.Error()+". After", prefix.Marks()+p.Marks()).Parts
	if got := parts[len(parts)-2]; got.Remedy != problem.DoConfirm || fmt.Sprint(got.Args) != "[7]" {
		t.Errorf("the remedy has become %+v", got)
	}
}

func TestMarksVouchForNoOtherText(t *testing.T) {
	marks := problem.Of(problem.Errorf("the file is empty")).Marks()
	for _, marks := range []problem.Marks{marks, "", "damaged"} {
		for _, text := range []string{"Ada", "Ada Lovelace, London, 1815"} {
			if got := problem.Restore(text, marks); got.Error() != text || got.Concealed().Error() != problem.Hidden {
				t.Errorf("%q under %q is shown as %q", got, marks, got.Concealed())
			}
		}
	}
}
