package aggregate

import (
	"cmp"
	"unsafe"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// datumExtremes is min and max of any kind. It holds values in the row encoding, and so breaks ties by the
// very bytes that an operator's store does.
type datumExtremes struct {
	varyingExtremes
	encoded []byte
}

// datumExtreme declares an extreme for a kind, which may be polymorphic.
func datumExtreme(end Extreme, kind types.Kind) Overload {
	return Overload{Args: []types.Kind{kind}, Result: kind, Extreme: end, New: func(call kernel.Call) Accumulator {
		e := &datumExtremes{varyingExtremes: varyingExtremes{kind: extremeKind(call), end: end}}
		e.compare = func(a, b []byte) int { return e.decode(a).Compare(e.decode(b)) }
		return e
	}}
}

// extremeKind returns the kind of both argument and result, of which a call site may know only one.
func extremeKind(call kernel.Call) types.Kind {
	if len(call.Args) > 0 {
		return call.Args[0].Kind
	}
	return call.Result.Kind
}

func (e *datumExtremes) decode(encoded []byte) types.Datum {
	value, _ := types.CutDatum(e.kind, cmp.Or(unsafe.String(unsafe.SliceData(encoded), len(encoded)), "\x00"))
	return value
}

func (e *datumExtremes) Add(rows, groups []int32, _ []int64, args []*batch.Vector) {
	for _, row := range rows {
		if value := args[0].Datum(int(row)); !value.Null {
			e.encoded = value.AppendEncoded(e.encoded[:0])
			e.offer(groups[row], e.encoded)
		}
	}
}

func (e *datumExtremes) Results(groups []int32, _ *kernel.Failures) *batch.Vector {
	results := batch.NewBuilder(e.kind, len(groups))
	for _, group := range groups {
		results.AppendDatum(e.decode(e.states[group]))
	}
	return results.Finish()
}

// anyValue is min for every kind, with min's own accumulator where there is one.
func anyValue() Overload {
	general, special := datumExtreme(Least, kernel.AnyElement), extremes(Least)
	o := general
	o.New = func(call kernel.Call) Accumulator {
		for _, least := range special {
			if least.Result == extremeKind(call) {
				return least.New(call)
			}
		}
		return general.New(call)
	}
	return o
}
