package types

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/millrace-db/millrace/sql/pgerr"
)

func TestAppendJSONB(t *testing.T) {
	for _, c := range []struct{ input, want string }{
		{
			" {\"b\":1,\"aa\":[ ],\"a\":{\"y\":{},\"x\":null},\"b\":2}\n",
			`{"a": {"x": null, "y": {}}, "b": 2, "aa": []}`,
		},
		{`{"ab":1,"\n":2,"\"":3,"a":4,"\u0061":5}`, `{"\n": 2, "\"": 3, "a": 5, "ab": 1}`},
		{
			`[-0,-0.0,-0.50,1e2,1.50E-1,12345678901234567890123.10]`,
			`[0, 0.0, -0.50, 100, 0.150, 12345678901234567890123.10]`,
		},
		{`"\u00e9\/\u001f\u007f\b\ud83d\ude00"`, "\"é/\\u001f\x7f\\b😀\""},
		{``, `22P02 The input string ended unexpectedly.`},
		{`[1,]`, `22P02 Expected JSON value, but found "]".`},
		{`[1 2]`, `22P02 Expected "," or "]", but found "2".`},
		{`{1:2}`, `22P02 Expected string or "}", but found "1".`},
		{`{"a" 1}`, `22P02 Expected ":", but found "1".`},
		{`{"a":1,}`, `22P02 Expected string, but found "}".`},
		{`{"a":1]`, `22P02 Expected "," or "}", but found "]".`},
		{`01`, `22P02 Token "01" is invalid.`},
		{`1.`, `22P02 Token "1." is invalid.`},
		{`-`, `22P02 Token "-" is invalid.`},
		{`1e`, `22P02 Token "1e" is invalid.`},
		{`tru`, `22P02 Token "tru" is invalid.`},
		{`nullx`, `22P02 Token "nullx" is invalid.`},
		{`1 true`, `22P02 Expected end of input, but found "true".`},
		{`"a`, `22P02 Token ""a" is invalid.`},
		{"\"a\tb\"", `22P02 Character with value 0x09 must be escaped.`},
		{`"\x"`, `22P02 Escape sequence "\x" is invalid.`},
		{`"\u12"`, `22P02 "\u" must be followed by four hexadecimal digits.`},
		{`"\ud83d"`, `22P02 Unicode low surrogate must follow a high surrogate.`},
		{`"\ude00"`, `22P02 Unicode low surrogate must follow a high surrogate.`},
		{`"\u0000"`, `22P05 \u0000 cannot be converted to text.`},
		{`1e999999`, `22003`},
		{`'a'`, `22P02 Token "'" is invalid.`},
		{strings.Repeat("[", 1e6), "54001 JSON can be nested at most 2000 levels deep."},
		{"1\x00", "22021"},
	} {
		out, err := AppendJSONB([]byte("kept"), c.input)
		got, kept := strings.CutPrefix(string(out), "kept")
		if err != nil {
			got += strings.TrimSpace(string(pgerr.From(err).Code) + " " + pgerr.From(err).Detail)
		}
		if got != c.want || !kept {
			t.Errorf("%.40s: got %s, want %s", c.input, got, c.want)
		}
	}
}

func TestJSONBOrder(t *testing.T) {
	ascending := []JSONB{
		`[]`, `null`, `""`, `"\n"`, `"\""`, `"A"`, `"AA"`, `"B"`, `-1`, `2`, `10`, `false`, `true`,
		`[null]`, `[true]`, `[[]]`, `[{}]`, `[1, 2]`, `{}`, `{"aa": 1}`, `{"b": 0}`, `{"b": 1}`, `{"a": 1, "b": 1}`,
	}
	for i, a := range ascending {
		for j, b := range ascending {
			if a.Compare(b) != cmp.Compare(i, j) || i != j && bytes.HasPrefix(a.AppendKey(nil), b.AppendKey(nil)) {
				t.Errorf("%s and %s are out of order", a, b)
			}
		}
	}
	if JSONB(`{"a": [1.0]}`).Compare(`{"a": [1]}`) != 0 {
		t.Error("the scale of a number matters")
	}
}

func TestJSONStringsRoundTrip(t *testing.T) {
	characters := rapid.SampledFrom([]rune("aaaaaaaa !#[]\"\\\n\x01\x1f\x7fé¢😀"))
	rapid.Check(t, func(t *rapid.T) {
		s := rapid.StringOfN(characters, 0, 40, -1).Draw(t, "s")
		quoted := JSONB(AppendJSONString(nil, s))
		foreign, _ := json.Marshal(s)
		stored, err := AppendJSONB(nil, string(foreign))
		if err != nil || JSONB(stored) != quoted || string(quoted.AppendUnquoted(nil)) != s || !quoted.Spells(s) {
			t.Fatalf("quoted as %s and stored as %s: %v", quoted, stored, err)
		}
	})
}

func BenchmarkAppendJSONB(b *testing.B) {
	const event = `{"id":"2489651045","type":"CreateEvent","actor":{"id":665991,"login":"ada","gravatar_id":"",` +
		`"url":"https://api.example.com/users/ada"},"payload":{"ref":"main","sizes":[1,2.5,30],` +
		`"description":"A \"quoted\" word and a longer run of plain text after it"},"public":true}`
	var out []byte
	b.SetBytes(int64(len(event)))
	b.ReportAllocs()
	for b.Loop() {
		out, _ = AppendJSONB(out[:0], event)
	}
}
