package checkpoint

import "testing"

func TestShouldCut(t *testing.T) {
	const young, old = epochLength - 1, epochLength
	for _, test := range []struct {
		name string
		situation
		want bool
	}{
		{"an idle system writes nothing", situation{age: old}, false},
		{"nor does a wait for no change", situation{awaited: true, age: old}, false},
		{"nor memory that a cut cannot free", situation{pressed: true}, false},
		{"the sources have caught up", situation{dirty: true}, true},
		{"a backlog lets the epoch grow", situation{dirty: true, behind: true, age: young}, false},
		{"but only so long", situation{dirty: true, behind: true, age: old}, true},
		{"and not while a statement waits", situation{dirty: true, behind: true, awaited: true}, true},
		{"nor past the memory", situation{dirty: true, behind: true, pressed: true}, true},
		{"writes during a commit share the next", situation{dirty: true, awaited: true, committing: true}, false},
		{"however long it takes", situation{dirty: true, committing: true, age: old}, false},
		{"unless memory runs out", situation{dirty: true, committing: true, pressed: true}, true},
		{"a sink's progress can wait", situation{untidy: true, age: young}, false},
		{"and hurries for no statement", situation{untidy: true, awaited: true}, false},
		{"but is written in the end", situation{untidy: true, age: old}, true},
		{"after the commit under way", situation{untidy: true, committing: true, age: old}, false},
	} {
		if got := test.shouldCut(); got != test.want {
			t.Errorf("%s: shouldCut(%+v) = %t", test.name, test.situation, got)
		}
	}
}
