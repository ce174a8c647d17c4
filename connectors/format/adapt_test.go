package format

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/types"
)

func TestAdapterConverts(t *testing.T) {
	money := types.Type{Kind: types.NumericKind, Limited: true, Precision: 4, Scale: 2}
	integers, texts := types.Int4.Type().Array(), types.Text.Type().Array()
	for _, c := range []struct {
		from        types.Kind
		to          types.Type
		value, want string // a fault is wanted as ! and part of its message
	}{
		{types.Int8, types.Int2.Type(), "7", "7"},
		{types.Int8, types.Int2.Type(), "70000", "!out of range"},
		{types.Float8, types.Int4.Type(), "3", "3"},
		{types.Float8, types.Int4.Type(), "3.5", "!not a whole number"},
		{types.NumericKind, types.Int8.Type(), "3.00", "3"},
		{types.NumericKind, types.Int8.Type(), "3.01", "!not a whole number"},
		{types.Float8, types.NumericKind.Type(), "0.30000000000000004", "0.30000000000000004"},
		{types.Float8, money, "1.5", "1.50"},
		{types.Int4, money, "100", "!overflow"},
		{types.Int4, types.Bool.Type(), "1", "t"},
		{types.Int4, types.Bool.Type(), "2", "!boolean"},
		{types.Int8, types.TimestampKind.Type(), "1700000000", "!"},
		{types.Bool, types.DateKind.Type(), "t", "!its type is boolean, which cannot become date"},
		{types.TimestampKind, types.DateKind.Type(), "2024-01-02", "2024-01-02"},
		{types.TimestamptzKind, types.DateKind.Type(), "2024-01-02 03:00", "!time of day"},
		{types.TimestampKind, types.TimeKind.Type(), "2024-01-02 03:00", "!cannot become"},
		{types.TimestampKind, types.TimestamptzKind.Type(), "2024-01-02 03:00", "2024-01-02 03:00:00+00"},
		{types.Text, types.DateKind.Type(), "01/02/2024", "!day-first"},
		{types.Text, types.JSONBKind.Type(), `{"a":1}`, `{"a": 1}`},
		{types.Text, types.ByteaKind.Type(), `\a`, `\x5c61`},
		{types.Text, types.Type{Kind: types.Varchar, Limited: true, Precision: 2}, "abc", "!too long"},
		{types.Text, types.Type{Kind: types.Char, Limited: true, Precision: 3}, "a", "a  "},
		{types.ByteaKind, types.Text.Type(), "abc", "abc"},
		{types.ByteaKind, types.Text.Type(), `\xff`, "!invalid byte"},
		{types.ByteaKind, types.UUIDKind.Type(), `\x000102030405060708090a0b0c0d0e0f`, "00010203-0405-0607-0809-0a0b0c0d0e0f"},
		{types.Int4, types.Text.Type(), "5", "5"},
		{types.JSONBKind, types.Text.Type(), `"a\nb"`, "a\nb"},
		{types.JSONKind, types.Int8.Type(), ` 12`, "12"},
		{types.JSONBKind, integers, `[[1, 2], [3, null]]`, "{{1,2},{3,NULL}}"},
		{types.JSONBKind, texts, `["a\"]", "null", "\t"]`, "{\"a\\\"]\",\"null\",\"\t\"}"},
		{types.JSONBKind, texts, `[{"a": 1}]`, "!malformed"},
		{texts.Kind, types.JSONBKind.Type(), "{a,NULL}", `["a", null]`},
		{types.ArrayOf(types.Float8), integers, "{1,NULL}", "{1,NULL}"},
		{types.ArrayOf(types.Float8), integers, "{1,2.5}", "!not a whole number"},
		{integers.Kind, money.Array(), "{1}", "{1.00}"},
	} {
		column := batch.NewBuilder(c.from, 2)
		column.AppendNull()
		if err := codec.TextParser(c.from.Type(), time.UTC)(column, c.value); err != nil {
			t.Fatal(err)
		}
		source := connectors.SourceConfig{Zone: time.UTC, Fields: []connectors.Field{{Column: types.Column{Name: "v", Type: c.to}}}}
		a, err := NewAdapter(source, []types.Column{{Name: "V", Type: c.from.Type()}})
		if err != nil {
			t.Fatal(err)
		}
		d := a.Adapt([]*batch.Vector{column.Finish()}, 2, []bool{true})
		if v := d.Columns[0]; v.Kind != c.to.Kind || !v.IsNull(0) {
			t.Errorf("%s to %s: the kind is %s, or a NULL was lost", c.from, c.to, v.Kind)
		} else if part, bad := strings.CutPrefix(c.want, "!"); bad {
			if len(d.Faults) != 1 || d.Faults[0].Row != 1 || !v.IsNull(1) || !strings.Contains(d.Faults[0].Message, part) {
				t.Errorf("%s %s to %s: faults are %v, want %q", c.from, c.value, c.to, d.Faults, part)
			}
		} else if len(d.Faults) > 0 {
			t.Errorf("%s %s to %s: %v", c.from, c.value, c.to, d.Faults)
		} else if got := string(codec.TextPrinter(v.Kind, time.UTC)(nil, v, 1)); got != c.want {
			t.Errorf("%s %s to %s = %q, want %q", c.from, c.value, c.to, got, c.want)
		}
	}
}

func TestAdapterMatchesNames(t *testing.T) {
	integer := func(name string) types.Column { return types.Column{Name: name, Type: types.Int4.Type()} }
	seven := "7"
	a, err := NewAdapter(connectors.SourceConfig{Zone: time.UTC, Fields: []connectors.Field{
		{Column: integer("id"), NotNull: true},
		{Column: integer("gone")},
		{Column: integer("filled"), Default: &seven, Optional: true},
		{Column: integer("other"), Include: "partition"},
	}}, []types.Column{integer("ID"), integer("id"), integer("other")})
	if err != nil {
		t.Fatal(err)
	}
	wanted := []bool{true, true, true, true}
	if missing, needs := a.Missing(), a.Needs(wanted); !slices.Equal(missing, []string{"gone"}) || !slices.Equal(needs, []bool{false, true, false}) {
		t.Fatalf("missing %v, needs %v", missing, needs)
	}
	d := a.Adapt([]*batch.Vector{nil, batch.Nulls(types.Int4, 2), nil}, 2, wanted, Unreadable{Row: 1, Column: 1, Cause: types.ErrFloatOverflow})
	if len(d.Faults) != 2 || !strings.Contains(d.Faults[0].Message, "NOT NULL") || !strings.Contains(d.Faults[1].Message, "overflow") {
		t.Errorf("faults are %v", d.Faults)
	}
	if !d.Columns[1].IsNull(1) || batch.Fixed[int32](d.Columns[2])[1] != 7 || d.Columns[3] != nil || !slices.Equal(d.Absent, []int{1}) {
		t.Errorf("decoded %+v", d)
	}
}
