package config

import (
	"fmt"
	"strings"

	"mdmbatch/option"
)

//go:generate go test -run TestGeneratedFiles -update .

const preamble = `# The settings of mdmbatch, each with its default. To change one, remove the # before it.
# A value may hold ${KEY}, ${ENV_VAR} or ${file:PATH}. Write a backslash twice.
#
# The scope in brackets says where else a setting may stand:
#   daemon   nowhere else
#   trusted  in an ExtProperties file and in runtime.override.*
#   task     in those, and in a task's RuntimeOverride
#   live     as task, and a running task follows a change
`

// Annotated returns a Batch.properties that describes every setting and sets none.
func Annotated(own option.Own) string {
	var b strings.Builder
	b.WriteString(preamble)
	for _, section := range sectionsWith(own) {
		fmt.Fprintf(&b, "\n# ==== %s ====\n", section.title)
		for _, s := range section.settings {
			b.WriteString("\n" + comment(fmt.Sprintf("%s Takes %s. [%s]", s.doc, s.value.allowed, s.scope)))
			for _, p := range s.builtIn {
				fmt.Fprintf(&b, "#%s=%s\n", spell(s.key, p.Name), p.Value)
			}
			if s.builtIn == nil {
				fmt.Fprintf(&b, "#%s=%s\n", s.key, s.def)
			}
		}
	}
	return b.String()
}

// comment wraps prose into the comment lines of a properties file.
func comment(prose string) string {
	const width = 100
	lines := []string{"#"}
	for word := range strings.FieldsSeq(prose) {
		if len(lines[len(lines)-1])+1+len(word) > width {
			lines = append(lines, "#")
		}
		lines[len(lines)-1] += " " + word
	}
	return strings.Join(lines, "\n") + "\n"
}
