// Package tests drives the built program as its users do: through signals, files and the PostgreSQL protocol.
//
// Under -race the program is built with the race detector too. A longer crash test, or a failed one again:
//
//	go test ./tests -run Crash -kills 500 -seed 7
package tests

import (
	"flag"
	"math/rand/v2"
	"testing"

	"github.com/millrace-db/millrace/tests/program"
)

var seed = flag.Uint64("seed", 1, "the seed of every random choice")

func TestMain(m *testing.M) { program.Main(m) }

// dice returns a maker of independent generators, one for each goroutine. A failure prints their seed.
func dice(t *testing.T) func() *rand.Rand {
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the choices, though not the timing, repeat with -seed %d", *seed)
		}
	})
	var stream uint64
	return func() *rand.Rand {
		stream++
		return rand.New(rand.NewPCG(*seed, stream))
	}
}
