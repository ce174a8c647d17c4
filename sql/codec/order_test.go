package codec

import (
	"bytes"
	"cmp"
	"strings"
	"testing"

	"github.com/millrace-db/millrace/sql/batch"
)

// TestOrder checks keys and comparisons against PostgreSQL 15's order. Values ascend, and those joined by ~ are equal.
func TestOrder(t *testing.T) {
	for name, ascending := range map[string][]string{
		"time":   {"00:00", "00:00:00.000001", "23:59", "24:00"},
		"bytea":  {``, `\x00`, `\x0000`, `\x0001`, `\x01`, `\x0100`, `\xff`},
		"bpchar": {"~  ", " a", "a~a  ", "a\t", "a b"},
		"uuid":   {strings.Repeat("0", 31) + "f", "1" + strings.Repeat("0", 31), strings.Repeat("f", 32)},
		"oid":    {"0", "2147483647", "2147483648", "4294967295~-1"},
		"_oid":   {"{1}", "{256}", "{4294967295}"},
		"timetz": {"00:30+14", "12:00+02", "10:00+00~10:00Z", "09:00-01", "23:00-12"},
		"inet":   {"9.9.9.9", "10.0.0.9/8", "10.0.0.1/24", "10.0.0.1~10.0.0.1/32", "::", "::1"},
		"_int4": {
			"{}", "{-1,5}", "[-1:-1]={1}", "{1}", "{{1}}", "{1,2}", "{{1,2}}", "{{1},{2}}", "{1,2,0}", "{1,NULL}",
			"{256}", "{NULL}", "{NULL,1}",
		},
		"_float8":   {"{-Infinity}", "{-1}", "{0}~{-0}", "{0,0}", "{NaN}"},
		"_numeric":  {"{-1}", "{2.5}~{2.500}", "{10}"},
		"_interval": {"{1 day}~{24:00}", "{1 mon}"},
		"_text":     {`{""}`, `{"",a}`, "{a}", "{a,b}", "{ab}"},
		"_bpchar":   {`{a}~{"a "}`, "{b}"},
		"_bytea":    {`{"",z}`, `{"\\x00"}`},
		"_bool":     {"{f,t}", "{t}"},
		"_jsonb":    {"{1}~{1.0}", "{true}"},
		"record":    {"(-1,z,)", "(1,a,{})", "(1,a,{b})", "(1,a,)", "(1,ab,)", "(1,,)", "(,a,)", "(,,)"},
		"_record":   {"{}", `{"(1,,)"}`, `{"(1,,)","(0,,)"}`, `{"(,,)"}`, "{NULL}"},
	} {
		typ := typeNamed(name)
		values := batch.NewBuilder(typ.Kind, 0)
		var ranks []int
		for rank, equals := range ascending {
			for text := range strings.SplitSeq(equals, "~") {
				if err := TextParser(typ, zone)(values, text); err != nil {
					t.Fatal(err)
				}
				ranks = append(ranks, rank)
			}
		}
		values.AppendNull()
		checkOrder(t, values.Finish(), append(ranks, len(ascending)))
	}
}

func checkOrder(t *testing.T, v *batch.Vector, ranks []int) {
	t.Helper()
	var up, down batch.Packed
	up.EncodeKeys([]*batch.Vector{v}, nil, v.Len)
	down.EncodeKeys([]*batch.Vector{v}, []batch.Order{{Descending: true, NullsFirst: true}}, v.Len)
	for i := range v.Len {
		for j := range v.Len {
			want, a, b := cmp.Compare(ranks[i], ranks[j]), v.Datum(i), v.Datum(j)
			got := [...]int{
				a.Compare(b), bytes.Compare(a.AppendKey(nil), b.AppendKey(nil)),
				bytes.Compare(up.At(i), up.At(j)), bytes.Compare(down.At(j), down.At(i)),
			}
			if got != [...]int{want, want, want, want} || want != 0 && bytes.HasPrefix(up.At(i), up.At(j)) {
				t.Errorf("%s, rows %d and %d: got %v, want %d", v.Kind, i, j, got, want)
			}
			if want == 0 && a != b && !v.Kind.Type().HasSynonyms() {
				t.Errorf("%s has synonyms in rows %d and %d", v.Kind, i, j)
			}
		}
	}
}
