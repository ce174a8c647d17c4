package codec

import (
	"encoding/hex"
	"testing"
	"time"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var zone = time.FixedZone("", 2*60*60)

// forms pairs text with what PostgreSQL 15 sends for it in binary.
var forms = []struct {
	kind         types.Kind
	text, binary string
}{
	{types.Bool, "t", "01"},
	{types.Bool, "f", "00"},
	{types.Int2, "-2", "fffe"},
	{types.Int4, "-70000", "fffeee90"},
	{types.Int8, "9223372036854775807", "7fffffffffffffff"},
	{types.Float4, "1.1", "3f8ccccd"},
	{types.Float8, "-1e+100", "d4b249ad2594c37d"},
	{types.NumericKind, "-12345.670", "0003000140000003000109291a2c"},
	{types.Text, "é", "c3a9"},
	{types.Varchar, "", ""},
	{types.DateKind, "1999-12-31", "ffffffff"},
	{types.DateKind, "infinity", "7fffffff"},
	{types.TimestampKind, "2024-02-29 01:02:03.5", "0002b579937c79e0"},
	{types.TimestampKind, "-infinity", "8000000000000000"},
	{types.TimestamptzKind, "1969-07-20 22:17:00+02", "fffc9618894c0700"},
	{types.IntervalKind, "1 year 2 mons -3 days +04:05:06", "000000036c8bc080fffffffd0000000e"},
	{types.JSONBKind, `{"a": [1]}`, "017b2261223a205b315d7d"},
	{types.TimeKind, "00:00:01.5", "000000000016e360"},
	{types.ByteaKind, `\x00ff`, "00ff"},
	{types.UUIDKind, "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "a0eebc999c0b4ef8bb6d6bb9bd380a11"},
	{types.OIDKind, "4000000000", "ee6b2800"},
	{types.XID, "7", "00000007"},
	{types.NameKind, "é", "c3a9"},
	{types.ByteChar, "r", "72"},
	{types.TimetzKind, "01:02:03.5-05:30", "00000000ddf019e000004d58"},
	{types.InetKind, "10.1.2.3/8", "020800040a010203"},
	{types.InetKind, "::1", "0380001000000000000000000000000000000001"},
	{types.Int2Vector, "1 3", "0000000100000000000000150000000200000000000000020001000000020003"},
	{types.OIDVector, "23", "00000001000000000000001a00000001000000000000000400000017"},
	{types.Regclass, "99999999", "05f5e0ff"},
	{types.ArrayOf(types.Int2), "{7,NULL}", "0000000100000001000000150000000200000001000000020007ffffffff"},
}

func parse(kind types.Kind, parser Parser, input string) (*batch.Vector, error) {
	column := batch.NewBuilder(kind, 2)
	column.AppendNull()
	err := parser(column, input)
	return column.Finish(), err
}

func unhex(s string) string {
	decoded, _ := hex.DecodeString(s)
	return string(decoded)
}

func TestEachFormGivesTheOther(t *testing.T) {
	for _, f := range forms {
		fromText, textErr := parse(f.kind, TextParser(f.kind.Type(), zone), f.text)
		fromBinary, binaryErr := parse(f.kind, BinaryParser(f.kind.Type()), unhex(f.binary))
		if textErr != nil || binaryErr != nil {
			t.Fatalf("%s: %v, %v", f.text, textErr, binaryErr)
		}
		if got := hex.EncodeToString(BinaryPrinter(f.kind)(nil, fromText, 1)); got != f.binary {
			t.Errorf("%s: got %s, want %s", f.text, got, f.binary)
		}
		if got := string(TextPrinter(f.kind, zone)(nil, fromBinary, 1)); got != f.text {
			t.Errorf("%s: got %s, want %s", f.binary, got, f.text)
		}
	}
}

func limited(kind types.Kind, modifiers ...int32) types.Type {
	t, _ := kind.WithModifiers(modifiers)
	return t
}

func TestModifiersApplyToBothForms(t *testing.T) {
	const allFields = 0x7fff
	for _, c := range []struct {
		t           types.Type
		input, want string
	}{
		{limited(types.Varchar, 2), "éa  ", "éa"},
		{limited(types.Char, 3), "é", "é  "},
		{limited(types.TimeKind, 0), "23:59:59.5", "24:00:00"},
		{limited(types.ArrayOf(types.NumericKind), 4, 1), "{2.25}", "{2.3}"},
		{limited(types.NumericKind, 4, 1), "2.25", "2.3"},
		{limited(types.TimestampKind, 0), "2024-01-01 00:00:00.5", "2024-01-01 00:00:01"},
		{limited(types.TimestamptzKind, 1), "2024-01-01 00:00:00.26Z", "2024-01-01 02:00:00.3+02"},
		{limited(types.IntervalKind, allFields, 0), "1.5 seconds", "00:00:02"},
	} {
		kind := c.t.Kind
		exact, _ := parse(kind, TextParser(kind.Type(), zone), c.input)
		fromText, _ := parse(kind, TextParser(c.t, zone), c.input)
		fromBinary, _ := parse(kind, BinaryParser(c.t), string(BinaryPrinter(kind)(nil, exact, 1)))
		for _, column := range []*batch.Vector{fromText, fromBinary} {
			if got := string(TextPrinter(kind, zone)(nil, column, 1)); got != c.want {
				t.Errorf("%q as %s: got %q, want %q", c.input, c.t, got, c.want)
			}
		}
	}
}

func TestBadInputAppendsNothing(t *testing.T) {
	check := func(typ types.Type, parser Parser, input string, want pgerr.Code) {
		t.Helper()
		column, err := parse(typ.Kind, parser, input)
		if !pgerr.Is(err, want) || column.Len != 1 || len(column.Data) != typ.Kind.Width() {
			t.Errorf("%q as %s: got %v and %d rows, want %s", input, typ, err, column.Len, want)
		}
	}
	for kind := types.Unknown; kind < types.Opaque; kind++ {
		check(kind.Type(), TextParser(kind.Type(), zone), "1\xff", pgerr.CharacterNotInRepertoire)
		if kind.Width() > 0 || kind.IsArray() || kind == types.NumericKind || kind == types.JSONBKind {
			check(kind.Type(), BinaryParser(kind.Type()), "", pgerr.InvalidBinaryRepresentation)
			check(kind.Type(), BinaryParser(kind.Type()), "abc", pgerr.InvalidBinaryRepresentation)
		}
	}
	for _, c := range []struct {
		t      types.Type
		binary string
		want   pgerr.Code
	}{
		{types.Text.Type(), "6100", pgerr.CharacterNotInRepertoire},
		{limited(types.Varchar, 1), "6162", pgerr.StringDataRightTruncation},
		{types.DateKind.Type(), "7ffffffe", pgerr.DatetimeFieldOverflow},
		{types.DateKind.Type(), "80000001", pgerr.DatetimeFieldOverflow},
		{types.TimestampKind.Type(), "7ffffffffffffffe", pgerr.DatetimeFieldOverflow},
		{types.TimestamptzKind.Type(), "8000000000000001", pgerr.DatetimeFieldOverflow},
		{types.JSONBKind.Type(), "015b312c", pgerr.InvalidTextRepresentation},
	} {
		check(c.t, BinaryParser(c.t), unhex(c.binary), c.want)
	}
}

func BenchmarkText(b *testing.B) {
	for _, f := range forms {
		b.Run(f.kind.Name(), func(b *testing.B) {
			parser, printer := TextParser(f.kind.Type(), zone), TextPrinter(f.kind, zone)
			parsed, _ := parse(f.kind, parser, f.text)
			column := batch.NewBuilder(f.kind, 1)
			var text []byte
			b.ReportAllocs()
			for b.Loop() {
				column.Truncate(0)
				_ = parser(column, f.text)
				text = printer(text[:0], parsed, 1)
			}
		})
	}
}
