package wasm

import (
	"context"
	"runtime"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// Limits bound the memory of one instance, and the time of one call.
type Limits struct {
	Memory  int64
	Timeout time.Duration
}

// Function is one export of a module, with the instances that wait to run it.
type Function struct {
	module *Module
	name   string
	limits Limits
	idle   chan *instance
}

// Function returns an export. It checks nothing.
func (m *Module) Function(name string, limits Limits) *Function {
	f := &Function{module: m, name: name, limits: limits, idle: make(chan *instance, runtime.GOMAXPROCS(0))}
	// The runtime holds on to its instances, and other functions may hold on to the runtime.
	runtime.AddCleanup(f, func(idle chan *instance) {
		for len(idle) > 0 {
			(<-idle).close()
		}
	}, f.idle)
	return f
}

// Check fails unless the module is valid, has the function, and starts.
func (f *Function) Check(ctx context.Context) error {
	in, err := f.take(ctx)
	if err == nil {
		f.release(in)
	}
	return err
}

// Call runs the function, and gives its output to read, which must not keep it. If either fails, the instance is not
// used again.
func (f *Function) Call(ctx context.Context, input []byte, read func(output []byte) error) error {
	in, err := f.take(ctx)
	for err == nil {
		var output []byte
		wasUsed := in.used
		if output, err = f.run(ctx, in, input); err == nil {
			err = read(output)
		}
		if err == nil {
			f.release(in)
			break
		}
		if in.close(); !wasUsed || !pgerr.Is(err, pgerr.OutOfMemory) {
			break
		}
		// What earlier calls left behind is not this one's fault.
		in, err = f.start(ctx)
	}
	return err
}

func (f *Function) take(ctx context.Context) (*instance, error) {
	select {
	case in := <-f.idle:
		return in, nil
	default:
		return f.start(ctx)
	}
}

func (f *Function) release(in *instance) {
	select {
	case f.idle <- in:
	default:
		in.close()
	}
}

// The text of an error depends on nothing but the input, so that in a view its retraction cancels it.

// OutOfMemory returns the error of a call that needs more than its limit.
func (f *Function) OutOfMemory() error {
	return pgerr.New(pgerr.OutOfMemory, "wasm function %q needs more than its %s of memory", f.name,
		humanize.IBytes(uint64(f.limits.Memory))).Hintf("Create it WITH (memory_limit = '...').")
}

func (f *Function) timedOut(limit time.Duration) error {
	return pgerr.New(pgerr.ProgramLimitExceeded, "wasm function %q ran for more than %v", f.name, limit).
		Hintf("Create it WITH (timeout = '...').")
}

// Malformed returns the error of a call that breaks the calling convention.
func (f *Function) Malformed(format string, args ...any) error {
	return pgerr.New(pgerr.ExternalRoutineInvocation, "wasm function %q returned a malformed result", f.name).
		Detailf(format, args...)
}
