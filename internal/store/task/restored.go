package task

import "mdmbatch/problem"

// WaitRestored is what every task waits for while the database is behind a home's note.
var WaitRestored = problem.Of(problem.Errorf("an operator, since the task database has gone back in time: %v",
	problem.DoAcknowledgeLoss.Say("run `mdmbatch restored`")))

// Acknowledge is the verb of an operator who accepts that the database has set a task back.
const Acknowledge Verb = "acknowledge"
