package plan

import (
	"strings"
	"testing"
)

func TestAPlaceholderIsNeverRun(t *testing.T) {
	for refused, commands := range map[bool][]string{
		true: {
			"timeout|5|sh|-c|echo <<X>>", "env|LC_ALL=C|<<X>>", "awk|-v|n=1|BEGIN{print <<X>>}", "sed|-n|-e|p|--expression=<<X>>|f",
			"sed|p|f|-e|<<X>>", "sed|s/a/<<X>>/|f", "bash|-o|pipefail|-ec|<<X>>", "/bin/sh|<<X>>", "timeout|-s|KILL|5|<<X>>", "nice|-n|5|nohup|<<X>>",
			"sudo|-u|etl|<<X>>", "xargs|-n|1|<<X>>", "flock|lock|-c|echo <<X>>", "flock|lock|<<X>>", "env|-S|a <<X>>", "env|BASH_ENV=<<X>>|true",
			"ssh|host|ls|<<X>>", "psql|dw|-c|select <<X>>", "psql|--command=<<X>>", "mysql|-Be|<<X>>", "sqlite3|a.db|select <<X>>",
			"python3|-W|ignore|-c|<<X>>", "perl|-e|1|-e|<<X>>", "find|.|-exec|<<X>>|;", "./own|sh|-c|<<X>>", `sh|-c|exec "$@"|sh|sh|-c|<<X>>`,
		},
		false: {
			`sh|-c|wc "$1"|sh|<<X>>`, `timeout|<<T>>|sh|-c|wc "$1"|sh|<<X>>`, "sh|./a.sh|<<X>>", "gzip|-k|<<X>>", "env|A=<<X>>|gzip|<<X>>",
			"awk|-v|n=<<X>>|BEGIN{print n}|<<X>>", "sed|-n|-e|p|<<X>>", "sed|p|<<X>>", "psql|-v|x=<<X>>|-f|a.sql|<<DB>>", "sqlite3|<<X>>.db|vacuum",
			"python3|a.py|--day=<<X>>", "python3|-c|pass|<<X>>", "perl|-ne|print|<<X>>", "flock|<<X>>.lock|gzip|<<X>>", "ssh|host|ls",
		},
	} {
		for _, command := range commands {
			if err := checkCommand(strings.Split(command, "|")); (err != nil) != refused {
				t.Errorf("%s: got %v", command, err)
			}
		}
	}
}
