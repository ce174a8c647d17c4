package wasm

import (
	"context"
	"errors"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/millrace-db/millrace/sql/pgerr"
)

const (
	pageBytes = 1 << 16
	// leastStartTime lets a language's runtime start under a limit that is meant for calls.
	leastStartTime = 10 * time.Second
	// timeSlices is how many parts a time limit is counted in. A stall of the whole process costs a call only one.
	timeSlices = 10
)

// instance is a module's state. One call uses it at a time.
type instance struct {
	module        api.Module
	buffer, entry api.Function
	floor         api.MutableGlobal
	memory        memory
	stderr        complaints
	used          bool
}

func (f *Function) start(ctx context.Context) (_ *instance, err error) {
	m := f.module
	if err := m.ready(); err != nil {
		return nil, err
	}
	if err := m.checkExport(f.name, "(i32, i32) -> (i64)"); err != nil {
		return nil, err
	}
	if int64(m.compiled.ExportedMemories()[memoryExport].Min())*pageBytes > f.limits.Memory {
		return nil, f.OutOfMemory()
	}
	in := &instance{memory: memory{limit: uint64(f.limits.Memory)}}
	allocating := experimental.WithMemoryAllocator(context.Background(), &in.memory)
	config := wazero.NewModuleConfig().WithName("").WithStartFunctions().WithStderr(&in.stderr)
	if in.module, err = m.runtime.InstantiateModule(allocating, m.compiled, config); err != nil {
		return nil, invalidModule("%s", firstLine(err.Error()))
	}
	in.buffer, in.entry = in.module.ExportedFunction(bufferExport), in.module.ExportedFunction(f.name)
	in.floor = in.module.ExportedGlobal(floorExport).(api.MutableGlobal)
	err = f.watch(ctx, in, max(f.limits.Timeout, leastStartTime), func() (err error) {
		for _, name := range []string{startExport, initializeExport} {
			if initialize := in.module.ExportedFunction(name); initialize != nil && err == nil {
				_, err = initialize.Call(ctx)
			}
		}
		return err
	})
	if err != nil {
		in.close()
		return nil, err
	}
	return in, nil
}

func (in *instance) close() { _ = in.module.Close(context.Background()) } // it has no files that could fail to close

// run returns a part of the instance's memory.
func (f *Function) run(ctx context.Context, in *instance, input []byte) (output []byte, _ error) {
	if int64(len(input)) > f.limits.Memory {
		return nil, f.OutOfMemory()
	}
	in.used = true
	err := f.watch(ctx, in, f.limits.Timeout, func() error {
		stack := []uint64{uint64(len(input)), uint64(len(input))}
		if err := in.buffer.CallWithStack(ctx, stack); err != nil {
			return err
		}
		if !in.module.Memory().Write(uint32(stack[0]), input) {
			return f.Malformed("The buffer from %s is outside its memory.", bufferExport)
		}
		stack[1] = uint64(len(input))
		if err := in.entry.CallWithStack(ctx, stack); err != nil {
			return err
		}
		var inside bool
		if output, inside = in.module.Memory().Read(uint32(stack[0]>>32), uint32(stack[0])); !inside {
			return f.Malformed("The result is outside its memory.")
		}
		return nil
	})
	return output, err
}

// watch does some work in an instance, stops it when the time is up or the context ends, and explains its failure.
func (f *Function) watch(ctx context.Context, in *instance, limit time.Duration, work func() error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	in.memory.refused, in.stderr = false, in.stderr[:0]
	w := &watchdog{floor: in.floor, slice: limit / timeSlices}
	w.start()
	release := context.AfterFunc(ctx, w.stop)
	err := work()
	release()
	stopped := w.dismiss()
	switch _, explained := errors.AsType[*pgerr.Error](err); {
	case stopped && ctx.Err() != nil:
		return context.Cause(ctx)
	case stopped:
		return f.timedOut(limit)
	case err == nil, explained:
		return err
	case in.memory.refused:
		return f.OutOfMemory()
	}
	reason := strings.TrimPrefix(firstLine(err.Error()), "wasm error: ")
	return pgerr.New(pgerr.ExternalRoutineException, "wasm function %q trapped: %s", f.name, in.stderr.panicOr(reason))
}

// watchdog stops one piece of work.
type watchdog struct {
	floor api.MutableGlobal
	slice time.Duration

	mu                 sync.Mutex
	timer              *time.Timer
	spent              int
	stopped, dismissed bool
}

func (w *watchdog) start() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer = time.AfterFunc(w.slice, func() {
		if w.spend() {
			w.stop()
		}
	})
}

func (w *watchdog) spend() (all bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.spent++; w.spent < timeSlices && !w.dismissed {
		w.timer.Reset(w.slice)
	}
	return w.spent >= timeSlices
}

func (w *watchdog) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.dismissed {
		w.stopped = true
		w.floor.Set(math.MaxInt32)
	}
}

func (w *watchdog) dismiss() (stopped bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.dismissed = true
	w.timer.Stop()
	return w.stopped
}

// memory is an instance's linear memory. wazero's own limit is for a whole runtime, and does not tell when it is met.
type memory struct {
	data    []byte
	limit   uint64
	refused bool
}

func (m *memory) Allocate(_, _ uint64) experimental.LinearMemory { return m }

func (m *memory) Reallocate(size uint64) []byte {
	if size > m.limit {
		m.refused = true
		return nil
	}
	if size > uint64(cap(m.data)) {
		m.data = append(make([]byte, 0, min(2*size, m.limit)), m.data...)
	}
	m.data = m.data[:size]
	return m.data
}

func (m *memory) Free() { m.data = nil }

// complaints keeps the start of what a call writes to standard error.
type complaints []byte

func (c *complaints) Write(text []byte) (int, error) {
	const maxBytes = 4096
	*c = append(*c, text[:min(len(text), maxBytes-len(*c))]...)
	return len(text), nil
}

// panicOr returns the line in which the module reported a panic, which says more than the trap that follows does.
func (c complaints) panicOr(otherwise string) string {
	for line := range strings.Lines(string(c)) {
		if strings.HasPrefix(line, "panic") {
			return firstLine(line)
		}
	}
	return otherwise
}
