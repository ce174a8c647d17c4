package regex

import (
	"math/rand/v2"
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
