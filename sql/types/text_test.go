package types

import (
	"testing"

	"github.com/millrace-db/millrace/sql/pgerr"
)

func TestCheckText(t *testing.T) {
	for input, bytes := range map[string]string{
		"a\x00b": "0x00", "é\xc3(": "0xc3 0x28", "\ufffd\xe2\x82": "0xe2 0x82", "\xffab": "0xff", "\x80a": "0x80",
	} {
		if err := CheckText(input); err == nil || err.Error() != `invalid byte sequence for encoding "UTF8": `+bytes {
			t.Errorf("%q: got %v", input, err)
		}
	}
	if err := CheckText("é\ufffd😀"); err != nil {
		t.Error(err)
	}
}

func TestFitVarchar(t *testing.T) {
	limit := Type{Kind: Varchar, Limited: true, Precision: 2}
	for _, c := range []struct {
		input, cut string
		assignable bool
	}{{"é", "é", true}, {"éé", "éé", true}, {"é   ", "é ", true}, {"éé é", "éé", false}} {
		cut, _ := FitVarchar(c.input, limit, true)
		_, err := FitVarchar(c.input, limit, false)
		if cut != c.cut || pgerr.Is(err, pgerr.StringDataRightTruncation) == c.assignable {
			t.Errorf("%q: got %q and %v", c.input, cut, err)
		}
	}
}
