package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mdmbatch/config"
	"mdmbatch/internal/ops"
)

// Args returns the arguments for Run. A program that is called as IBM's script is `mdmbatch runbatch`.
func Args(osArgs []string) []string {
	switch strings.ToLower(filepath.Base(osArgs[0])) {
	case "runbatch", "runbatch.sh", "runbatch.bat", "runbatch.exe":
		return append([]string{"runbatch"}, osArgs[1:]...)
	}
	return osArgs[1:]
}

func (a *app) runbatchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "runbatch",
		Short: "Take the arguments of IBM's runbatch.sh",
		Long: `Take the arguments of IBM's runbatch.sh, wait as run does, and exit with the chain's worst result.

  runbatch INPUT OUTPUT [EXTENSION [BATCHPROPERTIES [MDMINSTANCE]]]
                                    send a file with a whole request on each line
  runbatch [EXTENSION]              the same for each of SIF_INPUT_FILE_NAMES, from
                                    SIF_INPUT_PATH, with results in SIF_OUTPUT_PATH
  runbatch -job [-name N] FILE...   run addTask requests, in this order
  runbatch -stop ID                 stop the chain with this process id or name
  runbatch -restart ID              have it go on
  runbatch -restartWithErrors ID    the same, and send its failed records again
  runbatch -help

Each new process id is added to taskchain.txt in the home.`,
		Example: `  mdmbatch runbatch requests.txt logs/tonight
  mdmbatch runbatch -job -name nightly Persons.xml Organizations.xml
  mdmbatch runbatch -restartWithErrors nightly`,
		// Cobra would read -job as -j -o -b.
		DisableFlagParsing: true,
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		call, err := a.parseRunbatch(args)
		if errors.Is(err, flag.ErrHelp) {
			return cmd.Help()
		} else if err != nil {
			a.parsed = false
			return err
		}
		if a.configFlag == "" {
			a.configFlag = configOfProgram(os.Args[0])
		}
		return a.withOps(func(ctx context.Context, o *ops.Ops, _ []string) error { return a.runbatch(ctx, o, call) })(cmd, nil)
	}
	return cmd
}

// A runbatchCall is one of the forms of runbatch.
type runbatchCall struct {
	job, stop, restart, withErrors bool
	name                           string
	args                           []string
}

func (a *app) parseRunbatch(args []string) (c runbatchCall, err error) {
	f := flag.NewFlagSet("runbatch", flag.ContinueOnError)
	f.SetOutput(io.Discard)
	f.BoolVar(&c.job, "job", false, "")
	f.BoolVar(&c.stop, "stop", false, "")
	f.BoolVar(&c.restart, "restart", false, "")
	f.BoolVar(&c.withErrors, "restartWithErrors", false, "")
	f.StringVar(&c.name, "name", "", "")
	f.StringVar(&a.configFlag, "config", "", "")
	f.BoolVar(&a.json, "json", false, "")
	help := f.Bool("?", false, "")
	var strict strictFlags
	strict.watchClassic(f)
	// The flag package stops at the first argument, and options may follow it.
	for err = f.Parse(args); err == nil && f.NArg() > 0; err = f.Parse(f.Args()[1:]) {
		c.args = append(c.args, f.Arg(0))
	}
	if *help {
		return c, flag.ErrHelp
	}
	var forms []string
	f.Visit(func(given *flag.Flag) {
		if slices.Contains([]string{"job", "stop", "restart", "restartWithErrors"}, given.Name) {
			forms = append(forms, "-"+given.Name)
		}
	})
	switch empty := slices.Index(c.args, ""); {
	case err != nil:
	case strict.err() != nil:
		err = strict.err()
	case len(forms) > 1:
		err = fmt.Errorf("%s do not go together. Give one of them", strings.Join(forms, " and "))
	case c.name != "" && !c.job:
		err = errors.New("-name goes only with -job")
	case empty >= 0 && (empty < 2 || c.job):
		err = fmt.Errorf("argument %d is empty, perhaps from a variable that is not set", empty+1)
	case c.job && len(c.args) == 0:
		err = errors.New("-job takes one or more files")
	case !c.job && len(forms) == 1 && len(c.args) != 1:
		err = fmt.Errorf("%s takes one process id", forms[0])
	case !c.job && len(c.args) > 5:
		err = fmt.Errorf("the argument %q has no place after the MDMInstance", c.args[5])
	}
	return c, err
}

// configOfProgram finds the settings for a program in the bin/ of a home, when the usual places have
// none. Links are not followed: bin/runbatch.sh is one, and its folder is what counts.
func configOfProgram(calledAs string) string {
	if _, err := os.Stat(config.Locate("")); err == nil || os.Getenv("MDMBATCH_CONFIG") != "" {
		return ""
	}
	program, _ := exec.LookPath(calledAs)
	return config.AboveBin(filepath.Dir(program))
}

func (a *app) runbatch(ctx context.Context, o *ops.Ops, c runbatchCall) (err error) {
	// Signals are caught before the rows exist, so that Ctrl-C never leaves a task that runs later.
	interrupt, stop := interruptible(ctx)
	defer stop()
	var id string
	arg := append(slices.Clone(c.args), make([]string, 5)...)
	switch {
	case c.job:
		a.noteUnfinished(ctx, o, c.name)
		id, err = o.SubmitAddTasks(ctx, c.name, c.args)
	case c.stop || c.restart || c.withErrors:
		id, err = o.FindChain(ctx, arg[0])
	case len(c.args) < 2:
		id, err = o.SubmitSIF(ctx, arg[0])
	default:
		id, err = o.SubmitBatch(ctx, ops.Batch{InputURL: arg[0], OutputURL: arg[1], Extension: arg[2], BatchProperties: arg[3], MDMInstance: arg[4]})
	}
	if err != nil {
		return err
	}
	if !a.json {
		a.printf("Process id: %s\n", id)
	}
	if c.stop {
		return a.stopChain(ctx, o, id)
	}
	if c.restart || c.withErrors {
		notes, err := o.RestartChain(ctx, id, c.withErrors)
		for _, note := range notes {
			a.notef("%s.\n", note)
		}
		if err != nil {
			return err
		}
	}
	return a.finishChain(interrupt, o, id)
}
