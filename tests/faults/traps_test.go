package faults

import (
	"errors"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/millrace-db/millrace/internal/fault"
)

type effect string

const (
	kill   effect = "kill"
	fail   effect = "fail"
	panics effect = "panic"
	fill   effect = "fill" // the disk is full for a while
)

var (
	// A panic in the store's own commit or janitor ends the process, as a kill does.
	inStore  = []effect{kill, kill, fail, fill}
	anywhere = []effect{kill, kill, fail, panics, panics, fill}
	fatal    = []effect{kill}
)

// steps says what can happen at each step, and about how often a life passes it.
var steps = []struct {
	fault.Step
	effects []effect
	passes  int
}{
	{fault.Write, inStore, 30}, {fault.Wrote, inStore, 30}, {fault.Journal, inStore, 10}, {fault.Read, inStore, 5},
	{fault.Blocks, inStore, 20}, {fault.Descriptors, inStore, 20}, {fault.Merge, anywhere, 4}, {fault.MergeCommit, inStore, 4},
	{fault.Sweep, inStore, 2}, {fault.Compact, inStore, 1}, {fault.Collect, inStore, 3}, {fault.RecoverStore, inStore, 1},
	{fault.Recover, anywhere, 15}, {fault.Feed, anywhere, 8}, {fault.Operator, anywhere, 200}, {fault.Seal, anywhere, 100},
	{fault.Cut, anywhere, 20}, {fault.Publish, fatal, 20}, {fault.Backfill, anywhere, 4}, {fault.CatchUp, anywhere, 2},
	{fault.Reveal, anywhere, 10}, {fault.Swap, anywhere, 2}, {fault.Difference, anywhere, 2},
	{fault.Poll, anywhere, 4}, {fault.Decode, anywhere, 3}, {fault.Emit, anywhere, 6},
	{fault.SinkOpen, anywhere, 3}, {fault.SinkWrite, anywhere, 10}, {fault.SinkCommit, anywhere, 10},
	{fault.SinkCommitted, anywhere, 10}, {fault.Statement, anywhere, 60},
}

// trap springs once its step has been passed so often. It springs again, for the same subject, until it has done so Times.
type trap struct {
	Step         fault.Step
	Effect       effect
	After, Times int
	Subject      *string
}

func newTrap(random *rand.Rand, step int) trap {
	s := steps[step%len(steps)]
	return trap{Step: s.Step, Effect: pick(random, s.effects), After: random.IntN(s.passes), Times: pick(random, []int{1, 1, 2, 12})}
}

// traps are those of the running server.
type traps struct {
	detours []fault.Step

	mu   sync.Mutex
	laid []trap
	// Until then, free is all that the disk has left.
	until time.Time
	free  int64
}

func lay(laid []trap, detours []fault.Step) *traps { return &traps{laid: laid, detours: detours} }

var errInjected = errors.New("an injected fault")

func (ts *traps) spring(step fault.Step, subject string) error {
	if slices.Contains(ts.detours, step) {
		return errInjected
	}
	ts.mu.Lock()
	defer ts.mu.Unlock()
	for i := range ts.laid {
		t := &ts.laid[i]
		if t.Step != step || t.Times == 0 || t.Subject != nil && *t.Subject != subject {
			continue
		}
		if t.After--; t.After >= 0 {
			continue
		}
		if t.After == -1 {
			slog.Info("sprung", "step", step, "effect", t.Effect, "subject", subject)
		}
		t.Subject, t.Times = &subject, t.Times-1
		switch t.Effect {
		case kill:
			_ = syscall.Kill(syscall.Getpid(), syscall.SIGKILL)
			select {}
		case fill:
			ts.until, ts.free, t.Times = time.Now().Add(150*time.Millisecond), int64(t.Times%2)*(60<<20), 0
		case panics:
			panic(errInjected)
		case fail:
			return errInjected
		}
	}
	return nil
}

func (ts *traps) freeSpace() (int64, error) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if time.Now().Before(ts.until) {
		return ts.free, nil
	}
	return 1 << 40, nil
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }
