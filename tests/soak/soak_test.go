package soak

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"

	"github.com/millrace-db/millrace/engine"
	"github.com/millrace-db/millrace/tests/program"
	"github.com/millrace-db/millrace/wire"
)

var length = flag.Duration("soak", 0, "how long to soak; without it, each client works briefly and only the answers are checked")

const samples = 30

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestSoak(t *testing.T) {
	data, output, logger := t.TempDir(), t.TempDir(), slog.New(slog.NewTextHandler(os.Stderr, nil))
	e, err := engine.Open(engine.Options{Dir: data, Workers: 2, Memory: 256 << 20, Logger: logger})
	program.Check(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	program.Check(t, err)
	var server errgroup.Group
	server.Go(func() error { return (&wire.Server{Engine: e, Logger: logger}).Serve(t.Context(), listener) })
	t.Cleanup(func() {
		program.Check(t, server.Wait())
		program.Check(t, e.Close())
	})
	w := &workload{t: t, url: fmt.Sprintf("postgres://millrace@%s/millrace?sslmode=disable", listener.Addr()), output: output}
	c := program.Connect(t, w.url)
	w.define(c)

	ctx, stop := context.WithTimeout(t.Context(), max(*length, time.Second))
	defer stop()
	working, ctx := errgroup.WithContext(ctx)
	var jobs atomic.Int64
	for i, job := range w.clients() {
		random := rand.New(rand.NewPCG(1, uint64(i)))
		working.Go(func() error { return w.repeat(ctx, random, job, &jobs) })
	}
	var all []vitals
	for *length > 0 && pause(ctx, *length/(samples+1)) {
		all = append(all, measure(data))
		t.Logf("%2d: %9d jobs, %.1f MiB of live heap, %.0f goroutines, %.0f MiB on disk", len(all), jobs.Load(),
			all[len(all)-1][0], all[len(all)-1][1], all[len(all)-1][2])
	}
	program.Check(t, working.Wait())
	w.verify(c)
	if len(all) > 0 {
		checkLevel(t, all)
	}
}

// vitals are the live heap, the goroutines and the disk.
type vitals [3]float64

func measure(data string) vitals {
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	var blocks int64
	_ = filepath.WalkDir(data, func(path string, _ fs.DirEntry, _ error) error {
		var file syscall.Stat_t
		_ = syscall.Stat(path, &file) // it may have gone
		blocks += file.Blocks
		return nil
	})
	return vitals{float64(memory.HeapAlloc) / (1 << 20), float64(runtime.NumGoroutine()), float64(blocks) * 512 / (1 << 20)}
}

// checkLevel compares the last third with the one before, since the first fills the caches. It goes by medians, as one
// back-fill can double the heap for a moment. The disk is a sawtooth, whose teeth are as high as the janitor lets them be.
func checkLevel(t *testing.T, all []vitals) {
	const tooth = 96
	for i, name := range []string{"the live heap", "the goroutines", "the disk"} {
		median := func(some []vitals) float64 {
			slices.SortFunc(some, func(a, b vitals) int { return cmp.Compare(a[i], b[i]) })
			return some[len(some)/2][i]
		}
		before, after := median(all[len(all)/3:2*len(all)/3]), median(all[2*len(all)/3:])
		if t.Logf("%s: %.0f, and then %.0f", name, before, after); after > 1.15*before+(vitals{0, 0, tooth / 2})[i] {
			t.Errorf("%s grew", name)
		}
	}
}

// pause reports whether the context has lasted.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
