package plan

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A runner is a program that runs some of its arguments, as code or as another program. Its texts
// are regular expressions.
type runner struct {
	// names matches the name of the program.
	names string
	// These match the options that take a value. The value of a code option is run, and that of a data option
	// is harmless. That of a valued option may choose code, such as a library to load, but is not the code itself.
	code, data, valued string
	// plain counts the operands that come before the one that is run.
	plain int
	kind  runnerKind
}

type runnerKind int

const (
	// An interpreter runs its first operand, unless an option has given the code.
	interpreter runnerKind = iota
	// A shell is an interpreter whose code is followed by a name for $0.
	shell
	// A wrapper runs the program that an operand names.
	wrapper
	// An editor is an interpreter that takes options after its operands too.
	editor
	// A client runs no operand, and takes options anywhere.
	client
	// A joiner runs all its arguments past the plain ones.
	joiner
)

var runners = []runner{
	{names: `(ba|da|z|k|mk|c|tc|a|fi)?sh`, valued: `[-+][a-zA-Z]*[oO]|--rcfile|--init-file`, kind: shell},
	{names: `(python|pypy)[\d.]*`, valued: `-[WX]`},
	{names: `perl[\d.]*|ruby|lua[\d.]*|rscript|osascript`, code: `-[a-z0-9]*[eE]`, valued: `-[IrlC]`},
	{names: `node|nodejs|bun`, code: `-p?e|-p|--eval|--print`, valued: `-r|--require|--import|--loader`},
	{names: `php[\d.]*`, code: `-[rBREfF]`, valued: `-[cdz]`},
	{names: `[gmn]?awk`, code: `-[efE]|--source|--file|--exec`, data: `-[vF]|--assign|--field-separator`, valued: `-[ilW]|--include|--load`},
	{names: `g?sed`, code: `-[nrsuzE]*[ef]|--e[a-z]*|--file`, valued: `-l`, kind: editor},
	{names: `psql`, code: `-[a-zA-Z1]*[cf]|--com[a-z]*|--file`, data: `-[dhpUvoLFRPT]`, kind: client},
	{names: `mysql|mariadb`, code: `-[a-zA-Z]*e|--exec[a-z]*|--init-command`, data: `-[DhPpuS]`, kind: client},
	{names: `sqlcmd|clickhouse-client|mongosh`, code: `-[qQi]|--query|--eval`, kind: client},
	{names: `sqlite3?|duckdb`, code: `--?(cmd|init|c|s)`, data: `--?(separator|nullvalue|newline)`, plain: 1, kind: joiner},
	{names: `ssh|rsh|su|runuser|watch|parallel|eval|cmd|powershell|pwsh|sqlplus|db2`, kind: joiner},
	{names: `env`, code: `-[iv]*S|--split-string`, data: `-[uC]|--unset|--chdir`, kind: wrapper},
	{names: `sudo|doas`, valued: `-[a-zA-Z]*[ugCDhpRrTtU]|--(user|group|chdir|host|prompt|role|type)`, kind: wrapper},
	{names: `xargs`, data: `-a|--arg-file`, valued: `-[0rt]*[dEILnPs]|--(delimiter|max-args|max-procs|max-chars)`, kind: wrapper},
	{names: `timeout`, data: `-[sk]|--signal|--kill-after`, plain: 1, kind: wrapper},
	{names: `flock`, code: `-c|--command`, data: `-[wE]|--timeout|--wait|--conflict-exit-code`, plain: 1, kind: wrapper},
	{names: `chroot|chrt|taskset|gosu|setuidgid`, valued: `--userspec|--groups`, plain: 1, kind: wrapper},
	{names: `nice|ionice|stdbuf`, data: `-[ncioe]|--(adjustment|class|classdata|input|output|error)`, kind: wrapper},
	{names: `time`, data: `-[fo]|--format|--output`, kind: wrapper},
	{names: `nohup|setsid|busybox|command|exec|unshare|-exec|-execdir|-ok|-okdir`, kind: wrapper},
}

func matchesAll(pattern, text string) bool {
	return pattern != "" && regexp.MustCompile(`^(`+pattern+`)$`).MatchString(text)
}

func matchesStart(pattern, text string) bool {
	return pattern != "" && matchesAll(`(?s)(`+pattern+`).*`, text)
}

// steersPrograms matches the variables by which the environment chooses code.
const steersPrograms = `PATH|ENV|BASH_ENV|SHELL|(DY)?LD_\w+|PYTHON\w+|PERL5\w+|RUBY\w+|NODE_\w+`

// checkCommand refuses a placeholder where its value would be run. It looks for runners at every
// position, since any program may be a wrapper.
func checkCommand(args []string) error {
	if !slices.ContainsFunc(args, hasPlaceholder) {
		return nil
	}
	for i := 0; i < len(args); i++ {
		name := strings.TrimSuffix(strings.ToLower(filepath.Base(args[i])), ".exe")
		at := slices.IndexFunc(runners, func(r runner) bool { return matchesAll(r.names, name) })
		if at < 0 {
			continue
		}
		run, used := runners[at].scan(args[i+1:])
		if run != "" {
			return fmt.Errorf(`%s would run the value of the placeholder in %q. Pass it as an argument of its own after the code, and read it there as "$1"; `+
				`or read a param from the environment, as "$MDMBATCH_PARAM_NAME"`, args[i], run)
		}
		i += used
	}
	return nil
}

// scan returns the first of the runner's arguments that has a placeholder and would be run. If there is
// none, it says how many of them cannot name another runner.
func (r *runner) scan(args []string) (run string, used int) {
	plainLeft := r.plain
	takesOptions := true
	// Once the runner has its code, further operands are that code's data.
	hasCode := r.kind == client
	for i := 0; i < len(args); i++ {
		arg := args[i]
		isFilled := hasPlaceholder(arg)
		fixed, _, _ := strings.Cut(arg, "<<")
		name, _, assigns := strings.Cut(fixed, "=")
		isOption := takesOptions && (strings.HasPrefix(arg, "-") || r.kind == shell && strings.HasPrefix(arg, "+"))
		switch {
		case isOption && arg == "--":
			takesOptions = false
		case isOption && isFilled: // The value is part of the option, as in -v<<NAME>>.
			harmless := matchesStart(r.data, fixed) || r.kind == client && !matchesStart(r.code, fixed)
			if !harmless {
				return arg, 0
			}
		case isOption && matchesAll(r.data, arg):
			i++
		case isOption && (matchesAll(r.code, arg) || matchesAll(r.valued, arg)):
			i++
			if i < len(args) && hasPlaceholder(args[i]) {
				return args[i], 0
			}
			hasCode = hasCode || matchesAll(r.code, arg)
		case isOption:
			hasCode = hasCode || assigns && matchesAll(r.code, name)
		case r.kind == wrapper && assigns && plainLeft == 0: // As in env NAME=value.
			if isFilled && matchesAll(steersPrograms, name) {
				return arg, 0
			}
		case plainLeft > 0:
			plainLeft--
		case isFilled && (!hasCode || r.kind == joiner || r.kind == wrapper):
			return arg, 0
		case r.kind == wrapper, r.kind == interpreter && hasCode: // This operand may itself name a runner.
			return "", i
		case r.kind == shell && slices.ContainsFunc(args[:i], isShellCodeOption): // The code is followed by a name for $0.
			return "", i + 2
		case r.kind == shell, r.kind == interpreter: // This operand is the script.
			return "", i + 1
		default:
			hasCode = true
		}
	}
	return "", len(args)
}

// isShellCodeOption matches the -c of a shell, alone or among other letters.
func isShellCodeOption(option string) bool { return matchesAll(`-[a-zA-Z]*c[a-zA-Z]*`, option) }
