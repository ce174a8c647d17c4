// Package batch is the one kind of data that flows through Millrace: columns in Arrow's memory layout
// and a weight for each row, +1 to insert it and −1 to retract it. It also turns columns into row bytes
// and sortable keys, and back.
//
// A Batch or Vector never changes once it has been handed on, so goroutines share them freely.
package batch

import (
	"slices"

	"github.com/millrace-db/millrace/sql/types"
)

// Size is the number of rows at which a producer should cut a batch. It is a variable so that a test can
// show, while no database is open, that answers do not depend on it.
var Size = 2048

// Batch is a set of weighted rows. A column that nothing downstream reads may be nil.
type Batch struct {
	Columns []*Vector
	Weights []int64
}

// New returns a batch that inserts each of its rows once.
func New(rows int, columns ...*Vector) *Batch {
	return &Batch{Columns: columns, Weights: Ones(rows)}
}

var ones = slices.Repeat([]int64{1}, 8*Size)

// Ones returns n weights of +1, which the caller must not change.
func Ones(n int) []int64 {
	if n <= len(ones) {
		return ones[:n:n]
	}
	return slices.Repeat([]int64{1}, n)
}

// Len returns the number of rows, whatever their weights.
func (b *Batch) Len() int { return len(b.Weights) }

// Bytes returns about how much memory the batch holds.
func (b *Batch) Bytes() int {
	total := 8 * b.Len()
	for _, c := range b.Columns {
		if c != nil {
			total += len(c.Data) + 8*len(c.Offsets)
		}
	}
	return total
}

// maxCopiesBytes bounds a batch that is made by repeating the rows of another.
const maxCopiesBytes = 8 << 20

// MaxCopies returns at how many rows to cut a batch that repeats those of b: at most limit, and fewer if they are wide.
func (b *Batch) MaxCopies(limit int) int {
	if b.Bytes()*limit <= maxCopiesBytes {
		return limit
	}
	widest := int64(1)
	for _, c := range b.Columns {
		var longest int64
		for i := 1; c != nil && i < len(c.Offsets); i++ {
			longest = max(longest, c.Offsets[i]-c.Offsets[i-1])
		}
		widest += longest
	}
	return min(limit, max(int(maxCopiesBytes/widest), 1))
}

// Pick returns the chosen columns without copying them.
func (b *Batch) Pick(columns []int) *Batch {
	picked := make([]*Vector, len(columns))
	for i, c := range columns {
		picked[i] = b.Columns[c]
	}
	return &Batch{Columns: picked, Weights: b.Weights}
}

// Take returns a copy of the chosen rows, in the order given.
func (b *Batch) Take(rows []int32) *Batch {
	taken := &Batch{Columns: make([]*Vector, len(b.Columns)), Weights: gather(b.Weights, rows)}
	for i, c := range b.Columns {
		if c != nil {
			taken.Columns[i] = c.Take(rows)
		}
	}
	return taken
}

// Keep is Take for rows in ascending order. It copies nothing when that is all of them.
func (b *Batch) Keep(rows []int32) *Batch {
	if len(rows) == b.Len() {
		return b
	}
	return b.Take(rows)
}

// Negate returns the batch that undoes b.
func (b *Batch) Negate() *Batch {
	weights := make([]int64, b.Len())
	for i, w := range b.Weights {
		weights[i] = -w
	}
	return &Batch{Columns: b.Columns, Weights: weights}
}

// Unrolled yields b with each row repeated as often as its weight says, under a weight of +1 or −1.
func (b *Batch) Unrolled(yield func(*Batch) bool) {
	if !slices.ContainsFunc(b.Weights, func(w int64) bool { return w != 1 && w != -1 }) {
		yield(b)
		return
	}
	var rows []int32
	size := b.MaxCopies(Size)
	flush := func() bool {
		copies := b.Take(rows)
		for i, w := range copies.Weights {
			copies.Weights[i] = max(min(w, 1), -1)
		}
		rows = rows[:0]
		return yield(copies)
	}
	for i, w := range b.Weights {
		for copies := max(w, -w); copies > 0; copies-- {
			// Cutting only among the copies of one row keeps neighbouring rows in one batch.
			if rows = append(rows, int32(i)); len(rows) >= size && copies > 1 && !flush() {
				return
			}
		}
	}
	if len(rows) > 0 {
		flush()
	}
}

// Concat returns the rows of all the batches as one.
func Concat(kinds []types.Kind, batches []*Batch) *Batch {
	if len(batches) == 1 {
		return batches[0]
	}
	all := &Batch{Columns: make([]*Vector, len(kinds))}
	for _, b := range batches {
		all.Weights = append(all.Weights, b.Weights...)
	}
	for c, kind := range kinds {
		column := NewBuilder(kind, all.Len())
		for _, b := range batches {
			column.AppendVector(b.Columns[c])
		}
		all.Columns[c] = column.Finish()
	}
	return all
}

var ascending = countTo(8 * Size)

// AllRows returns 0 to n−1, which the caller must not change.
func AllRows(n int) []int32 {
	if n <= len(ascending) {
		return ascending[:n:n]
	}
	return countTo(n)
}

func countTo(n int) []int32 {
	rows := make([]int32, n)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

func gather[T any](values []T, rows []int32) []T {
	result := make([]T, len(rows))
	for i, row := range rows {
		result[i] = values[row]
	}
	return result
}
