package datetime

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// TestCalls checks PostgreSQL 15's answers. A line of testdata has, between tabs, the time zone, a function or
// "::type", each argument as "type value", and the result in brackets, NULL, or an error.
func TestCalls(t *testing.T) {
	for _, path := range must(filepath.Glob("testdata/*.tsv")) {
		for line := range strings.Lines(string(must(os.ReadFile(path)))) {
			cells := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
			zone, last := must(types.LoadZone(cells[0])), len(cells)-1
			var args []*batch.Vector
			for _, cell := range cells[2:last] {
				args = append(args, parseArgument(cell, zone))
			}
			var failures kernel.Failures
			result := bind(cells[1], zone, args)(args, 1, &failures)
			if got := describe(result, failures, zone); got != cells[last] {
				t.Errorf("%q: got %s, want %s", cells[:last], got, cells[last])
			}
		}
	}
}

func TestRowsFailAlone(t *testing.T) {
	one := batch.Of[int32](1)
	args := []*batch.Vector{
		batch.Of[int32](2024), batch.Of[int32](1, 13, 1, 1, 1), one, one, one,
		batch.FromValues(make([]float64, 5), []byte{0b11011}), batch.Of("UTC", "UTC", "UTC", "Mars", "+01"),
	}
	var failures kernel.Failures
	result := bind("make_timestamptz", time.UTC, args)(args, 5, &failures)
	if len(failures) != 2 || failures[0].Row != 1 || failures[1].Row != 3 || result.Valid[0] != 0b10001 {
		t.Errorf("failures %v, validity %b", failures, result.Valid)
	}
	if values := batch.Fixed[types.Timestamptz](result); values[0]-values[4] != types.MicrosPerHour {
		t.Errorf("the last row was not in its own zone: %v", values)
	}
}

func BenchmarkKernels(b *testing.B) {
	const rows = 4096
	instants := make([]types.Timestamptz, rows)
	for i := range instants {
		instants[i] = types.Timestamptz(1.7e15 + i*1234567)
	}
	column, paris := batch.Of(instants...), must(types.LoadZone("Europe/Paris"))
	for name, args := range map[string][]*batch.Vector{
		"to_char":    {column, batch.Of("YYYY-MM-DD")},
		"date_trunc": {batch.Of("day"), column},
		"extract":    {batch.Of("hour"), column},
		"-":          {column, batch.Of(types.Interval{Micros: 4e6})},
	} {
		b.Run(name, func(b *testing.B) {
			run := bind(name, paris, args)
			for b.Loop() {
				run(args, rows, nil)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
		})
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func bind(name string, zone *time.Location, args []*batch.Vector) kernel.Kernel {
	var candidates []kernel.Overload
	for _, f := range Funcs {
		if f.Name == name {
			candidates = append(candidates, f.Overloads...)
		}
	}
	for _, cast := range Casts {
		if "::"+cast.Result.Name() == name {
			candidates = append(candidates, cast.Overload)
		}
	}
	for _, o := range candidates {
		if slices.EqualFunc(o.Args, args, func(k types.Kind, arg *batch.Vector) bool { return k == arg.Kind }) {
			call := kernel.Call{Env: &kernel.Env{Zone: zone}, Result: o.Result.Type()}
			for _, kind := range o.Args {
				call.Args = append(call.Args, kind.Type())
			}
			return o.Bind(call)
		}
	}
	panic("no such overload of " + name)
}

func parseArgument(cell string, zone *time.Location) *batch.Vector {
	switch kind, text, _ := strings.Cut(cell, " "); kind {
	case "date":
		return batch.Of(must(types.ParseDate(text)))
	case "timestamp":
		return batch.Of(must(types.ParseTimestamp(text)))
	case "timestamptz":
		return batch.Of(must(types.ParseTimestamptz(text, zone)))
	case "interval":
		return batch.Of(must(types.ParseInterval(text, types.IntervalKind.Type())))
	case "int4":
		return batch.Of(int32(must(strconv.ParseInt(text, 10, 32))))
	case "float8":
		return batch.Of(must(strconv.ParseFloat(text, 64)))
	default:
		return batch.Of(text)
	}
}

func describe(v *batch.Vector, failures kernel.Failures, zone *time.Location) string {
	if len(failures) > 0 {
		err := pgerr.From(failures[0].Err)
		return fmt.Sprint(err.Code, " ", err.Message)
	}
	if v.IsNull(0) {
		return "NULL"
	}
	return fmt.Sprintf("[%s]", firstAsText(v, zone))
}

func firstAsText(v *batch.Vector, zone *time.Location) []byte {
	switch v.Kind {
	case types.DateKind:
		return batch.Fixed[types.Date](v)[0].AppendText(nil)
	case types.TimestampKind:
		return batch.Fixed[types.Timestamp](v)[0].AppendText(nil)
	case types.TimestamptzKind:
		return batch.Fixed[types.Timestamptz](v)[0].AppendText(nil, zone)
	case types.IntervalKind:
		return batch.Fixed[types.Interval](v)[0].AppendText(nil)
	case types.NumericKind:
		return types.StoredNumeric(v.At(0)).AppendText(nil)
	case types.Float8:
		return types.AppendFloat(nil, batch.Fixed[float64](v)[0])
	case types.Int4:
		return fmt.Append(nil, batch.Fixed[int32](v)[0])
	case types.Bool:
		return fmt.Append(nil, batch.Fixed[bool](v)[0])
	default:
		return v.At(0)
	}
}
