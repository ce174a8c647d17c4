package expr

import (
	"slices"
	"strings"
	"testing"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/types"
)

func TestCrowdedBatchGivesWhatItsRowsDo(t *testing.T) {
	call := func(name string, args ...*Expr) *Expr {
		resolve := functions.ResolveOperator
		if name == "left" {
			resolve = functions.ResolveFunc
		}
		f, err := resolve(name, []types.Kind{args[0].Type.Kind, args[1].Type.Kind})
		if err != nil {
			t.Fatal(err)
		}
		return Apply(f, args...)
	}
	// Row 0 divides by zero. The others take 600 / n characters of a constant, too long to copy for them all.
	const rows = 300
	long, n := Literal(strings.Repeat("x", 1<<20)), Ref(0, types.Int4.Type())
	prefix := call("left", long, call("/", Literal(int32(600)), n))
	b := batch.New(rows, batch.Of(batch.AllRows(rows)...))

	program, err := Compile(&Env{}, prefix)
	if err != nil {
		t.Fatal(err)
	}
	if _, failures := program.evalTogether(b); !wasCrowded(b, failures) {
		t.Fatal("the batch was not crowded")
	}
	columns, failures := program.Eval(b)
	if len(failures) != 1 || failures[0].Row != 0 || columns[0].Len != rows || columns[0].StringAt(200) != "xxx" {
		t.Errorf("Eval gave %d rows, and the failures %v", columns[0].Len, failures)
	}

	if program, err = Compile(&Env{}, Test(Lenient, call("=", prefix, Literal(strings.Repeat("x", 300))))); err != nil {
		t.Fatal(err)
	}
	if chosen, failures := program.Select(b); !slices.Equal(chosen, []int32{0, 2}) || len(failures) > 0 {
		t.Errorf("Select gave %v, and the failures %v", chosen, failures)
	}
}
