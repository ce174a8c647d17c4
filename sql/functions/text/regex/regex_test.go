package regex

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// The answers themselves are checked against PostgreSQL's in package functions.

func TestHugePatternsAreRefused(t *testing.T) {
	for _, pattern := range []string{
		strings.Repeat("(", 100_000), strings.Repeat("(a*)", 10_000), "((a{255}){255}){255}",
		strings.Repeat("(", 20) + "a" + strings.Repeat("){255}", 20),
	} {
		if _, err := Compile(pattern, Options{}); err == nil || !strings.Contains(err.Error(), "too complex") {
			t.Errorf("%.20s: got %v", pattern, err)
		}
	}
}

func TestMatchOutlivesTheCache(t *testing.T) {
	random, text := rand.New(rand.NewPCG(1, 2)), make([]byte, 20_000)
	for i := range text {
		text[i] = "ab"[random.IntN(2)]
	}
	// The automaton needs a state for each combination of the last twenty characters.
	re, _ := Compile("^.*(a).{20}", Options{})
	want := strings.LastIndexByte(string(text[:len(text)-20]), 'a')
	if re.Search(string(text), 0); !re.Next() || re.Span(1) != (Span{want, want + 1}) {
		t.Errorf("got %v, want %d", re.Span(1), want)
	}
	if states := len(re.root.forward.states); states*stateBytes > maxCacheBytes+stateBytes {
		t.Errorf("%d states are kept", states)
	}
}

func TestWarmPatternDoesNotAllocate(t *testing.T) {
	re, _ := Compile("(&|^)channel_id=([^&]*)", Options{})
	allocations := testing.AllocsPerRun(10, func() {
		re.Search("https://example.com/é?query=1&channel_id=42&lane=4", 0)
		re.Next()
		if id, _ := re.Group(2); id != "42" {
			t.Errorf("got %q", id)
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestLandmarkChangesNoMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	join := func(most int, parts ...string) (s string) {
		for range random.IntN(most) {
			s += parts[random.IntN(len(parts))]
		}
		return s
	}
	matches := func(re *Regexp) (spans []Span) {
		for re.Next() {
			spans = append(spans, re.Span(0), re.Span(1))
		}
		return spans
	}
	for range 3000 {
		pattern := join(6, "a", "b", "é", "ab", "=", ".",
			"a?", "b*", "é+?", "(a|^)", "(ab|é)", "(=a)", ".{0,6}", `\y`, "$")
		re, _ := Compile(pattern, Options{})
		for range 10 {
			text := join(16, "a", "b", "é", "ab", "=", " ")
			re.Search(text, 0)
			got := matches(re)
			re.Search(text, 0)
			re.pending, re.scanned = re.backward(re.followed).beginnings(nil, text, len(text), 0), true
			if want := matches(re); !slices.Equal(got, want) || re.Matches(text) != (want != nil) {
				t.Fatalf("%q in %q: got %v, want %v", pattern, text, got, want)
			}
		}
	}
}
