package faults

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"sync"
	"testing"
)

var (
	first = flag.Uint64("first", 1, "the first seed")
	seeds = flag.Uint64("seeds", 0, "how many seeds to run (default: one for each step, or 6 with -short)")
)

func TestMain(m *testing.M) {
	if encoded := os.Getenv(lifeVariable); encoded != "" {
		os.Exit(serve(encoded))
	}
	m.Run()
}

func TestFaults(t *testing.T) {
	n := *seeds
	if n == 0 && testing.Short() {
		n = 6
	} else if n == 0 {
		n = uint64(len(steps))
	}
	var all tally
	t.Cleanup(func() { t.Log(all.String()) })
	for seed := *first; seed < *first+n; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			trial := newTrial(t, seed)
			defer func() {
				if all.add(trial.logs); t.Failed() {
					t.Logf("%s\nTo try this seed again: go test ./tests/faults -first %d -seeds 1", &trial.story, seed)
				}
			}()
			trial.run()
		})
	}
}

// tally counts the traps that have sprung, and the objects that they have stopped.
type tally struct {
	mu     sync.Mutex
	counts map[string]map[string]int
}

var sprung = regexp.MustCompile(`msg=(?:sprung step=)?([a-z-]+) (?:effect=|object=")([a-z]+)`)

func (t *tally) add(logs []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[string]map[string]int{}
	}
	for _, log := range logs {
		for _, match := range sprung.FindAllStringSubmatch(log, -1) {
			if t.counts[match[1]] == nil {
				t.counts[match[1]] = map[string]int{}
			}
			t.counts[match[1]][match[2]]++
		}
	}
}

func (t *tally) String() (table string) {
	for _, step := range slices.Sorted(maps.Keys(t.counts)) {
		table += fmt.Sprintf("\n%-15s %v", step, t.counts[step])
	}
	return table
}
