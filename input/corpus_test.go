package input_test

import (
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"mdmbatch/input"
	"mdmbatch/record"
)

// A reader rejects a line of the wrong shape. A value that is no number is for a step's fields to
// reject, which this test does in their place.
func TestSpringBatchSamples(t *testing.T) {
	corpus := os.Getenv("MDMBATCH_CORPUS")
	if corpus == "" {
		t.Skip("MDMBATCH_CORPUS is not set")
	}
	trade := []record.Column{{Name: "ISIN", From: 1, To: 12}, {Name: "QUANTITY", From: 13, To: 15}, {Name: "PRICE", From: 16, To: 20}, {Name: "CUSTOMER", From: 21, To: 29}}
	player := []record.Column{{Name: "ID"}, {Name: "LAST"}, {Name: "FIRST"}, {Name: "POSITION"}, {Name: "BORN"}, {Name: "DEBUT"}}
	for _, c := range []struct {
		file    string
		open    input.Type
		numbers []int
		good    int
		bad     []int64
		price   string
	}{
		{"trades-fixed.txt", withColumns(input.Fixed, trade...), []int{1, 2}, 5, nil, "171.88"},
		{"trades-delimited.txt", withColumns(input.CSV, trade...), []int{1, 2}, 5, nil, "361.88"},
		{"trades-one-bad.txt", withColumns(input.CSV, trade...), []int{1, 2}, 8, []int64{5}, "353.84"},
		{"player-containsBadRecords.csv", withColumns(input.CSV, player...), []int{4, 5}, 15, []int64{7, 9, 11, 15, 17}, "0.00"},
	} {
		text, err := os.ReadFile(filepath.Join(corpus, "spring-batch", c.file))
		if err != nil {
			t.Fatal(err)
		}
		got := drain(t, c.open, fileOf(string(text)))
		var bad []int64
		sum := new(big.Rat)
		for i, row := range got.rows {
			noNumber := func(at int) bool { _, ok := new(big.Rat).SetString(row[at]); return !ok }
			if got.rejects[got.lines[i]] != nil || slices.ContainsFunc(c.numbers, noNumber) {
				bad = append(bad, got.lines[i])
			} else if price, ok := new(big.Rat).SetString(row[2]); ok {
				sum.Add(sum, price)
			}
		}
		wantSame(t, []any{got.err, len(got.rows) - len(bad), bad, sum.FloatString(2)}, []any{nil, c.good, c.bad, c.price})
	}
}
