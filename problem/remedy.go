package problem

import "fmt"

// A Remedy names a way out that the command line gives as a command or a flag. The console and the API
// word it for themselves. Remedies are stored, so their values never change.
type Remedy string

// Say returns the remedy in the words of the command line, as an argument for Errorf. The other front
// ends get the same args, which must hold no value of a record.
func (r Remedy) Say(format string, args ...any) error {
	part := Part{Text: fmt.Sprintf(format, args...), Role: Public, Remedy: r}
	for _, arg := range args {
		part.Args = append(part.Args, fmt.Sprint(arg))
	}
	return &Problem{Parts: []Part{part}}
}
