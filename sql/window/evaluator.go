package window

import (
	"bytes"
	"cmp"
	"slices"
	"sort"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Spec is the calls over one window.
type Spec struct {
	Input []types.Type
	// Key and Orders are the window's ORDER BY.
	Key    []int
	Orders []batch.Order
	Calls  []Call
	// Results has the type of each call.
	Results []types.Type
}

// Stretch is neighbouring rows of a partition, at least one, in order. Each copy of a row is listed.
type Stretch struct {
	// Keys and Rows are each row's sort key and bytes.
	Keys, Rows [][]byte
	// AtStart and AtEnd say whether all that is kept of the partition starts and ends with the stretch.
	AtStart, AtEnd bool
	// Carry is that of the first row, or nil if no row ever came before it.
	Carry []byte
	// Final counts the first rows, whose results can no longer change. What they reach may have been forgotten.
	Final int
}

// function is the code of one call.
type function interface {
	// reach returns bounds between the least and the greatest of which lie all the rows that a result reads.
	reach() []bound
	// evaluate returns the results of the rows [from, to), and numbers failures from the first of them. It
	// returns nil if they overflow.
	evaluate(s *stretch, from, to int, failures *kernel.Failures) *batch.Vector
}

// carrier is a function that sums up the rows before each row, rather than reach back to them.
type carrier interface {
	// resume takes the carry of the stretch's first row from the start of src, and returns the rest of src. At the
	// start of a partition, src is nil.
	resume(s *stretch, src []byte) []byte
	// appendCarry appends a row's carry, which is a stored format and never empty.
	appendCarry(dst []byte, s *stretch, row int) []byte
}

// Evaluator computes the calls over one stretch after another.
type Evaluator struct {
	functions []function
	carriers  []carrier
	bounds    []bound
	stretch   stretch
	retention retention
}

// NewEvaluator prepares the calls. It fails if the offset of a frame is NULL or negative.
func NewEvaluator(env *expr.Env, spec Spec) (*Evaluator, error) {
	e := &Evaluator{bounds: []bound{rowsAway(0), rowsAway(1)}}
	for _, t := range spec.Input {
		e.stretch.kinds = append(e.stretch.kinds, t.Kind)
	}
	e.stretch.wanted = make([]bool, len(spec.Input))
	for i, call := range spec.Calls {
		f, err := newFunction(site{env, &spec, call, spec.Results[i]})
		if err != nil {
			return nil, err
		}
		e.functions, e.bounds = append(e.functions, f), append(e.bounds, f.reach()...)
		if c, ok := f.(carrier); ok {
			e.carriers = append(e.carriers, c)
		}
		e.retention.include(f)
		for _, column := range spec.columnsRead(call) {
			e.stretch.wanted[column] = true
		}
	}
	return e, nil
}

func (s *Spec) columnsRead(call Call) []int {
	columns := slices.Clone(call.Args)
	if call.Filter != nil {
		columns = append(columns, *call.Filter)
	}
	if f := call.Frame; f != nil && f.Unit == Range && cmp.Or(f.Start.Offset, f.End.Offset) != nil {
		columns = append(columns, s.Key[0])
	}
	return columns
}

// site is a call and its surroundings.
type site struct {
	env  *expr.Env
	spec *Spec
	Call
	result types.Type
}

func newFunction(at site) (function, error) {
	switch at.Func {
	case RowNumber:
		return &rowNumber{}, nil
	case Rank:
		return &rank{}, nil
	case DenseRank:
		return &denseRank{}, nil
	case PercentRank:
		return distribution(percentRank), nil
	case CumeDist:
		return distribution(cumeDist), nil
	case Ntile:
		return ntile{at.Args[0]}, nil
	case Lag, Lead:
		return newNeighbour(at)
	case FirstValue, LastValue, NthValue:
		return newFrameValue(at)
	}
	return newAggregation(at)
}

// Load makes a stretch the one that the other methods speak of.
func (e *Evaluator) Load(rows Stretch) {
	e.stretch.load(rows)
	carry := rows.Carry
	for _, c := range e.carriers {
		carry = c.resume(&e.stretch, carry)
	}
}

// AppendCarry appends the carry of a row.
func (e *Evaluator) AppendCarry(dst []byte, row int) []byte {
	for _, c := range e.carriers {
		dst = c.appendCarry(dst, &e.stretch, row)
	}
	return dst
}

// Effect is the rows [From, To) whose results a change may have altered.
type Effect struct {
	From, To int
	// NeedsBefore and NeedsAfter ask for a stretch that goes further, without which the rows cannot be evaluated.
	NeedsBefore, NeedsAfter bool
}

// Affected returns the effect of a change that left the rows [from, to) new, with another carry or in place of others.
// A row is affected if its reach so much as touches them, since finding a bound means looking at the row beyond it.
func (e *Evaluator) Affected(from, to int) Effect {
	s := &e.stretch
	first := sort.Search(from, func(row int) bool { _, end := e.reachOf(row); return end >= from })
	last := to - 1 + sort.Search(s.len()-to, func(i int) bool { start, _ := e.reachOf(to + i); return start > to })
	start, _ := e.reachOf(first)
	_, end := e.reachOf(last)
	return Effect{max(first, s.Final), last + 1, start == 0 && !s.AtStart, end == s.len() && !s.AtEnd}
}

func (e *Evaluator) reachOf(row int) (start, end int) {
	start = row
	for _, locate := range e.bounds {
		gap := locate(&e.stretch, row, 0)
		start, end = min(start, gap), max(end, gap)
	}
	return start, end
}

// Evaluate returns each call's results for the rows [from, to), and the rows that failed, each once with its first
// error, in order. Both are numbered from the first of those rows.
func (e *Evaluator) Evaluate(from, to int) ([]*batch.Vector, kernel.Failures, error) {
	var failures kernel.Failures
	results := make([]*batch.Vector, len(e.functions))
	for i, f := range e.functions {
		if results[i] = f.evaluate(&e.stretch, from, to, &failures); results[i] == nil {
			return nil, nil, errOverflow
		}
	}
	slices.SortStableFunc(failures, func(a, b kernel.Failure) int { return cmp.Compare(a.Row, b.Row) })
	return results, slices.CompactFunc(failures, func(a, b kernel.Failure) bool { return a.Row == b.Row }), nil
}

// maxGrowth is by how much a call's results may exceed the columns that calls read. Each row can get a copy of one long
// value, or of its whole frame.
const maxGrowth = 1 << 30

var errOverflow = pgerr.New(pgerr.ProgramLimitExceeded, "the results of a window function take more than 1 GiB").
	Hintf("Each row gets its own copy of the result. Use a shorter frame, smaller partitions, or GROUP BY.")

func (s *stretch) overflows(resultBytes int) bool {
	return resultBytes > maxGrowth && resultBytes > maxGrowth+(&batch.Batch{Columns: s.columns}).Bytes()
}

// stretch is a Stretch with its peers found and the columns that calls read decoded.
type stretch struct {
	Stretch
	kinds   []types.Kind
	wanted  []bool
	columns []*batch.Vector
	// group numbers each row's peers from 0. Starts has each group's first row, and then the number of rows.
	group, starts []int32
	unread        [][]byte
}

func (s *stretch) load(rows Stretch) {
	s.Stretch, s.unread = rows, append(s.unread[:0], rows.Rows...)
	s.columns = batch.DecodeRows(s.unread, s.kinds, s.wanted)
	s.group, s.starts = slices.Grow(s.group[:0], s.len()), s.starts[:0]
	for row, key := range s.Keys {
		if row == 0 || !bytes.Equal(key, s.Keys[row-1]) {
			s.starts = append(s.starts, int32(row))
		}
		s.group = append(s.group, int32(len(s.starts)-1))
	}
	s.starts = append(s.starts, int32(s.len()))
}

func (s *stretch) len() int { return len(s.Rows) }

// span is the rows [start, end), which are none if those are the wrong way round.
type span struct{ start, end int32 }

func (s span) len() int { return int(max(s.end-s.start, 0)) }

func (s *stretch) peers(row int) span { return span{s.starts[s.group[row]], s.starts[s.group[row]+1]} }

// tabulate returns a vector of a function's values for the rows [from, to).
func tabulate[T types.Fixed](from, to int, value func(row int) T) *batch.Vector {
	values := make([]T, to-from)
	for i := range values {
		values[i] = value(from + i)
	}
	return batch.FromValues(values, nil)
}
