package eventtime

import (
	"flag"
	"fmt"
	"regexp"
	"slices"
	"testing"

	"github.com/millrace-db/millrace/tests/program"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first scenario; each next one adds 1")
	seeds     = flag.Uint64("seeds", 4, "how many scenarios to run")
	only      = flag.String("queries", "", "a regular expression for the names of the queries to run")
)

func TestMain(m *testing.M) { program.Main(m) }

// query is a view's text and its recomputation.
type query struct {
	name, sql string
	answer    recomputation
	// closes says that it is also run with EMIT ON WINDOW CLOSE.
	closes bool
}

func closing(name, sql string, answer recomputation) query { return query{name, sql, answer, true} }

// chosenQueries returns those that -queries names, or else half of them: any four seeds in a row give each query both
// inputs and both types of time.
func chosenQueries(seed uint64) []query {
	chosen, wanted := slices.Clone(baseQueries), regexp.MustCompile(*only)
	for i, q := range slices.Concat(windowQueries, joinQueries, sequenceQueries, clockQueries) {
		if wanted.MatchString(q.name) && (*only != "" || (uint64(i)+seed+seed/2)%2 == 0) {
			chosen = append(chosen, q)
		}
	}
	return chosen
}

func TestViewsEqualRecomputation(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			newScenario(t, seed).run(chosenQueries(seed))
		})
	}
}
