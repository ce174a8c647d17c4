package main

import (
	"os"
	"runtime/debug"
)

// ballast is never touched, so it takes no memory. It makes the collector let batches pile up for a while
// even when little else is live.
var ballast []byte

// tuneGC fits the garbage collector to --memory, unless the user has tuned it. State holds no pointers,
// so collecting is cheap, while every page that the heap grows by costs a fault: hence the low percentage.
func tuneGC(memory int64) {
	if os.Getenv("GOMEMLIMIT") != "" || os.Getenv("GOGC") != "" {
		return
	}
	// A second one could reuse pages of the heap, and would then be cleared, which touches them.
	if size := min(memory/8, 128<<20); size != int64(len(ballast)) {
		ballast = make([]byte, size)
	}
	debug.SetGCPercent(40)
	debug.SetMemoryLimit(memory + int64(len(ballast)))
}
