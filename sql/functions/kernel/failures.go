package kernel

import (
	"cmp"
	"slices"
)

// Firsts returns the first failure of each row, in ascending order of row. It uses f up.
func (f Failures) Firsts() Failures {
	slices.SortStableFunc(f, func(a, b Failure) int { return cmp.Compare(a.Row, b.Row) })
	return slices.CompactFunc(f, func(a, b Failure) bool { return a.Row == b.Row })
}
