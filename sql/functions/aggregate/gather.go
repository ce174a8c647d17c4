package aggregate

import (
	"encoding/binary"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// fold appends to results the aggregate of a group that has at least one row, or else fails and appends nothing.
type fold func(results *batch.Builder, group span) error

// span is one group's rows of a batch of arguments, in order.
type span struct {
	*batch.Batch
	from, to int
}

// gathering declares an aggregate that is computed from all of a group's rows at once.
func gathering(bind func(kernel.Call) fold, result types.Kind, args ...types.Kind) Overload {
	return Overload{Args: args, Result: result, Gathers: true, New: func(call kernel.Call) Accumulator {
		g := &gatherer{result: call.Result.Kind, fold: bind(call)}
		for _, arg := range call.Args {
			g.kinds = append(g.kinds, arg.Kind)
		}
		return g
	}}
}

// always serves a fold that is the same at every call site.
func always(f fold) func(kernel.Call) fold { return func(kernel.Call) fold { return f } }

// gatherer keeps each group's rows, NULLs included, in order of arrival. State: for each row its weight, its
// length and its encoded arguments.
type gatherer struct {
	buffers
	kinds  []types.Kind
	result types.Kind
	fold   fold
	packed batch.Packed
}

func (g *gatherer) Add(rows, groups []int32, weights []int64, args []*batch.Vector) {
	if len(rows) < args[0].Len/4 {
		// A window's frame grows by a few rows of a long batch, which is not worth encoding whole.
		chosen := (&batch.Batch{Columns: args, Weights: weights}).Take(rows)
		g.packed.EncodeRows(chosen.Columns, len(rows))
		for i, row := range rows {
			g.keep(groups[row], weights[row], g.packed.At(i))
		}
		return
	}
	g.packed.EncodeRows(args, args[0].Len)
	for _, row := range rows {
		g.keep(groups[row], weights[row], g.packed.At(int(row)))
	}
}

func (g *gatherer) keep(group int32, weight int64, row []byte) {
	if weight > 0 {
		g.set(group, appendOptional(binary.AppendVarint(g.states[group], weight), row, true))
	}
}

func (g *gatherer) AppendState(dst []byte, group int32) []byte {
	return appendOptional(dst, g.states[group], true)
}

func (g *gatherer) Merge(group int32, src []byte) []byte {
	rows, _, src := readOptional(src)
	g.set(group, append(g.states[group], rows...))
	return src
}

func (g *gatherer) Results(groups []int32, failures *kernel.Failures) *batch.Vector {
	all, ends := g.decode(groups)
	results, group := batch.NewBuilder(g.result, len(groups)), span{Batch: all}
	for i, end := range ends {
		err := kernel.ErrNull
		if group.from, group.to = group.to, end; group.from < end {
			err = g.fold(results, group)
		}
		if err != nil {
			results.AppendNull()
			report(failures, i, err)
		}
	}
	return results.Finish()
}

// decode returns the rows of the groups, and where those of each end.
func (g *gatherer) decode(groups []int32) (all *batch.Batch, ends []int) {
	all, ends = new(batch.Batch), make([]int, len(groups))
	var rows [][]byte
	for i, group := range groups {
		for src := g.states[group]; len(src) > 0; {
			weight, rest := readVarint(src)
			row, _, rest := readOptional(rest)
			rows, all.Weights, src = append(rows, row), append(all.Weights, weight), rest
		}
		ends[i] = len(rows)
	}
	all.Columns = batch.DecodeRows(rows, g.kinds, nil)
	return all, ends
}

// commit ends a fold that has appended to the buffer of results.
func commit(results *batch.Builder, buffer []byte, err error) error {
	if err == nil {
		results.Commit(buffer)
	}
	return err
}

// maxResultBytes is PostgreSQL's limit on one value.
const maxResultBytes = 1<<30 - 1

var errResultTooLong = pgerr.New(pgerr.ProgramLimitExceeded, "out of memory").
	Detailf("The result of an aggregate can have at most %d bytes.", maxResultBytes)

// item appends one row's part of a result.
type item func(dst []byte, row int) ([]byte, error)

// appendEach appends what item makes of each row, as many times as the row's weight says. It checks the size
// before it copies, since a join can give one row any weight.
func (s span) appendEach(dst []byte, item item) (_ []byte, err error) {
	limit := len(dst) + maxResultBytes
	for row := s.from; row < s.to; row++ {
		start := len(dst)
		if dst, err = item(dst, row); err != nil {
			return nil, err
		}
		one, more := dst[start:], s.Weights[row]-1
		if len(one) == 0 {
			continue
		}
		if len(dst) > limit || more > 0 && more > int64((limit-len(dst))/len(one)) {
			return nil, errResultTooLong
		}
		for range more {
			dst = append(dst, one...)
		}
	}
	return dst, nil
}

// firstValue returns the first row in which a column is not NULL, or kernel.ErrNull.
func (s span) firstValue(column *batch.Vector) (int, error) {
	for row := s.from; row < s.to; row++ {
		if !column.IsNull(row) {
			return row, nil
		}
	}
	return 0, kernel.ErrNull
}
