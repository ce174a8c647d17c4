package parser

import (
	"strings"
	"testing"

	"github.com/millrace-db/millrace/sql/pgerr"
)

func TestTokensAreCounted(t *testing.T) {
	for sql, tokens := range map[string]int{
		"SELECT 1234.5, 'it''s, long' FROM t": 6,
		"/* a *//* b */ $$a, b$$ -- c\n":      4,
		`E'\', ' "a, b"`:                      2,
	} {
		if hasMoreTokens(sql, tokens) || !hasMoreTokens(sql, tokens-1) {
			t.Errorf("%q is not counted as %d tokens", sql, tokens)
		}
	}
}

func TestLongTextIsRefusedOrDivided(t *testing.T) {
	half := "SELECT " + strings.Repeat("1,", maxTokens/4) + "1;"
	if _, err := Parse(half + half); !pgerr.Is(err, pgerr.ProgramLimitExceeded) {
		t.Errorf("got %v", err)
	}
	if pieces := Divide(half + half); len(pieces) != 2 || pieces[1] != (Piece{half, int32(len(half))}) {
		t.Errorf("a long script has %d pieces", len(pieces))
	}
	if pieces := Divide(half + "SELECT 2"); len(pieces) != 1 {
		t.Errorf("a script within the limit has %d pieces", len(pieces))
	}
}
