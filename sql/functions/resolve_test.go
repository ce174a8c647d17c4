package functions

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/millrace-db/millrace/sql/functions/aggregate"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var rewrite = flag.Bool("rewrite", false, "regenerate docs/functions.md")

// TestResolution replays what PostgreSQL 15 chose. Each line is a name and the kinds of all arguments but
// the last, then a colon and the outcome for each kind of last argument: a kind, "?" if the call is
// ambiguous, or "-" if nothing matches. A "*" marks where Millrace has other overloads than PostgreSQL.
func TestResolution(t *testing.T) {
	for _, line := range readLines(t, "testdata/resolution.txt") {
		call, outcomes, _ := strings.Cut(line, " : ")
		words := strings.Fields(call)
		for last, want := range strings.Fields(outcomes) {
			args := append(kindsNamed(t, words[1:]...), types.Kind(last))
			if got := outcome(t, words[0], args); got != want && want != "*" {
				t.Errorf("%s %s: got %s, want %s", call, types.Kind(last).Name(), got, want)
			}
		}
	}
}

func kindsNamed(t *testing.T, names ...string) (kinds []types.Kind) {
	t.Helper()
	for _, name := range names {
		kinds = append(kinds, kindNamed(t, name))
	}
	return kinds
}

func outcome(t *testing.T, name string, args []types.Kind) string {
	t.Helper()
	switch kind, err := resultKind(t, name, args); {
	case pgerr.Is(err, pgerr.AmbiguousFunction):
		return "?"
	case err != nil:
		return "-"
	default:
		return kind.Name()
	}
}

func resultKind(t *testing.T, name string, args []types.Kind) (types.Kind, error) {
	t.Helper()
	if name == "coalesce" {
		return CommonKind("COALESCE", args)
	}
	if IsAggregate(name) {
		r, err := ResolveAggregate(name, args)
		if err != nil {
			return types.Unknown, err
		}
		return r.Result, nil
	}
	r, err := resolve(t, name, args)
	if err != nil {
		return types.Unknown, err
	}
	return r.Result, nil
}

func TestResolutionErrors(t *testing.T) {
	for _, c := range []struct{ call, message, hint string }{
		{"lenght text", "function lenght(text) does not exist", `Perhaps you meant "length".`},
		{"left int4 text", "function left(integer, text) does not exist", "No function matches"},
		{"sum unknown", "function sum(unknown) is not unique", "Could not choose"},
		{"= text int8", "operator does not exist: text = bigint", "argument types."},
		{"- bool", "operator does not exist: - boolean", "an explicit type cast"},
		{"+ unknown unknown", "operator is not unique: unknown + unknown", "Could not choose"},
		{"coalesce int4 unknown text", "COALESCE types integer and text cannot be matched", ""},
	} {
		words := strings.Fields(c.call)
		_, err := resultKind(t, words[0], kindsNamed(t, words[1:]...))
		if err == nil || err.Error() != c.message || !strings.Contains(pgerr.From(err).Hint, c.hint) {
			t.Errorf("%s: got %#v", c.call, err)
		}
	}
}

func TestSignaturesAreDistinct(t *testing.T) {
	for _, overloads := range scalars().byName {
		for _, r := range overloads {
			if scalars().bySignature[r.Signature] != r {
				t.Errorf("%s is declared twice", r.Signature)
			}
		}
	}
	for conversion, r := range casts().byConversion {
		found, _ := Lookup(r.Signature)
		element, _ := conversion.from.Element()
		cuts := isText(element) && conversion.from == conversion.to
		if found != r || strings.HasSuffix(r.Signature, "explicit") && !cuts {
			t.Errorf("%s is declared twice", r.Signature)
		}
	}
	for _, f := range aggregate.Funcs {
		for _, r := range aggregates().byName[f.Name] {
			if aggregates().bySignature[r.Signature] != r {
				t.Errorf("%s is declared twice", r.Signature)
			}
		}
	}
}

// TestStoredSignatures guards the format, which plans on disk depend on.
func TestStoredSignatures(t *testing.T) {
	for _, signature := range []string{
		"abs(int4)", "||(text,any)", "concat_ws(text,any...)", "version()",
		"cast(int4 as int8)", "cast(varchar as varchar)", "cast(varchar as varchar) explicit",
	} {
		if _, ok := Lookup(signature); !ok {
			t.Errorf("%s is gone", signature)
		}
	}
	if _, ok := LookupAggregate("count()"); !ok {
		t.Error("count() is gone")
	}
}

func TestEveryModifierHasACast(t *testing.T) {
	for kind := types.Bool; kind < types.Opaque; kind++ {
		if element, _ := kind.Element(); element.IsReg() {
			continue // its cast to itself completes a parameter
		}
		_, err := kind.WithModifiers([]int32{1})
		if _, ok := ResolveCast(kind, kind, kernel.Implicit); ok != (err == nil) {
			t.Errorf("%s: has a cast to itself: %t", kind, ok)
		}
	}
}

func TestReference(t *testing.T) {
	const path = "../../docs/functions.md"
	for _, f := range All() {
		// Examples are run as queries, in which proctime() is refused.
		if f.Doc == "" || len(f.Examples) == 0 && f.Name != "proctime" {
			t.Errorf("%s needs a description and an example", f.Name)
		}
	}
	if *rewrite {
		if err := os.WriteFile(path, []byte(Reference()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if page, _ := os.ReadFile(path); string(page) != Reference() {
		t.Error("docs/functions.md is stale: run go test ./sql/functions -rewrite")
	}
}
