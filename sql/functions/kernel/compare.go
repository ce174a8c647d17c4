package kernel

import (
	"cmp"
	"strings"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

// Relation says whether a comparison holds when its left operand is the lesser, when the two are equal, and when it is
// the greater. Looking the answer up gives all six comparisons one loop, with no branch to mispredict.
type Relation [3]bool

// Relations has the comparison operators, by symbol.
var Relations = map[string]Relation{
	"=": {false, true, false}, "<>": {true, false, true},
	"<": {true, false, false}, "<=": {true, true, false},
	">": {false, false, true}, ">=": {false, true, true},
}

// Comparison vectorizes a relation, given a function that returns −1, 0 or 1 as its operands sort.
func Comparison[A, B types.Value](holds Relation, compare func(A, B) int) Overload {
	return Total2(func(a A, b B) bool { return holds[1+compare(a, b)] })
}

// ordered is a fixed-width value that Go orders as SQL does, NaN aside.
type ordered interface {
	types.Fixed
	cmp.Ordered
}

// Ordered is Comparison with the shortcut of Go's own operators.
func Ordered[T ordered](holds Relation, compare func(a, b T) int) Overload {
	return Comparison(holds, compare).With(Sweep2(func(results []bool, as, bs []T) error {
		table, decided := holds, 1
		for i := range results {
			atLeast := oneIf(as[i] >= bs[i])
			results[i] = table[atLeast+oneIf(as[i] > bs[i])]
			decided &= atLeast | oneIf(as[i] < bs[i])
		}
		if decided == 0 {
			return ErrUnusual
		}
		return nil
	}))
}

func oneIf(truth bool) int {
	if truth {
		return 1
	}
	return 0
}

// TextComparison is Comparison for text. Equality has a shortcut, since the lengths alone settle most rows.
func TextComparison(holds Relation) Overload {
	overload := Comparison(holds, strings.Compare)
	if holds[0] != holds[2] {
		return overload
	}
	return overload.With(Stateless(func(args []*batch.Vector, rows int) *batch.Vector {
		a, b, results, valid := args[0], args[1], make([]bool, rows), Present(args, rows)
		for i := range results {
			results[i] = holds[oneIf(a.StringAt(RowOf(a, i)) == b.StringAt(RowOf(b, i)))]
		}
		clearNulls(results, valid)
		return batch.FromValues(results, valid)
	}))
}
