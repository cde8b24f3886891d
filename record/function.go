package record

// A Function works out one value from others. A program adds it to the expressions of job files
// with mdmbatch.WithFunction.
type Function struct {
	// Arguments gives the kind of each argument, and the name by which messages call it. None may be
	// a group or a list.
	Arguments Schema
	// Result is the kind of the value that Call returns.
	Result Kind
	// Call gets a value for each argument, spelled as its Kind says, and must not keep the slice. If
	// an argument is NULL it is not called, and the result is NULL. Its error rejects the record.
	//
	// Many tasks may call it at once, and a record may be worked out more than once. So it must have
	// no effect, and must give the same result for the same arguments.
	Call func(arguments []Value) (Value, error)
}
