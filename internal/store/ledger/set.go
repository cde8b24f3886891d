package ledger

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// A Range is the numbers from First to Last, both included.
type Range struct{ First, Last int64 }

// A Set is a set of positive numbers, kept as sorted ranges that do not touch. Records settle nearly
// in order, so it stays small however many there are.
type Set []Range

// ParseSet reads a list such as 3,7-9.
func ParseSet(text string) (Set, error) {
	var s Set
	for part := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, err1 := strconv.ParseInt(strings.TrimSpace(from), 10, 62)
		last, err2 := strconv.ParseInt(strings.TrimSpace(to), 10, 62)
		if err1 != nil || err2 != nil || first < 1 || last < first {
			return nil, fmt.Errorf("%q is not a number from 1 or a range of them. Write a list such as 3,7-9", part)
		}
		s.AddRange(Range{first, last})
	}
	return s, nil
}

// search returns the position of the first range that ends at or after n.
func (s Set) search(n int64) int {
	return sort.Search(len(s), func(i int) bool { return s[i].Last >= n })
}

// Has reports whether n is in the set.
func (s Set) Has(n int64) bool { return s.Overlaps(Range{n, n}) }

// Overlaps reports whether any number of r is in the set.
func (s Set) Overlaps(r Range) bool {
	i := s.search(r.First)
	return i < len(s) && s[i].First <= r.Last
}

// Add puts n into the set.
func (s *Set) Add(n int64) { s.AddRange(Range{n, n}) }

// AddRange puts all of r into the set.
func (s *Set) AddRange(r Range) {
	i := s.search(r.First - 1)
	j := i
	for ; j < len(*s) && (*s)[j].First <= r.Last+1; j++ {
		r = Range{min(r.First, (*s)[j].First), max(r.Last, (*s)[j].Last)}
	}
	*s = slices.Replace(*s, i, j, r)
}

// Remove takes n out of the set.
func (s *Set) Remove(n int64) {
	i := s.search(n)
	if i == len(*s) || (*s)[i].First > n {
		return
	}
	switch r := &(*s)[i]; {
	case r.First == r.Last:
		*s = slices.Delete(*s, i, i+1)
	case r.First == n:
		r.First++
	case r.Last == n:
		r.Last--
	default:
		rest := Range{n + 1, r.Last}
		r.Last = n - 1
		*s = slices.Insert(*s, i+1, rest)
	}
}

// Len returns how many numbers the set holds.
func (s Set) Len() (n int64) {
	for _, r := range s {
		n += r.Last - r.First + 1
	}
	return n
}

// All yields the numbers in order.
func (s Set) All() iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for _, r := range s {
			for n := r.First; n <= r.Last; n++ {
				if !yield(n) {
					return
				}
			}
		}
	}
}

// appendTo writes the number of ranges, then each range's distance from the one before and its length.
func (s Set) appendTo(b []byte) []byte {
	b = binary.AppendUvarint(b, uint64(len(s)))
	var at int64
	for _, r := range s {
		b = binary.AppendUvarint(b, uint64(r.First-at))
		b = binary.AppendUvarint(b, uint64(r.Last-r.First))
		at = r.Last
	}
	return b
}

func readSet(b []byte) (s Set, rest []byte, err error) {
	next := func() int64 {
		v, n := binary.Uvarint(b)
		if n <= 0 {
			err = errors.New("the ledger is damaged")
			return 0
		}
		b = b[n:]
		return int64(v)
	}
	var at int64
	for n := next(); n > 0 && err == nil; n-- {
		first := at + next()
		at = first + next()
		s = append(s, Range{first, at})
	}
	return s, b, err
}
