package parser

import (
	"slices"
	"strings"
	"testing"
)

func TestSplit(t *testing.T) {
	for script, want := range map[string][]string{
		"":                                  nil,
		" ;; -- a; b\n/* c; */":             nil,
		"a; -- one\r\nb":                    {"a;", "b"},
		`a ';' ";" $x$;$x$ E'\';' /*;*/; b`: {`a ';' ";" $x$;$x$ E'\';' /*;*/;`, "b"},
		"a (b; c;":                          {"a (b;", "c;"},
		"a 'b; c;":                          {"a 'b; c;"},
		"a; /* b; c;":                       {"a;", " /* b; c;"},
		"BEGIN; a; END;":                    {"BEGIN;", "a;", "END;"},
		"f BEGIN ATOMIC CASE END; END; b":   {"f BEGIN ATOMIC CASE END; END;", "b"},
	} {
		var got []string
		for _, piece := range Split(script) {
			if got = append(got, piece.Text); !strings.HasPrefix(script[piece.Offset:], piece.Text) {
				t.Errorf("%q: %q is not at %d", script, piece.Text, piece.Offset)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", script, got, want)
		}
	}
}
