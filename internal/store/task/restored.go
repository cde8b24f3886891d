package task

// WaitRestored is what every task waits for while the database is behind a home's note.
const WaitRestored = "an operator, since the task database has gone back in time: run `mdmbatch restored`"

// Acknowledge is the verb of an operator who accepts that the database has set a task back.
const Acknowledge Verb = "acknowledge"
