package problem

// A Kind says why something that was asked for was not done. It is an error so that errors.Is can ask for it.
type Kind string

// The kinds.
const (
	// WrongCall is a request that makes no sense as it stands. Nothing was changed.
	WrongCall Kind = "wrong call"
	// BadSetting is a key or a value that a task cannot take.
	BadSetting Kind = "bad setting"
	// BadRecord is a ticket's record that breaks the rules of its definition.
	BadRecord Kind = "bad record"
	// NotFound is a request for something that does not exist.
	NotFound Kind = "not found"
	// Conflict is a sound request that the task, its files or its definition do not allow as they now are.
	Conflict Kind = "conflict"
)

func (k Kind) Error() string { return string(k) }

// Errorf is the function Errorf, for a problem of this kind.
func (k Kind) Errorf(format string, args ...any) error { return k.Wrap(Errorf(format, args...)) }

// Wrap gives an error this kind, and leaves its text as it is. It returns nil for nil.
func (k Kind) Wrap(err error) error {
	if err == nil {
		return nil
	}
	return &Problem{Kind: k, Parts: Of(err).Parts, cause: err}
}

// KindOf returns the kind of an error, which is empty if it wraps no problem that has one.
func KindOf(err error) Kind { return Of(err).Kind }
