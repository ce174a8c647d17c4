package sequences

import (
	"log/slog"
	"math"
	"testing"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/checkpoint"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/exec/wall"
	"github.com/millrace-db/millrace/storage"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func startClock(t *testing.T) *checkpoint.Clock {
	store := must(storage.Open(t.TempDir(), storage.Options{}))
	t.Cleanup(func() { store.Close() })
	clock := must(checkpoint.Start(exec.Config{
		Store: store, Workers: 1, Memory: 1 << 20, Logger: slog.New(slog.DiscardHandler),
		Activity: &exec.Activity{}, Clock: &wall.Clock{},
	}))
	t.Cleanup(func() { clock.Close() })
	return clock
}

func define(t *testing.T, clock *checkpoint.Clock, s catalog.Sequencing) *catalog.Object {
	o := &catalog.Object{ID: catalog.FirstID, Kind: catalog.Sequence, Name: "s", Sequencing: &s}
	if err := clock.Commit(t.Context(), catalog.Change{Added: []*catalog.Object{o}}, nil); err != nil {
		t.Fatal(err)
	}
	return o
}

func TestManyValuesTakeFewCommits(t *testing.T) {
	clock := startClock(t)
	c, o := must(Open(clock)), define(t, clock, catalog.Sequencing{Increment: 1, Min: 1, Max: math.MaxInt64, First: 1})
	for want := int64(1); want <= 200_000; want++ {
		if got := must(c.Next(t.Context(), 1, o)); got != want {
			t.Fatalf("got %d, want %d", got, want)
		}
	}
	now := clock.Now()
	defer now.Release()
	if now.Epoch() > 20 {
		t.Errorf("the values took %d commits", now.Epoch())
	}
}

// Opening the counters again without closing them sees what a crash would leave.
func TestDiskIsNeverBehind(t *testing.T) {
	for name, s := range map[string]catalog.Sequencing{
		"up":         {Increment: 3, Min: 1, Max: 200, First: 1},
		"down":       {Increment: -1, Min: math.MinInt64, Max: -1, First: math.MinInt64 + 70},
		"long steps": {Increment: math.MaxInt64 / 20, Min: math.MinInt64, Max: math.MaxInt64, First: math.MinInt64},
	} {
		t.Run(name, func(t *testing.T) {
			clock := startClock(t)
			c, o := must(Open(clock)), define(t, clock, s)
			for left := stepsLeft(&s, s.First) + 1; left > 0; left-- {
				value, stored := must(c.Next(t.Context(), 1, o)), must(Open(clock)).Position(o)
				if !stored.Called || stepsLeft(&s, stored.Last) > stepsLeft(&s, value) || stored.Last < s.Min || stored.Last > s.Max {
					t.Fatalf("%d was handed out with %v on disk", value, stored)
				}
			}
			if value, err := c.Next(t.Context(), 1, o); err == nil {
				t.Errorf("got %d after the last value", value)
			}
		})
	}
}

func TestCountersOfNoSequenceAreDeleted(t *testing.T) {
	clock := startClock(t)
	uncommitted := &catalog.Object{Sequencing: &catalog.Sequencing{Increment: 1, Max: 9, Counter: 5}}
	must(must(Open(clock)).Next(t.Context(), 1, uncommitted))
	for _, want := range []int{1, 0} {
		now := clock.Now()
		if stored := must(now.Counters()); len(stored) != want {
			t.Errorf("stored %v, want %d counters", stored, want)
		}
		now.Release()
		must(Open(clock))
	}
}
