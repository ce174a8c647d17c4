package functions

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

func TestPolymorphicResolution(t *testing.T) {
	for call, want := range map[string]string{
		"cardinality _date":            "cardinality(anyarray) of date: [date[]] → integer",
		"cardinality unknown":          "could not determine polymorphic type because input has type unknown",
		"array_fill _int4 _int4":       "function array_fill(integer[], integer[]) does not exist",
		"= _int4 _int8":                "operator does not exist: integer[] = bigint[]",
		"|| text _int4":                "operator does not exist: text || integer[]",
		"|| _int4 int8":                "||(anycompatiblearray,anycompatible) of int8: [bigint[] bigint] → bigint[]",
		"|| text _text":                "||(anycompatible,anycompatiblearray) of text: [text text[]] → text[]",
		"|| _bool unknown":             "||(anycompatiblearray,anycompatiblearray) of bool: [boolean[] boolean[]] → boolean[]",
		"array_append unknown unknown": "array_append(anycompatiblearray,anycompatible) of text: [text[] text] → text[]",
	} {
		words := strings.Fields(call)
		r, err := resolve(t, words[0], kindsNamed(t, words[1:]...))
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%s: %v → %s", r.Signature, r.Args, r.Result)
			if found, _ := Lookup(r.Signature); found != r {
				t.Errorf("%s is not found again", r.Signature)
			}
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", call, got, want)
		}
	}
}

func TestPolymorphicSet(t *testing.T) {
	r, ok := LookupSet("unnest(anyarray) of uuid")
	if !ok || r.Args[0] != types.ArrayOf(types.UUIDKind) || !slices.Equal(r.Columns, kernel.Lone(types.UUIDKind)) {
		t.Errorf("got %+v", r)
	}
}

// TestQuantified has run try each case with a constant array, which may be hashed, and with a column of them.
func TestQuantified(t *testing.T) {
	long := "_int4 {" + strings.Repeat("0,", batch.Size) + "1}"
	for _, c := range []struct{ signature, value, array, want string }{
		{"= ANY(int4,int4)", "int4 1", "_int4 {NULL,1}", "t"},
		{"= ANY(int4,int4)", "int4 2", "_int4 {NULL,1}", "NULL"},
		{"= ANY(int4,int4)", "int4 1", long, "t"},
		{"= ANY(int4,int4)", "int4", "_int4 {}", "f"},
		{"= ANY(int4,int4)", "int4", "_int4 {1}", "NULL"},
		{"= ANY(int4,int4)", "int4 1", "_int4", "NULL"},
		{"= ANY(numeric,numeric)", "numeric 2.5", "_numeric {2.500}", "t"},
		{"<> ALL(int4,int4)", "int4 1", "_int4 {NULL,1}", "f"},
		{"<> ALL(int4,int4)", "int4", "_int4 {}", "t"},
		{"< ALL(int4,int4)", "int4 0", "_int4 {NULL,1}", "NULL"},
		{"< ANY(int4,int4)", "int4 0", long, "t"},
		{"~~ ANY(text,text)", "text ab", `_text {a%,"a\\"}`, "t"},
		{"~~ ALL(text,text)", "text ab", `_text {a%,"a\\"}`, "22025 LIKE pattern must not end with escape character"},
	} {
		r, ok := Lookup(c.signature)
		if !ok {
			t.Fatalf("%s is gone", c.signature)
		}
		if got := run(t, r, r.Result.Type(), []*batch.Vector{constant(t, c.value), constant(t, c.array)}); got != c.want {
			t.Errorf("%s %s %.20s: got %q, want %q", c.value, c.signature, c.array, got, c.want)
		}
	}
}
