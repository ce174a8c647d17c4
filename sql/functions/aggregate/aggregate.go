// Package aggregate declares the aggregate functions and their accumulators.
//
// An accumulator holds one call's state for many groups, column-wise, and takes weighted rows, so that a
// retraction undoes an insertion exactly. States can be saved and added to each other, which serves both
// storage and aggregating before an exchange. The exceptions take only insertions: see Overload.Retracts.
package aggregate

import (
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// Func declares an aggregate function.
type Func struct {
	Name      string
	Doc       string
	Overloads []Overload
}

// Overload is an aggregate for one list of argument types.
type Overload struct {
	// Args is empty for count(*), and may hold kernel.Any and the polymorphic kinds.
	Args   []types.Kind
	Result types.Kind
	// Extreme is set for min and max, whose accumulators take only positive weights. Over input that
	// retracts, the operator keeps the values in order and needs no accumulator.
	Extreme Extreme
	// Counts is set where no rows give 0 and not NULL.
	Counts bool
	// Gathers is set where the accumulator holds every row, in order of arrival. It cannot retract.
	Gathers bool
	// OrderedSet is set where the last argument is written in WITHIN GROUP, and must arrive sorted. The
	// others are the same throughout a group.
	OrderedSet bool
	// New returns the accumulator for one call site, whose arguments and result have concrete types. One that
	// will only Merge needs no arguments, unless it Gathers, and one that gives no Results needs no result.
	New func(kernel.Call) Accumulator
}

// Retracts reports whether the accumulator takes negative weights.
func (o *Overload) Retracts() bool { return o.Extreme == NotExtreme && !o.Gathers }

// Extreme says which end of the sort order an aggregate picks.
type Extreme uint8

// The ends.
const (
	NotExtreme Extreme = iota
	Least
	Greatest
)

// Accumulator is the state of one aggregate call for groups numbered from 0. A group's weights may be
// negative for a while, but not when Results is called.
type Accumulator interface {
	// Resize sets the number of groups. Those it adds are empty.
	Resize(groups int)
	// Add adds the chosen rows of args, with their weights, to their groups. Both groups and weights are
	// indexed by row. It skips rows that the aggregate ignores, such as NULLs.
	Add(rows, groups []int32, weights []int64, args []*batch.Vector)
	// AppendState appends a group's state, which is a stored format.
	AppendState(dst []byte, group int32) []byte
	// Merge adds to a group the state at the start of src, and returns the rest of src.
	Merge(group int32, src []byte) []byte
	// Results returns the value of each listed group. A failure's row is an index into groups.
	Results(groups []int32, failures *kernel.Failures) *batch.Vector
	// Bytes returns about how much memory the accumulator holds, in constant time.
	Bytes() int
}
