package functions

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

const sampleTimes = "2024-05-03 20:59:59.25|2024-05-03 20:59:59.999999|2024-05-03 21:00:00|1969-12-31 23:59:59.5|" +
	"1970-01-01|4713-01-01 BC|294246-12-31 23:59:59|4200-01-01|infinity|-infinity"

var samples = map[types.Kind]string{
	types.Int2:   "0|1|-1|7|32767|-32768",
	types.Int4:   "0|1|-1|2|3|2147483647|-2147483648",
	types.Int8:   "0|1|-1|7|4294967296|9223372036854775807|-9223372036854775808",
	types.Float4: "0|-0|1.5|NaN|Infinity",
	types.Float8: "0|-0|1.5|-3|1e308|1e-308|NaN|Infinity|-Infinity",
	types.NumericKind: "0|0.00|2.5|2.500|-0.908|1e-18|1e-19|9223372036854775807|-9223372036854775808|" +
		"922337203685477580.8|1e50|NaN",
	types.Text: "|/|a|Mill @AZ[`az{|a/bb//c/ddddddddd/e/|écluse/ÉCLUSE/é|hour|second|epoch|dow|" +
		"HH24:MI:SS|SS.MS|(a)|l+",
	types.DateKind:        "2024-05-03|1969-12-31|infinity",
	types.TimestampKind:   sampleTimes,
	types.TimestamptzKind: sampleTimes,
	types.IntervalKind:    "0|4 seconds|-1 day 3 hours|1 month|32767 days|100000000 days|2000000000 hours",
}

// A lone row takes no shortcut, so it shows what each row of a batch must give.
func TestBatchesAgreeWithLoneRows(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	names := "+ - * / % = <> < <= > >= lower upper length split_part extract date_part to_char regexp_match substring"
	var overloads []*Resolved
	for name := range strings.FieldsSeq(names) {
		overloads = append(overloads, scalars().byName[name]...)
	}
	for _, to := range []types.Kind{types.Int8, types.Float8, types.NumericKind} {
		cast, _ := ResolveCast(types.Int4, to, kernel.Implicit)
		overloads = append(overloads, cast)
	}
	for _, r := range overloads {
		if !slices.ContainsFunc(r.Args, func(kind types.Kind) bool { return samples[kind] == "" }) {
			checkBatches(t, r, random)
		}
	}
}

func checkBatches(t *testing.T, r *Resolved, random *rand.Rand) {
	pools := make([]*batch.Vector, len(r.Args))
	for i, kind := range r.Args {
		pool := batch.NewBuilder(kind, 0)
		for value := range strings.SplitSeq(samples[kind], "|") {
			pool.AppendVector(constant(t, kind.Name()+" "+value))
		}
		pool.AppendNull()
		pools[i] = pool.Finish()
	}
	compute := bind(r, r.Result.Type(), pools)
	for range 200 {
		rows, args := 2+random.IntN(10), make([]*batch.Vector, len(pools))
		for i, pool := range pools {
			args[i] = drawRuns(pool, []int{1, rows, rows}[random.IntN(3)], random)
		}
		for row, got := range rowResults(compute, args, rows) {
			lone := make([]*batch.Vector, len(args))
			for i, arg := range args {
				lone[i] = arg.Take([]int32{int32(kernel.RowOf(arg, row))})
			}
			if want := rowResults(compute, lone, 1)[0]; got != want {
				t.Fatalf("%s: got %#v, want %#v", r.Signature, got, want)
			}
		}
	}
}

// drawRuns returns values of the pool, most of them the same as the last or next to it.
func drawRuns(pool *batch.Vector, rows int, random *rand.Rand) *batch.Vector {
	chosen, at := make([]int32, rows), random.IntN(pool.Len)
	for i := range chosen {
		chosen[i], at = int32(at), (at+random.IntN(4)/3)%pool.Len
	}
	column := batch.NewBuilder(pool.Kind, rows)
	column.AppendVector(pool.Take(chosen))
	return column.Finish()
}

type rowResult struct {
	null        bool
	slot, error string
}

func rowResults(compute kernel.Kernel, args []*batch.Vector, rows int) []rowResult {
	var failures kernel.Failures
	column, all := compute(args, rows, &failures), make([]rowResult, rows)
	slots := *column
	slots.Valid = nil
	for row := range all {
		all[row] = rowResult{null: column.IsNull(row), slot: slots.Datum(row).Stored}
	}
	for _, failure := range failures {
		all[failure.Row].error = failure.Err.Error()
	}
	return all
}
