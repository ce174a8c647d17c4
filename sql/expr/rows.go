package expr

import (
	"bytes"
	"slices"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
)

// rows is the input of an evaluator: a whole batch, or the part of its parent that reaches one arm of a
// conditional. An arm copies only the columns that it reads.
type rows struct {
	columns []*batch.Vector
	// count is the number of these rows, and total that of the whole batch.
	count, total int
	// bound is the value of the innermost Let, if that began with these rows. If not, inherited is a copy once read.
	bound, inherited *batch.Vector
	parent           *rows
	chosen           []int32
	// failures is kept by the outermost rows.
	failures kernel.Failures
}

func wholeBatch(b *batch.Batch) *rows {
	return &rows{columns: b.Columns, count: b.Len(), total: b.Len()}
}

// only returns some of the rows, in ascending order. The list must not change afterwards.
func (r *rows) only(chosen []int32) *rows {
	if len(chosen) == r.count {
		return r
	}
	columns := make([]*batch.Vector, len(r.columns))
	return &rows{columns: columns, count: len(chosen), total: r.total, parent: r, chosen: chosen}
}

func (r *rows) column(i int) *batch.Vector {
	if r.columns[i] == nil {
		r.columns[i] = r.parent.column(i).Take(r.chosen)
	}
	return r.columns[i]
}

func (r *rows) boundValue() *batch.Vector {
	if r.bound != nil {
		return r.bound
	}
	if r.inherited == nil {
		r.inherited = pick(r.parent.boundValue(), r.chosen)
	}
	return r.inherited
}

// pick returns the values in some ascending rows, and copies nothing if that is all of them or one stands for all.
func pick(v *batch.Vector, chosen []int32) *batch.Vector {
	if v.Len == 1 || v.Len == len(chosen) {
		return v
	}
	return v.Take(chosen)
}

// eval returns a value for each row, even from a constant.
func (r *rows) eval(evaluate evaluator) *batch.Vector {
	v := evaluate(r)
	if v.Len == r.count {
		return v
	}
	return r.spread(v, make([]int32, r.count))
}

// origins returns where the rows stand in the whole batch.
func (r *rows) origins() []int32 {
	switch {
	case r.parent == nil:
		return batch.AllRows(r.count)
	case r.parent.parent == nil:
		return r.chosen
	}
	outer, origins := r.parent.origins(), make([]int32, r.count)
	for i, row := range r.chosen {
		origins[i] = outer[row]
	}
	return origins
}

// localRow returns where a row of the whole batch stands in r.
func (r *rows) localRow(row int32) int32 {
	if r.parent == nil {
		return row
	}
	local, _ := slices.BinarySearch(r.chosen, r.parent.localRow(row))
	return int32(local)
}

func (r *rows) fail(row int32, err error) {
	for ; r.parent != nil; r = r.parent {
		row = r.chosen[row]
	}
	r.failures.Add(int(row), err)
}

// where returns those of chosen for which a boolean vector, with a value for each, has a truth. NULL counts as false.
func where(chosen []int32, condition *batch.Vector, truth bool) []int32 {
	var flip byte
	if !truth {
		flip = 1
	}
	// Counting first is cheap, and spares the list when the condition is unanimous.
	n := bytes.Count(condition.Data, []byte{1 ^ flip})
	if n == 0 || n == len(chosen) {
		return chosen[:n]
	}
	kept := make([]int32, n+1)
	n = 0
	for i, value := range condition.Data {
		kept[n] = chosen[i]
		n += int(value ^ flip)
	}
	return kept[:n]
}
