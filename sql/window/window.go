// Package window is window functions: the plain data that plans store, and an evaluator that runs it over a stretch of
// one partition's rows, in order.
//
// A row's results depend on two things. One is the rows within its reach, which is as far as its frames and offsets
// go. The other is its carry, a few bytes that sum up all the rows before it: a row number, or the state of a running
// sum. A caller that keeps each row's carry can therefore resume anywhere in a partition. It loads a stretch around a
// change, finds how far the carries now differ, asks which rows that affects, and evaluates only those.
// One that knows a time before which nothing will change can also ask which rows it may forget.
//
// An Evaluator belongs to one goroutine.
package window

import (
	"fmt"

	"github.com/millrace-db/millrace/sql/expr"
)

// The functions that are not aggregates. Their names are stored in plans.
const (
	RowNumber   = "row_number"
	Rank        = "rank"
	DenseRank   = "dense_rank"
	PercentRank = "percent_rank"
	CumeDist    = "cume_dist"
	Ntile       = "ntile"
	Lag         = "lag"
	Lead        = "lead"
	FirstValue  = "first_value"
	LastValue   = "last_value"
	NthValue    = "nth_value"
)

// Call is a function over a window. Its arguments are columns of the input.
type Call struct {
	// Func is one of the names above, or the signature of an aggregate.
	Func string `json:"func"`
	// Args are as SQL has them, less Offset.
	Args []int `json:"args,omitempty"`
	// Offset is the second argument of lag, lead or nth_value if it is the same for all rows, which bounds the reach.
	Offset *expr.Expr `json:"offset,omitempty"`
	Filter *int       `json:"filter,omitempty"`
	// Frame is nil for the functions that ignore it.
	Frame *Frame `json:"frame,omitempty"`
}

// Frame says which rows of its partition a row's result is computed from.
type Frame struct {
	Unit    Unit      `json:"unit"`
	Start   Bound     `json:"start"`
	End     Bound     `json:"end"`
	Exclude Exclusion `json:"exclude,omitempty"`
}

// Unit is what the offsets of a frame measure.
type Unit string

// The units. Peers are rows that tie in the order, and a group is a set of peers.
const (
	Rows   Unit = "rows"
	Range  Unit = "range"
	Groups Unit = "groups"
)

// Bound is one end of a frame.
type Bound struct {
	Side Side `json:"side"`
	// Offset reads no column, and is nil if the bound is the current row or the edge of the partition. It is a bigint,
	// unless the unit is Range: then it has the kind that OffsetKind gives.
	Offset *expr.Expr `json:"offset,omitempty"`
}

// Side is where a bound lies from the current row.
type Side string

// The sides.
const (
	Preceding Side = "preceding"
	Current   Side = "current row"
	Following Side = "following"
)

// Exclusion is what a frame leaves out around the current row, if anything.
type Exclusion string

// The exclusions.
const (
	ExcludeCurrent Exclusion = "current row"
	ExcludeGroup   Exclusion = "group"
	ExcludeTies    Exclusion = "ties"
)

// DefaultFrame is the frame of a window that names none: all rows up to the current one's last peer.
var DefaultFrame = Frame{Unit: Range, Start: Bound{Side: Preceding}, End: Bound{Side: Current}}

// IsUnbounded reports whether the bound is an edge of the partition.
func (b Bound) IsUnbounded() bool { return b.Side != Current && b.Offset == nil }

// Equal reports whether two frames, which may be nil, are written alike.
func (f *Frame) Equal(other *Frame) bool {
	if f == nil || other == nil {
		return f == other
	}
	return f.Unit == other.Unit && f.Exclude == other.Exclude && f.Start.equal(other.Start) && f.End.equal(other.End)
}

func (b Bound) equal(other Bound) bool { return b.Side == other.Side && b.Offset.Equal(other.Offset) }

// String writes the frame much as SQL would, for EXPLAIN.
func (f *Frame) String() string {
	text := fmt.Sprintf("%s between %s and %s", f.Unit, f.Start, f.End)
	if f.Exclude != "" {
		text += " exclude " + string(f.Exclude)
	}
	return text
}

func (b Bound) String() string {
	switch {
	case b.Side == Current:
		return string(b.Side)
	case b.Offset == nil:
		return "unbounded " + string(b.Side)
	}
	return b.Offset.Format(nil) + " " + string(b.Side)
}
