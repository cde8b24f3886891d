package demo

import "mdmbatch/internal/engine/publish"

// ResultFiles holds the name of each file that the demo's task writes, and what is in it.
var ResultFiles = [][]string{
	{publish.SucceededFile, "each record with the PartyId that the server gave it"},
	{publish.FailedFile, "each record with its reason, ready to be corrected and sent again"},
	{publish.SummaryFile, "the counts, and each setting with its origin"},
}
