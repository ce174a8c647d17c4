// Package fault keeps a panic from ending the process, and lets a test make things go wrong at a chosen step.
//
// Code marks each step at which a failure would matter with At or Reach, which cost one atomic load unless a test has
// called Inject. The program itself has no way to do that.
package fault

import (
	"log/slog"
	"runtime/debug"
	"sync/atomic"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// Contain, when deferred, turns a panic into an internal error, and logs it with its stack. It says that something,
// such as "an operator", panicked.
func Contain(something string, err *error) {
	if cause := recover(); cause != nil {
		slog.Error(something+" panicked", "cause", cause, "stack", string(debug.Stack()))
		*err = pgerr.New(pgerr.InternalError, "%s panicked: %v", something, cause).
			Hintf("This is a bug in Millrace. The server's log has the details.")
	}
}

// Call runs a function under Contain.
func Call(something string, f func() error) (err error) {
	defer Contain(something, &err)
	return f()
}

// Hook decides what happens at a step: nothing, an error, a panic or the end of the process. The subject is the name of
// the relation that the step is for, if there is one. It is called from any goroutine.
type Hook func(step Step, subject string) error

var hook atomic.Pointer[Hook]

// Inject has a hook called at every step in the process, until the function that it returns is.
func Inject(h Hook) (remove func()) {
	hook.Store(&h)
	return func() { hook.Store(nil) }
}

// At marks a step that can fail.
func At(step Step, subject string) error {
	if h := hook.Load(); h != nil {
		return (*h)(step, subject)
	}
	return nil
}

// Reach marks a step that has no error to return, so that one from the hook is a panic.
func Reach(step Step, subject string) {
	if err := At(step, subject); err != nil {
		panic(err)
	}
}

// Takes reports whether the hook, by returning an error, asks for a detour.
func Takes(detour Step) bool { return At(detour, "") != nil }
