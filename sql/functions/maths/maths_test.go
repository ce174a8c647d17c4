package maths

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// TestAnswers replays calls whose results were recorded from PostgreSQL 15. A line is a function, or ::
// and the target of a cast, then its arguments as text::kind, and after an arrow the result or the error.
// Float calls where the C library and this package differ in the last digit are left out.
func TestAnswers(t *testing.T) {
	recorded, err := os.ReadFile("testdata/answers.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(recorded)) {
		call, want, _ := strings.Cut(strings.TrimSpace(line), " -> ")
		if got := evaluate(t, strings.Fields(call)); got != want {
			t.Errorf("%s\n got %s\nwant %s", call, got, want)
		}
	}
}

func TestDeclarations(t *testing.T) {
	seen := map[string]bool{}
	for _, f := range Funcs {
		if f.Doc == "" || len(f.Examples) == 0 {
			t.Errorf("%s lacks documentation or examples", f.Name)
		}
		for _, overload := range f.Overloads {
			signature := fmt.Sprintf("%s%v", f.Name, overload.Args)
			if seen[signature] {
				t.Errorf("%s is declared twice", signature)
			}
			seen[signature] = true
		}
	}
}

func TestCastContexts(t *testing.T) {
	// A cast is implicit in this direction and needs an assignment in the other.
	widening := []types.Kind{types.Int2, types.Int4, types.Int8, types.NumericKind, types.Float4, types.Float8}
	for _, cast := range Casts {
		from, to, want := slices.Index(widening, cast.Args[0]), slices.Index(widening, cast.Result), kernel.Implicit
		if from < 0 || to < 0 {
			want = kernel.Explicit
		} else if from > to {
			want = kernel.Assignment
		}
		if cast.Context != want {
			t.Errorf("%s to %s has context %d, want %d", cast.Args[0], cast.Result, cast.Context, want)
		}
	}
	if want := 6*5 + 1 + 2; len(Casts) != want {
		t.Errorf("there are %d casts, want %d", len(Casts), want)
	}
}

func evaluate(t *testing.T, call []string) string {
	var args []*batch.Vector
	var kinds []types.Kind
	for _, arg := range call[1:] {
		text, name, _ := strings.Cut(arg, "::")
		kind, _ := types.KindNamed(name)
		args, kinds = append(args, constant(t, kind, text)), append(kinds, kind)
	}
	overload := find(t, call[0], kinds...)
	var failures kernel.Failures
	result := overload.Bind(kernel.Call{Result: overload.Result.Type()})(args, 1, &failures)
	if len(failures) == 0 {
		return textOf(result) + "::" + result.Kind.Name()
	}
	if overload.Total {
		t.Errorf("%s is declared total", call)
	}
	return fmt.Sprint(pgerr.From(failures[0].Err).Code, " ", failures[0].Err)
}

func find(t testing.TB, name string, kinds ...types.Kind) kernel.Overload {
	for _, cast := range Casts {
		if name == "::"+cast.Result.Name() && slices.Equal(cast.Args, kinds) {
			return cast.Overload
		}
	}
	for _, f := range Funcs {
		for _, overload := range f.Overloads {
			if f.Name == name && slices.Equal(overload.Args, kinds) {
				return overload
			}
		}
	}
	t.Fatalf("there is no %s%v", name, kinds)
	return kernel.Overload{}
}

func constant(t testing.TB, kind types.Kind, text string) *batch.Vector {
	switch kind {
	case types.Bool:
		return parsed(t, text, strconv.ParseBool)
	case types.Int2:
		return parsed(t, text, types.ParseInt[int16])
	case types.Int4:
		return parsed(t, text, types.ParseInt[int32])
	case types.Int8:
		return parsed(t, text, types.ParseInt[int64])
	case types.Float4:
		return parsed(t, text, types.ParseFloat[float32])
	case types.Float8:
		return parsed(t, text, types.ParseFloat[float64])
	}
	return parsed(t, text, types.ParseNumeric)
}

func parsed[T types.Value](t testing.TB, text string, parse func(string) (T, error)) *batch.Vector {
	if text == "NULL" {
		return batch.Nulls(types.KindFor[T](), 1)
	}
	value, err := parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return batch.Of(value)
}

func textOf(v *batch.Vector) string {
	if v.IsNull(0) {
		return "NULL"
	}
	switch v.Kind {
	case types.Bool:
		return fmt.Sprint(batch.Fixed[bool](v)[0])
	case types.Int2:
		return fmt.Sprint(batch.Fixed[int16](v)[0])
	case types.Int4:
		return fmt.Sprint(batch.Fixed[int32](v)[0])
	case types.Int8:
		return fmt.Sprint(batch.Fixed[int64](v)[0])
	case types.Float4:
		return string(types.AppendFloat(nil, batch.Fixed[float32](v)[0]))
	case types.Float8:
		return string(types.AppendFloat(nil, batch.Fixed[float64](v)[0]))
	}
	return types.StoredNumeric(v.At(0)).String()
}

func BenchmarkOperators(b *testing.B) {
	for _, kind := range []types.Kind{types.Int8, types.Float8, types.NumericKind} {
		args := []*batch.Vector{constant(b, kind, "1234567").Repeat(batch.Size), constant(b, kind, "89")}
		for name, symbol := range map[string]string{"add": "+", "multiply": "*", "divide": "/", "less": "<"} {
			b.Run(kind.Name()+"/"+name, func(b *testing.B) {
				run := find(b, symbol, kind, kind).Bind(kernel.Call{})
				for b.Loop() {
					run(args, batch.Size, nil)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*batch.Size), "ns/row")
			})
		}
	}
}
