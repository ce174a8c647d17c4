package differential

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/millrace-db/millrace/tests/differential/sqlgen"
	"github.com/millrace-db/millrace/tests/postgres"
)

var (
	firstSeed  = flag.Uint64("seed", 1, "the seed of the first scenario; each next one adds 1")
	queries    = flag.Int("queries", 200, "how many queries each test generates")
	shrinkTime = flag.Duration("shrink", 20*time.Second, "how long to spend on shrinking a failure")
)

const viewsPerScenario = 20

func TestViewsEqualPostgreSQL(t *testing.T) {
	runScenarios(t, connect(t, postgres.Start(t)))
}

func TestViewsEqualTheirQueries(t *testing.T) { runScenarios(t, nil) }

func runScenarios(t *testing.T, reference *client) {
	for i := 0; i*viewsPerScenario < *queries; i++ {
		seed := *firstSeed + uint64(i)
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			steps := sqlgen.Scenario(seed, viewsPerScenario)
			if found := replay(t, reference, steps, ""); found != nil {
				steps, found = shrink(t, reference, steps[:found.step+1], found)
				t.Errorf("%s\n%s\nRepeat with -seed %d -queries %d, or with this script:\n%s%s;",
					found.problem, found.detail, seed, viewsPerScenario, script(steps), found.sql)
			}
		})
	}
}

// shrink removes ever shorter runs of steps, as long as the same problem remains.
func shrink(t *testing.T, reference *client, steps []sqlgen.Step, found *mismatch) ([]sqlgen.Step, *mismatch) {
	deadline := time.Now().Add(*shrinkTime)
	for length := (len(steps) + 1) / 2; length > 0; length /= 2 {
		// The first step opens the database, and so stays.
		for end := len(steps); end > length && time.Now().Before(deadline); end -= length {
			fewer := slices.Concat(steps[:end-length], steps[end:])
			if again := replay(t, reference, fewer, found.view); again != nil && again.problem == found.problem {
				steps, found = fewer, again
			}
		}
	}
	return steps[:found.step+1], found
}

func script(steps []sqlgen.Step) string {
	var text strings.Builder
	for _, step := range steps {
		fmt.Fprintln(&text, step)
	}
	return text.String()
}
