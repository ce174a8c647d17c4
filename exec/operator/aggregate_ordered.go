package operator

import (
	"bytes"

	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/aggregate"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
	"github.com/millrace-db/millrace/storage"
)

// orderedValues is a call that needs all of a group's rows in order, such as string_agg or a percentile.
// The store has them in that order, so a result is one scan. Results are only cached, never stored: one
// can be as large as its group.
type orderedValues struct {
	groupValues
	distinct bool
	result   types.Kind
	// scratch is empty between evaluations.
	scratch aggregate.Accumulator
	cache   []cachedResult
	// held is the bytes that cache points to.
	held int
}

// cachedResult is an encoded value, which is nil if it is not known, and the error that it stands for.
type cachedResult struct {
	value []byte
	err   error
}

func (o *orderedValues) settle() error {
	return o.tally.Settle(o.ctx.Base, func(change state.Delta, _ int64) { o.remember(change.Tag, nil) })
}

func (o *orderedValues) remember(group int32, value []byte) {
	o.held += len(value) - len(o.cache[group].value)
	o.cache[group] = cachedResult{value: bytes.Clone(value)}
}

// Results gives the results as of the last settle.
func (o *orderedValues) Results(groups []int32, failures *kernel.Failures) *batch.Vector {
	var unknown []int32
	for _, group := range groups {
		if o.cache[group].value == nil {
			unknown = append(unknown, group)
		}
	}
	if err := o.evaluate(unknown); err != nil {
		o.readFailure = err
		return batch.Nulls(o.result, len(groups))
	}
	values := make([][]byte, len(groups))
	for i, group := range groups {
		if values[i] = o.cache[group].value; o.cache[group].err != nil {
			failures.Add(i, o.cache[group].err)
		}
	}
	return batch.DecodeRows(values, []types.Kind{o.result}, nil)[0]
}

func (o *orderedValues) evaluate(groups []int32) error {
	o.scratch.Resize(len(groups))
	defer o.scratch.Resize(0)
	in, values := feed{to: o.scratch, kinds: o.kinds}, o.tally.Read(o.ctx.Base)
	for i, group := range groups {
		if err := o.scan(values, group, &in, int32(i)); err != nil {
			return err
		}
	}
	in.flush()
	var failures kernel.Failures
	var results batch.Packed
	results.EncodeRows([]*batch.Vector{o.scratch.Results(batch.AllRows(len(groups)), &failures)}, len(groups))
	for i, group := range groups {
		o.remember(group, results.At(i))
	}
	for _, failure := range failures {
		o.cache[groups[failure.Row]].err = failure.Err
	}
	return nil
}

// scan feeds a group's rows to a group of scratch. Under DISTINCT the sort key covers all the arguments, so
// equal rows are neighbours.
func (o *orderedValues) scan(values storage.Reader, group int32, in *feed, as int32) error {
	prefix := o.prefix(group)
	var previous []byte
	it := values.Scan(prefix, state.PrefixEnd(prefix))
	for it.Next() {
		switch sortKey, row := state.SplitRow(it.Key()); {
		case !o.distinct:
			in.add(row, as, state.Count(it.Value()))
		case !bytes.Equal(sortKey, previous):
			previous = append(previous[:0], sortKey...)
			in.add(row, as, 1)
		}
	}
	return it.Err()
}

func (o *orderedValues) Resize(groups int) {
	if groups == 0 {
		o.cache, o.held = nil, 0
	}
	o.cache = grown(o.cache, groups)
}

func (o *orderedValues) AppendState(dst []byte, _ int32) []byte { return dst }

func (o *orderedValues) Merge(_ int32, src []byte) []byte { return src }

func (o *orderedValues) Bytes() int { return sizeOf(o.cache) + o.held + o.tally.Bytes() }

// feed gives encoded rows to an accumulator, a batch at a time.
type feed struct {
	to     aggregate.Accumulator
	kinds  []types.Kind
	rows   relation.Gatherer
	copies []byte
	groups []int32
}

func (f *feed) add(row []byte, group int32, weight int64) {
	f.copies, f.groups = append(f.copies, row...), append(f.groups, group)
	if f.rows.Add(f.copies[len(f.copies)-len(row):], weight); f.rows.Full() {
		f.flush()
	}
}

func (f *feed) flush() {
	if f.rows.Len() > 0 {
		b := f.rows.Batch(f.kinds, nil)
		f.to.Add(batch.AllRows(b.Len()), f.groups, b.Weights, b.Columns)
		f.copies, f.groups = f.copies[:0], f.groups[:0]
	}
}
