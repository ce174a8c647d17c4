package codec

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"os"
	"testing"

	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var recordType = types.RecordOf([]types.Column{
	{Name: "n", Type: types.Int4.Type()},
	{Name: "s", Type: types.Text.Type()},
	{Name: "l", Type: types.Text.Type().Array()},
})

func typeNamed(name string) types.Type {
	kind, _ := types.KindNamed(name)
	if element, _ := kind.Element(); element == types.RecordKind {
		return types.Type{Kind: kind, Fields: recordType.Fields}
	}
	return kind.Type()
}

// TestLiterals checks PostgreSQL 15's answers. A line of testdata has a type, an input, and then either the value in
// text and in binary, or an error and its detail.
func TestLiterals(t *testing.T) {
	lines, err := os.ReadFile("testdata/literals.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(lines) {
		var want [4]string
		if err := json.Unmarshal(line, &want); err != nil {
			t.Fatal(err)
		}
		typ, got := typeNamed(want[0]), want
		column, err := parse(typ.Kind, TextParser(typ, zone), want[1])
		if err != nil {
			e := pgerr.From(err)
			got[2], got[3] = string(e.Code)+" "+e.Message, e.Detail
		} else {
			sent := BinaryPrinter(typ.Kind)(nil, column, 1)
			got[2], got[3] = string(TextPrinter(typ.Kind, zone)(nil, column, 1)), hex.EncodeToString(sent)
			checkReceived(t, typ, sent, column.Datum(1))
		}
		if got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}

// checkReceived reads a binary form back, and checks that no damage to an array's or a record's goes unnoticed.
func checkReceived(t *testing.T, typ types.Type, sent []byte, want types.Datum) {
	t.Helper()
	parser := BinaryParser(typ)
	if column, err := parse(typ.Kind, parser, string(sent)); err != nil || column.Datum(1) != want {
		t.Errorf("%x as %s does not come back: %v", sent, typ, err)
	}
	for i := 0; isNested(typ.Kind) && i < len(sent); i++ {
		if _, err := parse(typ.Kind, parser, string(sent[:i])); !pgerr.Is(err, pgerr.InvalidBinaryRepresentation) {
			t.Errorf("%x as %s: got %v", sent[:i], typ, err)
		}
		sent[i] ^= 0x7f
		if column, err := parse(typ.Kind, parser, string(sent)); err == nil {
			TextPrinter(typ.Kind, zone)(nil, column, 1) // which would panic on an unsound value
		}
		sent[i] ^= 0x7f
	}
}
