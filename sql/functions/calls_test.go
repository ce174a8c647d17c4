package functions

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// TestCalls replays answers recorded from PostgreSQL 15. Each line is a JSON array: a function, an operator
// or "::kind"; each argument as its kind and, unless it is NULL, a space and its text; and the result.
func TestCalls(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.jsonl")
	for _, path := range paths {
		for _, line := range readLines(t, path) {
			var fields []string
			if err := json.Unmarshal([]byte(line), &fields); err != nil {
				t.Fatalf("%s: %v", line, err)
			}
			last := len(fields) - 1
			if got := evaluate(t, fields[0], fields[1:last]...); got != fields[last] {
				t.Errorf("%s: got %q", line, got)
			}
		}
	}
}

func TestUnsupportedRegularExpressions(t *testing.T) {
	for _, pattern := range []string{`(a)\1`, `a(?=b)`, `(?<!a)b`, `[[.a.]]`, `(?b)a`} {
		if got := evaluate(t, "~", "text é", "text "+pattern); !strings.HasPrefix(got, "0A000") {
			t.Errorf("%s: got %q", pattern, got)
		}
	}
}

func TestVarcharLimit(t *testing.T) {
	limited, _ := types.Varchar.WithModifiers([]int32{2})
	for context, want := range map[kernel.Context]string{
		kernel.Assignment: "22001 value too long for type character varying(2)",
		kernel.Explicit:   "éa",
	} {
		cast, _ := ResolveCast(types.Varchar, types.Varchar, context)
		if got := run(t, cast, limited, []*batch.Vector{constant(t, "varchar éab")}); got != want {
			t.Errorf("%s: got %q, want %q", cast.Signature, got, want)
		}
	}
}

func readLines(t *testing.T, path string) []string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(content)), "\n")
}

func kindNamed(t testing.TB, name string) (kind types.Kind) {
	t.Helper()
	if err := kind.UnmarshalText([]byte(name)); err != nil {
		t.Fatal(err)
	}
	return kind
}

func constant(t testing.TB, arg string) *batch.Vector {
	t.Helper()
	name, value, present := strings.Cut(arg, " ")
	kind := kindNamed(t, name)
	if !present {
		return batch.Nulls(kind, 1)
	}
	column := batch.NewBuilder(kind, 1)
	if err := codec.TextParser(kind.Type(), time.UTC)(column, value); err != nil {
		t.Fatalf("%s: %v", arg, err)
	}
	return column.Finish()
}

func resolve(t testing.TB, name string, args []types.Kind) (*Resolved, error) {
	t.Helper()
	if to, ok := strings.CutPrefix(name, "::"); ok {
		if cast, ok := ResolveCast(args[0], kindNamed(t, to), kernel.Explicit); ok {
			return cast, nil
		}
		return nil, pgerr.New(pgerr.CannotCoerce, "no cast")
	}
	if isOperator(name) {
		return ResolveOperator(name, args)
	}
	return ResolveFunc(name, args)
}

func prepare(t testing.TB, name string, args []string) (*Resolved, []*batch.Vector) {
	t.Helper()
	var columns []*batch.Vector
	var kinds []types.Kind
	for _, arg := range args {
		column := constant(t, arg)
		columns, kinds = append(columns, column), append(kinds, column.Kind)
	}
	r, err := resolve(t, name, kinds)
	if err != nil {
		t.Fatal(err)
	}
	return r, columns
}

func bind(r *Resolved, result types.Type, args []*batch.Vector) kernel.Kernel {
	call := kernel.Call{Env: &kernel.Env{Zone: time.UTC, Session: session{}}, Result: result}
	for _, arg := range args {
		call.Args = append(call.Args, arg.Kind.Type())
	}
	return r.Bind(call)
}

func evaluate(t *testing.T, name string, args ...string) string {
	t.Helper()
	r, columns := prepare(t, name, args)
	return run(t, r, r.Result.Type(), columns)
}

// run calls a kernel on constants and then with one argument after another as a column, which must not matter.
func run(t *testing.T, r *Resolved, result types.Type, args []*batch.Vector) string {
	t.Helper()
	const rows = 3
	compute := bind(r, result, args)
	lastRow := func() string {
		var failures kernel.Failures
		switch column := compute(args, rows, &failures); {
		case column.Kind != r.Result || column.Len != rows || len(failures) > 0 && r.Total:
			return "broken contract"
		case len(failures) > 0:
			return fmt.Sprintf("%s %v", pgerr.From(failures[0].Err).Code, failures[0].Err)
		case column.IsNull(rows - 1):
			return "NULL"
		default:
			return string(codec.TextPrinter(column.Kind, time.UTC)(nil, column, rows-1))
		}
	}
	answer := lastRow()
	args = slices.Clone(args)
	for i := range args {
		if args[i] = args[i].Repeat(rows); lastRow() != answer {
			t.Errorf("%s: %q on constants, but %q on columns", r.Signature, answer, lastRow())
		}
	}
	return answer
}

type session struct{ kernel.Session }

func (session) Database() string          { return "shop" }
func (session) User() string              { return "ada" }
func (session) Schema() (string, bool)    { return "", false }
func (session) Sleep(time.Duration) error { return nil }
func (session) ProcessID() int32          { return 7 }

func (session) Setting(name string) (string, error) {
	if name != "timezone" {
		return "", pgerr.New(pgerr.UndefinedObject, "unrecognized")
	}
	return "UTC", nil
}

func TestSessionFunctions(t *testing.T) {
	for _, c := range [][]string{
		{"shop", "current_database"},
		{"ada", "current_user"},
		{"NULL", "current_schema"},
		{"7", "pg_backend_pid"},
		{"UTC", "current_setting", "text timezone"},
		{"42704 unrecognized", "current_setting", "text nothing", "bool f"},
		{"NULL", "current_setting", "text nothing", "bool t"},
	} {
		if got := evaluate(t, c[1], c[2:]...); got != c[0] {
			t.Errorf("%q: got %q, want %q", c[1:], got, c[0])
		}
	}
}

func BenchmarkKernels(b *testing.B) {
	const (
		url      = "text https://www.example.com/shop/item.htm?query=1&channel_id=163053568"
		document = `jsonb {"id": 24896, "type": "PushEvent", "actor": {"id": 665, "login": "ada"}, "public": true}`
		tags     = "_text {mill,race,wheel,sluice}"
	)
	for _, c := range [][]string{
		{"=", url, "text apple"}, {"||", url, "int8 42"}, {"~~", url, "text %channel%"}, {"~~*", url, "text %CHANNEL%"},
		{"lower", url}, {"split_part", url, "text /", "int4 4"}, {"::int8", "text 163053568"},
		{"regexp_match", url, "text (&|^)channel_id=([^&]*)"}, {"~", url, `text id=\d+$`},
		{"to_char", "numeric 1234.567", "text FM9,990.00"}, {"jsonb_build_object", url, "int4 1"},
		{"->>", document, "text type"}, {"->", document, "text public"}, {"@>", document, `jsonb {"public": true}`},
		{"@>", tags, "_text {wheel}"}, {"SUBSCRIPT", tags, "int4 3"}, {"array_append", tags, "text weir"},
		{"::_int8", "_int4 {1,2,3,4}"},
	} {
		b.Run(c[0], func(b *testing.B) {
			r, args := prepare(b, c[0], c[1:])
			args[0] = args[0].Repeat(batch.Size)
			compute := bind(r, r.Result.Type(), args)
			b.ReportAllocs()
			for b.Loop() {
				compute(args, batch.Size, nil)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*batch.Size), "ns/row")
		})
	}
}
