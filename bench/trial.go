package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"

	"github.com/millrace-db/millrace/tests/program"
)

// trial is to a measurement what a *testing.T is to a test: it owns servers and folders, and a failure ends it alone.
type trial struct {
	*settings
	report *report

	name     string
	ctx      context.Context
	cleanups []func()
}

// attempt measures something in a trial of its own.
func (t *trial) attempt(name string, measure func(*trial)) {
	if t.ctx.Err() != nil {
		return
	}
	ctx, cancel := context.WithCancel(t.ctx)
	inner := &trial{settings: t.settings, report: t.report, name: name, ctx: ctx}
	apart(func() { measure(inner) })
	cancel()
	for _, cleanup := range slices.Backward(inner.cleanups) {
		apart(cleanup)
	}
}

// apart calls a function that may end its goroutine.
func apart(f func()) {
	var done sync.WaitGroup
	done.Go(f)
	done.Wait()
}

func (*trial) Helper()                    {}
func (t *trial) Context() context.Context { return t.ctx }
func (t *trial) Cleanup(f func())         { t.cleanups = append(t.cleanups, f) }

func (t *trial) Errorf(format string, args ...any) {
	t.report.failure(t.name, fmt.Sprintf(format, args...))
}

func (t *trial) Fatalf(format string, args ...any) {
	t.Errorf(format, args...)
	runtime.Goexit()
}

// need leaves the trial out if looking for something gave an error.
func (t *trial) need(found string, err error) string {
	if err != nil {
		t.report.leftOut(t.name, err)
		runtime.Goexit()
	}
	return found
}

// folder returns an empty folder that lasts as long as the trial.
func (t *trial) folder() string {
	path, err := os.MkdirTemp("", "millrace-bench-")
	program.Check(t, err)
	t.Cleanup(func() { program.Check(t, os.RemoveAll(path)) })
	return path
}
