package differential

import (
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/tests/differential/sqlgen"
	"github.com/millrace-db/millrace/tests/postgres"
)

var (
	firstSeed  = flag.Uint64("seed", 1, "the seed of the first scenario; each next one adds 1")
	queries    = flag.Int("queries", 320, "how many queries each test generates")
	shrinkTime = flag.Duration("shrink", 20*time.Second, "how long to spend on shrinking a failure")
)

const viewsPerScenario = 20

// batchSizes are taken in turn by the seeds.
var batchSizes = []int{batch.Size, 1, 2, 7}

func TestViewsEqualPostgreSQL(t *testing.T) {
	address := postgres.Start(t)
	runScenarios(t, func(worker int) *client {
		database := fmt.Sprint("worker", worker)
		if a := connect(t, address).ask("CREATE DATABASE " + database); a.err != nil {
			t.Fatal(a.err)
		}
		return connect(t, address+" dbname="+database)
	})
}

func TestViewsEqualTheirQueries(t *testing.T) { runScenarios(t, func(int) *client { return nil }) }

// runScenarios runs side by side those that share a batch size, which is one for the whole process.
func runScenarios(t *testing.T, newReference func(worker int) *client) {
	references := make(chan *client, runtime.GOMAXPROCS(0)+1)
	for worker := range cap(references) {
		references <- newReference(worker)
	}
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	defer func() { batch.Size = batchSizes[0] }()
	for turn, size := range batchSizes {
		batch.Size = size
		var running sync.WaitGroup
		for seed := *firstSeed; int(seed-*firstSeed)*viewsPerScenario < *queries; seed++ {
			if seed%uint64(len(batchSizes)) != uint64(turn) {
				continue
			}
			reference := <-references
			running.Go(func() {
				defer func() { references <- reference }()
				t.Run(fmt.Sprintf("seed=%d,batch=%d", seed, size), func(t *testing.T) { runScenario(t, reference, seed) })
			})
		}
		running.Wait()
	}
}

func runScenario(t *testing.T, reference *client, seed uint64) {
	steps := sqlgen.Scenario(seed, viewsPerScenario)
	if found := replay(t, reference, steps, ""); found != nil {
		steps, found = shrink(t, reference, steps[:found.step+1], found)
		t.Errorf("%s\n%s\nRepeat with -seed %d -queries %d, or with this script:\n%s%s;",
			found.problem, found.detail, seed, viewsPerScenario, script(steps), found.sql)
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
