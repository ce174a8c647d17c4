package array

import (
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// Quantified returns x op ALL (array), or else x op ANY (array), for a boolean operator. An operator that tests
// membership, as = ANY and <> ALL do, looks in a hash table where the array is the same for every row.
func Quantified(op kernel.Overload, all, membership bool) kernel.Overload {
	return kernel.Overload{
		Args: []types.Kind{op.Args[0], types.ArrayOf(op.Args[1])}, Result: types.Bool, Total: op.Total,
		Bind: func(call kernel.Call) kernel.Kernel {
			element, _ := call.Args[1].Element()
			call.Args = []types.Type{call.Args[0], element}
			q := &quantifier{test: op.Bind(call), element: element.Kind, decisive: !all}
			return func(args []*batch.Vector, rows int, failures *kernel.Failures) *batch.Vector {
				out := batch.NewBuilder(types.Bool, rows)
				if membership && args[1].Len < rows && !args[1].IsNull(0) {
					q.lookUp(out, args[0], args[1], rows)
				}
				for out.Len() < rows {
					q.testSome(out, args[0], args[1], rows, failures)
				}
				return out.Finish()
			}
		},
	}
}

// quantifier folds the tests of a row's elements as OR does, if decisive is true, and otherwise as AND does.
type quantifier struct {
	test     kernel.Kernel
	element  types.Kind
	decisive bool
	// owners has, for each element under test, the row of its left operand.
	owners []int32
	// members has the key of each element of constant.
	members  map[string]bool
	constant *batch.Vector
	key      []byte
}

// testSome answers the next rows, as many as have about a batch of elements between them.
func (q *quantifier) testSome(out *batch.Builder, values, arrays *batch.Vector, rows int, failures *kernel.Failures) {
	elements, end := batch.NewBuilder(q.element, batch.Size), out.Len()
	for q.owners = q.owners[:0]; end < rows && len(q.owners) < batch.Size; end++ {
		if a := kernel.DatumAt(arrays, end); !a.Null {
			elements.AppendElements(arrayIn(a))
		}
		for range elements.Len() - len(q.owners) {
			q.owners = append(q.owners, int32(kernel.RowOf(values, end)))
		}
	}
	truths, errs := q.run(values, elements.Finish())
	for row, from := out.Len(), 0; row < end; row++ {
		a := kernel.DatumAt(arrays, row)
		if a.Null {
			out.AppendNull()
			continue
		}
		to := from + arrayIn(a).Len()
		if err := q.fold(out, truths, errs, from, to); err != nil {
			out.AppendNull()
			failures.Add(row, err)
		}
		from = to
	}
}

// run tests each element against its owner's value.
func (q *quantifier) run(values, elements *batch.Vector) (*batch.Vector, []error) {
	if len(values.Data)*len(q.owners) <= kernel.CrowdedBytes || values.BytesOf(q.owners) <= kernel.CrowdedBytes {
		return runOver(q.test, values.Take(q.owners), elements)
	}
	// Rather than copy a long value for each element, give it as a constant.
	truths, errs := batch.NewBuilder(types.Bool, elements.Len), make([]error, elements.Len)
	for from, to := 0, 0; from < elements.Len; from = to {
		for to < elements.Len && q.owners[to] == q.owners[from] {
			to++
		}
		var failures kernel.Failures
		args := []*batch.Vector{values.Take(q.owners[from : from+1]), elements.Take(batch.AllRows(to)[from:])}
		truths.AppendVector(q.test(args, to-from, &failures))
		for _, failure := range failures {
			errs[from+int(failure.Row)] = failure.Err
		}
	}
	return truths.Finish(), errs
}

// fold stops at the first decisive test, so an error after that does not count.
func (q *quantifier) fold(out *batch.Builder, truths *batch.Vector, errs []error, from, to int) error {
	decided, unknown := false, false
	for i := from; i < to && !decided; i++ {
		switch {
		case errs != nil && errs[i] != nil:
			return errs[i]
		case truths.IsNull(i):
			unknown = true
		default:
			decided = batch.Fixed[bool](truths)[i] == q.decisive
		}
	}
	q.conclude(out, decided, unknown)
	return nil
}

func (q *quantifier) conclude(out *batch.Builder, decided, unknown bool) {
	if unknown && !decided {
		out.AppendNull()
	} else {
		batch.Append(out, decided == q.decisive)
	}
}

func (q *quantifier) lookUp(out *batch.Builder, values, constant *batch.Vector, rows int) {
	if q.constant != constant {
		q.constant, q.members = constant, map[string]bool{}
		for element := range arrayIn(constant.Datum(0)).Elements() {
			q.members[string(element.AppendKey(nil))] = true
		}
	}
	hasNull := q.has(types.Datum{Null: true})
	for row := range rows {
		value := kernel.DatumAt(values, row)
		q.conclude(out, !value.Null && q.has(value), hasNull || value.Null && len(q.members) > 0)
	}
}

func (q *quantifier) has(value types.Datum) bool {
	q.key = value.AppendKey(q.key[:0])
	return q.members[string(q.key)]
}
