package format

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/big"
	"regexp"
	"strings"
	"testing"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// FuzzJSON checks, against encoding/json, which lines are objects and what their values are.
func FuzzJSON(f *testing.F) {
	for _, seed := range []string{
		`{"n":1,"s":"a"}` + "\n" + `{"n":-1234567890123,"s":"more than a word or two of text"}` + "\r\n\n{}",
		` { "s" : "é\u00e9\ud83d\ude00\n\"" , "n" : 1.20e1 , "j" : [1,{"a":null}] } `,
		`{"j":{"a":` + "\n" + `1}}` + "\n" + `{"n":01}` + "\n" + `{"n":1,}` + "\n" + `{"s":"\x"}`,
		`{"s":true,"s":[false],"\u006e":"12","a key of more than two words":-0.5E+3,"at":"2024-01-02"}`,
		"{\"s\":\"\xff\",\"n\":9223372036854775808}\n{\"s\":\"\\u0000\"}{}\n[{}]",
		"[]\n{", "[1] 2\n{}", "[\u0085{}]\n{}", "{\n\u00a0\"n\":1}",
	} {
		f.Add([]byte(seed))
	}
	for _, seed := range mixtures(`{"n":`, `,"s":`, `, "j": `, `{"s":"`, "}\n", "}\n{", "}", "[", "]", `"`, `\`,
		`\u00e9`, "é", `"more than thirty-two bytes of plain text"`,
		"0", "1234567", "-", ".5", "e2", "null", " ", "\r", "\n") {
		f.Add(seed)
	}
	fields := declare("n:int8 s:text j:jsonb at:timestamp")
	decoder := mustDecoder(f, "json", fields, nil)
	f.Fuzz(func(t *testing.T, data []byte) {
		read(t, decoder, fields, data)
		d, row, broken := decoder.(Records).Decode(data, all(fields)), 0, 0
		for text := range bytes.Lines(data) {
			text = bytes.Trim(bytes.TrimPrefix(text, []byte(byteOrderMark)), " \t\r\n")
			var members map[string]json.RawMessage
			switch {
			case len(text) == 0:
			case json.Unmarshal(text, &members) != nil || members == nil || isForeign(decoder, members):
				broken++
			case row == d.Rows || !bytes.Equal(bytes.Trim(data[d.Starts[row]:d.Ends[row]], " \t\r"), text):
				t.Fatalf("%q is not row %d", text, row)
			default:
				checkInteger(t, d.Columns[0], row, members["n"])
				checkString(t, d.Columns[1], row, members["s"])
				row++
			}
		}
		for _, fault := range d.Faults {
			if fault.Row < 0 {
				broken--
			}
		}
		if row != d.Rows || broken != 0 {
			t.Errorf("%d rows too many, and %d faults too few", d.Rows-row, broken)
		}
	})
}

// isForeign reports whether an object has keys, and none of them is declared.
func isForeign(decoder Decoder, members map[string]json.RawMessage) bool {
	for name := range members {
		if i, _ := fieldNamed(decoder.(*jsonDecoder).fields, name); i >= 0 {
			return false
		}
	}
	return len(members) > 0
}

var modestNumber = regexp.MustCompile(`^-?[\d.]+([eE][-+]?\d{1,3})?$`)

func checkInteger(t *testing.T, column *batch.Vector, row int, spelt []byte) {
	if !modestNumber.Match(spelt) {
		return
	}
	want, _ := new(big.Rat).SetString(string(spelt))
	fits := want.IsInt() && want.Num().IsInt64()
	if got := batch.Fixed[int64](column)[row]; fits == column.IsNull(row) || fits && got != want.Num().Int64() {
		t.Errorf("%s was read as %d", spelt, got)
	}
}

func checkString(t *testing.T, column *batch.Vector, row int, spelt []byte) {
	want := string(spelt)
	if spelt == nil || want == "null" || spelt[0] == '"' && json.Unmarshal(spelt, &want) != nil {
		return
	}
	if column.IsNull(row) && strings.ContainsRune(want, '\ufffd') {
		return // encoding/json replaces what is a bad value here
	}
	got, bad := column.StringAt(row), types.CheckText(want) != nil
	if bad != column.IsNull(row) || !bad && got != want {
		t.Errorf("%s was read as %q", spelt, got)
	}
}

func TestKeysThatNeverRecurAreForgotten(t *testing.T) {
	var data []byte
	for i := range 3 * maxKeys {
		data = fmt.Appendf(data, "{\"key%d\":0,\"n\":%[1]d}\n", i)
	}
	fields := declare("n:int8")
	decoder := mustDecoder(t, "json", fields, nil).(*jsonDecoder)
	g, s := newGrid(data, decoder.fields, all(fields)), newJSONScanner(decoder.fields)
	for start := 0; start < len(data); {
		start = s.scanLine(g, start)
	}
	values := batch.Fixed[int64](g.finish().Columns[0])
	if len(s.keys.byLead) > maxKeys || len(values) != 3*maxKeys || values[3*maxKeys-1] != 3*maxKeys-1 {
		t.Errorf("%d keys kept, and %d rows read", len(s.keys.byLead), len(values))
	}
}

func TestDeepNestingIsAFault(t *testing.T) {
	const depth = 1 << 20
	data := `{"j":` + strings.Repeat("[", depth) + strings.Repeat("]", depth) + "}\n{}"
	fields := declare("j:jsonb")
	d := mustDecoder(t, "json", fields, nil).(Records).Decode([]byte(data), all(fields))
	if d.Rows != 1 || len(d.Faults) != 1 {
		t.Errorf("got %d rows and %d faults", d.Rows, len(d.Faults))
	}
}

func TestLongArrayIsRefusedFromItsHead(t *testing.T) {
	head := "[" + strings.Repeat(`{"n":1},`, maxJSONHead)
	_, _, err := mustDecoder(t, "json", declare("n:int8"), nil).Begin([]byte(head), false)
	if !pgerr.Is(err, pgerr.BadCopyFileFormat) {
		t.Errorf("got %v", err)
	}
}

func TestAbsentListsWantedFieldsThatNoRecordHas(t *testing.T) {
	fields := declare("a:int8 b:int8 c:int8 d:int8")
	data := []byte(`{"a":1}` + "\n" + `{"B":null}` + "\n" + `{"c":broken}`)
	d := mustDecoder(t, "json", fields, nil).(Records).Decode(data, only(fields, "a", "b", "c"))
	if len(d.Absent) != 1 || d.Absent[0] != 2 {
		t.Errorf("got %v", d.Absent)
	}
}
