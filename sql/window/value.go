package window

import (
	"encoding/binary"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// rowOffset is the second argument of lag, lead and nth_value.
type rowOffset struct {
	// constant is nil if each row has its own, in the column.
	constant *batch.Vector
	column   int
}

// newRowOffset also returns the arguments that follow the offset. Where there is none, it is 1.
func newRowOffset(at site) (o rowOffset, rest []int, err error) {
	switch {
	case at.Offset != nil:
		o.constant, err = expr.Scalar(at.env, at.Offset)
	case len(at.Args) > 1:
		return rowOffset{column: at.Args[1]}, at.Args[2:], nil
	default:
		o.constant = batch.Of[int32](1)
	}
	return o, at.Args[1:], err
}

func (o rowOffset) at(s *stretch, row int) (offset int, valid bool) {
	if o.constant != nil {
		return o.fixed(), !o.constant.IsNull(0)
	}
	return int(batch.Fixed[int32](s.columns[o.column])[row]), !s.columns[o.column].IsNull(row)
}

// fixed returns the offset of all rows, or 0 if that is NULL or they have none in common.
func (o rowOffset) fixed() int {
	if o.constant == nil {
		return 0
	}
	return int(batch.Fixed[int32](o.constant)[0])
}

// neighbour is lag or lead.
type neighbour struct {
	value     int
	offset    rowOffset
	direction int
	// fallback has the column of the default, if there is one.
	fallback []int
}

func newNeighbour(at site) (_ function, err error) {
	n := &neighbour{value: at.Args[0], direction: 1}
	if at.Func == Lag {
		n.direction = -1
	}
	n.offset, n.fallback, err = newRowOffset(at)
	return n, err
}

func (n *neighbour) reach() []bound {
	if n.offset.constant == nil {
		return everything
	}
	rows := int64(n.direction * n.offset.fixed())
	return []bound{rowsAway(rows), rowsAway(rows + 1)}
}

func (n *neighbour) evaluate(s *stretch, from, to int, _ *kernel.Failures) *batch.Vector {
	values := s.columns[n.value]
	results := batch.NewBuilder(values.Kind, to-from)
	for row := from; row < to; row++ {
		if s.overflows(len(results.Buffer())) {
			return nil
		}
		offset, valid := n.offset.at(s, row)
		switch other := row + n.direction*offset; {
		case valid && other >= 0 && other < s.len():
			results.AppendFrom(values, other)
		case valid && len(n.fallback) > 0:
			results.AppendFrom(s.columns[n.fallback[0]], row)
		default:
			results.AppendNull()
		}
	}
	return results.Finish()
}

var errNthArgument = pgerr.New(pgerr.InvalidArgumentForNthValue, "argument of nth_value must be greater than zero")

// nthValue is nth_value or first_value.
type nthValue struct {
	framer
	value int
	n     rowOffset
}

func newFrameValue(at site) (function, error) {
	frames, err := newFramer(at)
	if err != nil {
		return nil, err
	}
	fromStart := at.Frame.Start.IsUnbounded()
	if at.Func == LastValue {
		return &lastValue{frames, at.Args[0], fromStart}, nil
	}
	n, _, err := newRowOffset(at)
	if err == nil && fromStart && frames.exclude == "" && n.fixed() > 0 {
		return &nthOfPartition{framer: frames, value: at.Args[0], n: n.fixed()}, nil
	}
	return &nthValue{frames, at.Args[0], n}, err
}

func (v *nthValue) evaluate(s *stretch, from, to int, failures *kernel.Failures) *batch.Vector {
	values := s.columns[v.value]
	results := batch.NewBuilder(values.Kind, to-from)
	for i, f := range v.framesOf(s, from, to) {
		if s.overflows(len(results.Buffer())) {
			return nil
		}
		n, valid := v.n.at(s, from+i)
		if valid && n <= 0 {
			failures.Add(i, errNthArgument)
		}
		appendNth(results, values, f, n-1)
	}
	return results.Finish()
}

// appendNth appends the value of the row that has n others of the frame before it, or else NULL.
func appendNth(results *batch.Builder, values *batch.Vector, f frame, n int) {
	if n >= 0 && n < f.len() {
		results.AppendFrom(values, f.nth(n))
	} else {
		results.AppendNull()
	}
}

// nthOfPartition is nthValue where that is the same row in every frame that is long enough. It carries how many rows
// came before, up to n, and from then on the value.
type nthOfPartition struct {
	framer
	value, n int
	// row is where the nth is in the stretch, or -1 if it came before.
	row int
	// known and encoded hold its value, unless it comes after the stretch.
	known   *batch.Vector
	encoded batch.Packed
}

func (v *nthOfPartition) reach() []bound { return v.reachOfEnd() }

func (v *nthOfPartition) resume(s *stretch, src []byte) []byte {
	before, size := binary.Uvarint(src)
	values, rest := s.columns[v.value], [][]byte{src[size:]}
	switch v.row = v.n - 1 - int(before); {
	case v.row < 0:
		v.known = batch.DecodeRows(rest, []types.Kind{values.Kind}, nil)[0]
	case v.row < s.len():
		v.known = values.Take([]int32{int32(v.row)})
	default:
		return rest[0]
	}
	v.encoded.EncodeRows([]*batch.Vector{v.known}, 1)
	return rest[0]
}

func (v *nthOfPartition) appendCarry(dst []byte, _ *stretch, row int) []byte {
	if row <= v.row {
		return binary.AppendUvarint(dst, uint64(v.n-1-v.row+row))
	}
	return append(binary.AppendUvarint(dst, uint64(v.n)), v.encoded.At(0)...)
}

func (v *nthOfPartition) evaluate(s *stretch, from, to int, _ *kernel.Failures) *batch.Vector {
	results := batch.NewBuilder(s.columns[v.value].Kind, to-from)
	for _, f := range v.framesOf(s, from, to) {
		if s.overflows(len(results.Buffer())) {
			return nil
		}
		if int(f[0].end) > v.row {
			results.AppendFrom(v.known, 0)
		} else {
			results.AppendNull()
		}
	}
	return results.Finish()
}

// lastValue is last_value.
type lastValue struct {
	framer
	value     int
	fromStart bool
}

func (v *lastValue) reach() []bound {
	if v.fromStart {
		return v.reachOfEnd()
	}
	return v.framer.reach()
}

func (v *lastValue) evaluate(s *stretch, from, to int, _ *kernel.Failures) *batch.Vector {
	values := s.columns[v.value]
	results := batch.NewBuilder(values.Kind, to-from)
	for _, f := range v.framesOf(s, from, to) {
		if s.overflows(len(results.Buffer())) {
			return nil
		}
		appendNth(results, values, f, f.len()-1)
	}
	return results.Finish()
}
