package migrations

import (
	"flag"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace-db/millrace/tests/program"
)

var (
	kills = flag.Int("kills", 8, "how often each tool's server is killed")
	seed  = flag.Uint64("seed", 1, "the seed of every random choice")
)

func TestMain(m *testing.M) { program.Main(m) }

func TestUpDownAndUpAgain(t *testing.T) {
	withEachTool(t, func(_ *testing.T, p *pipeline) {
		for _, version := range []int{reworked, 3, 2, 1, 0, reworked} {
			p.moveTo(version)
		}
	})
}

// Without their locks, two runs would both try the first migration, and one would fail.
func TestTwoRunsAtOnce(t *testing.T) {
	withEachTool(t, func(t *testing.T, p *pipeline) {
		p.expect(0)
		var runs errgroup.Group
		for range 2 {
			runs.Go(func() error { return p.tryMoveTo(reworked) })
		}
		program.Check(t, runs.Wait())
		p.expect(reworked)
	})
}

func TestFailureAtTheLastStatement(t *testing.T) {
	withEachTool(t, func(t *testing.T, p *pipeline) {
		p.moveTo(settled)
		output := filepath.Join(p.dir, "totals")
		migration, delivered := p.files["4_rework.up.sql"], p.read(output)
		sound := migration.Data
		migration.Data = []byte(string(sound) + "INSERT INTO runner (name) VALUES ('Beech');\n")
		if err := p.tryMoveTo(reworked); err == nil || !strings.Contains(err.Error(), `constraint "runner_name_key"`) {
			t.Fatalf("got %v, want a violation of the unique name", err)
		}
		p.resolveDoubt(settled)
		p.expect(settled)
		if now := p.read(output); !maps.Equal(now, delivered) {
			t.Errorf("the sink that was there has gone from %v to %v", delivered, now)
		}
		migration.Data = sound
		p.moveTo(reworked)
	})
}

func TestKilled(t *testing.T) {
	withEachTool(t, func(t *testing.T, p *pipeline) {
		p.moveTo(settled)
		began := time.Now()
		program.Check(t, p.tryMoveTo(reworked))
		// The kills are spread over a span that adapts, so that about half of them come before the commit.
		span, random := 2*time.Since(began), rand.New(rand.NewPCG(*seed, 0))
		outcomes := map[int]int{}
		for range *kills {
			p.moveTo(settled)
			done := make(chan error, 1)
			go func() { done <- p.tryMoveTo(reworked) }()
			time.Sleep(time.Duration(random.Int64N(int64(span))))
			p.server.Kill()
			acknowledged := <-done == nil
			p.server = program.Serve(t, p.data)

			version := settled
			if acknowledged || p.server.Connect().Exec("TABLE fee") == nil {
				version, span = reworked, span*2/3
			} else {
				span = span * 3 / 2
			}
			p.resolveDoubt(version)
			p.expect(version)
			outcomes[version]++
		}
		t.Logf("%d kills left the old state and %d the new", outcomes[settled], outcomes[reworked])
	})
}
