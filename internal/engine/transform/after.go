package transform

import (
	"strconv"

	"mdmbatch/internal/store/task"
	"mdmbatch/record"
	"mdmbatch/taskdef"
)

// After puts a step's counts and result into ctx and runs its `after`. It returns the result that counts.
func After(h taskdef.Hook, ctx record.Context, c task.Counts, result int, own Functions) (int, error) {
	for name, n := range map[string]int64{
		"TOTAL": c.Total, "SUCCEEDED": c.Succeeded, "FAILED": c.Failed, "FILTERED": c.Filtered, "IN_DOUBT": c.InDoubt, "RESULT": int64(result),
	} {
		ctx[record.StepPrefix+name] = record.Scalar{Kind: record.Integer, Text: strconv.FormatInt(n, 10)}
	}
	given, isGiven, err := RunHook(h, ctx, own)
	if isGiven {
		result = given
	}
	return result, err
}
