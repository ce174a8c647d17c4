package external

import (
	"cmp"
	"context"
	"slices"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/functions/wasm"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

const (
	// runBytes is about the most input that several calls share one entry into the module with.
	runBytes = 256 << 10
	// valueBytes is what a value takes besides any bytes of its own.
	valueBytes = 9
)

// guest is a function in a module.
type guest struct {
	Head
	*wasm.Function
	name   string
	memory int64
}

// calls makes the calls of one call site. Each takes one row, or for an aggregate those of a group. They are made in
// runs, and those of a run that fails are made again one by one, so that no call fails for the company it was in.
type calls struct {
	*guest
	env *kernel.Env
	// kinds are those of a result: the call's number, its error, and then the function's columns.
	kinds      []types.Kind
	converters []converter

	args  []*batch.Vector
	count int
	// ends and weights are nil unless the calls are of groups.
	ends    []int
	weights []int64
	// alone is the first call that need not be made by itself.
	alone int
	// fatal is an error after which no other call is worth its time.
	fatal error

	// The last run began at first, and gave answers, whose rows are in results.
	first   int
	answers []answer
	results []*batch.Vector

	input   []byte
	rows    []int32
	numbers []int64
}

// answer is what came of a call.
type answer struct {
	asked    bool
	from, to int
	err      error
}

func (g *guest) calls(site kernel.Call) *calls {
	c := &calls{guest: g, env: site.Env, kinds: append([]types.Kind{types.Int8, types.Text}, types.KindsOf(g.Columns)...)}
	for _, column := range g.Columns {
		c.converters = append(c.converters, converterOf(column.Type.Kind))
	}
	return c
}

// begin forgets all earlier calls.
func (c *calls) begin(args []*batch.Vector, count int) {
	c.args, c.count, c.ends, c.weights = args, count, nil, nil
	c.alone, c.fatal, c.first, c.answers, c.results = 0, nil, 0, c.answers[:0], nil
	if cap(c.input) > 2*runBytes {
		c.input, c.rows, c.numbers = nil, nil, nil
	}
}

// answer makes a call, with some that follow, unless it was in the last run.
func (c *calls) answer(call int) answer {
	for call < c.first || call >= c.first+len(c.answers) {
		if c.fatal != nil {
			return answer{err: c.fatal}
		}
		switch err := c.run(call); {
		case err == nil:
		case c.context().Err() != nil:
			c.fatal, c.answers = err, c.answers[:0]
		case len(c.answers) > 1:
			c.alone, c.answers = call+len(c.answers), c.answers[:0]
		case c.env.Session != nil:
			// A statement ends at its first failure, and should not wait for each row to time out.
			c.fatal, c.answers = err, c.answers[:0]
		default:
			c.answers[0] = answer{err: err}
		}
	}
	return c.answers[call-c.first]
}

func (c *calls) context() context.Context { return cmp.Or(c.env.Context, context.Background()) }

func (c *calls) run(first int) error {
	c.first, c.answers, c.rows, c.numbers = first, c.answers[:0], c.rows[:0], c.numbers[:0]
	for bytes, call := int64(0), first; call < c.count && bytes < runBytes; call++ {
		before := len(c.rows)
		bytes = c.gather(call, bytes)
		if c.answers = append(c.answers, answer{asked: len(c.rows) > before}); bytes > c.memory {
			return c.OutOfMemory()
		}
		if call < c.alone {
			break
		}
	}
	if len(c.rows) == 0 {
		return nil
	}
	c.input = appendTable(c.input[:0], c.numbers, c.args, c.rows)
	return c.Call(c.context(), c.input, c.read)
}

// gather adds the rows of a call to a run of so many bytes, and returns its new size. It stops beyond the memory limit,
// since a join can give one row any weight.
func (c *calls) gather(call int, bytes int64) int64 {
	from, to := call, call+1
	if c.ends != nil {
		if from, to = 0, c.ends[call]; call > 0 {
			from = c.ends[call-1]
		}
	}
	for row := from; row < to; row++ {
		if c.Strict && hasNull(c.args, row) {
			continue
		}
		size, copies := int64(valueBytes*(1+len(c.args))), int64(1)
		for _, arg := range c.args {
			if arg.Offsets != nil {
				size += int64(len(arg.At(min(row, arg.Len-1))))
			}
		}
		if c.weights != nil {
			copies = min(c.weights[row], c.memory)
		}
		if bytes += size * copies; bytes > c.memory {
			break
		}
		for range copies {
			c.rows, c.numbers = append(c.rows, int32(row)), append(c.numbers, int64(call-c.first))
		}
	}
	return bytes
}

// read takes the result of a run. A bad value fails its own call, and anything worse the run.
func (c *calls) read(output []byte) error {
	rows, columns, err := readTable(output, c.kinds)
	if err != nil {
		return c.Malformed("As a table, %v.", err)
	}
	builders := make([]*batch.Builder, len(c.Columns))
	for i, column := range c.Columns {
		builders[i] = batch.NewBuilder(column.Type.Kind, rows)
	}
	var last uint64
	for row := range rows {
		number := columns[0].word(row)
		if number < last || number >= uint64(len(c.answers)) || !c.answers[number].asked {
			return c.Malformed("A row has the number of a call that was not made, or is out of order.")
		}
		a := &c.answers[number]
		if a.to == 0 {
			a.from = row
		}
		a.to, last = row+1, number
		if err := c.convert(builders, columns, row); a.err == nil {
			a.err = err
		}
	}
	if !c.Set && slices.ContainsFunc(c.answers, func(a answer) bool { return a.asked && a.to-a.from != 1 }) {
		return c.Malformed("There must be exactly one row for each call.")
	}
	c.results = c.results[:0]
	for _, builder := range builders {
		c.results = append(c.results, builder.Finish())
	}
	return nil
}

// convert appends a row of a result, with NULL for what it cannot read.
func (c *calls) convert(builders []*batch.Builder, columns []column, row int) (err error) {
	if complaint := columns[1]; !complaint.isNull(row) {
		err = pgerr.New(pgerr.ExternalRoutineException, "wasm function %q failed: %s", c.name,
			wasm.Printable(complaint.text(row)))
	}
	for i, builder := range builders {
		if from := columns[2+i]; err == nil && !from.isNull(row) {
			if invalid := c.converters[i](builder, from, row); invalid != nil {
				cause := pgerr.From(invalid)
				err = pgerr.New(cause.Code, "wasm function %q returned an invalid value: %s", c.name,
					wasm.Printable(cause.Message))
			}
		}
		if builder.Len() == row {
			builder.AppendNull()
		}
	}
	return err
}
