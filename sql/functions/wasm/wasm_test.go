package wasm

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

func list(items ...[]byte) []byte {
	return slices.Concat([]byte{byte(len(items))}, slices.Concat(items...))
}

func name(text string) []byte { return appendSized(nil, []byte(text)) }

// parts is a module whose functions are 0, millrace_buffer, which returns 0; 1, f; and 2, which takes nothing.
type parts struct {
	f, third []byte
	// sections replaces or adds some, by their identifiers.
	sections map[byte][]byte
}

func (p parts) binary() []byte {
	const i32, i64 = 0x7f, 0x7e
	body := func(code []byte) []byte { return appendSized(nil, slices.Concat([]byte{0}, code, []byte{opEnd})) }
	sections := map[byte][]byte{
		1: list([]byte{0x60, 1, i32, 1, i32}, []byte{0x60, 2, i32, i32, 1, i64}, []byte{0x60, 0, 0}),
		3: {3, 0, 1, 2},
		5: {1, 0, 1},
		exportSection: list(
			append(name("memory"), 2, 0), append(name(bufferExport), 0, 0), append(name("f"), 0, 1)),
		codeSection: list(body([]byte{opConst, 0}), body(p.f), body(p.third)),
	}
	out := slices.Clone(header)
	for id := range byte(12) {
		content, replaced := p.sections[id]
		if !replaced {
			content = sections[id]
		}
		if content != nil {
			out = appendSized(append(out, id), content)
		}
	}
	return out
}

var (
	// identity returns the input: its address is 0, so the result is its length.
	identity = []byte{0x20, 1, 0xad}
	forever  = []byte{opLoop, noResult, 0x0c, 0, opEnd, opUnreachable}
)

func call(ctx context.Context, binary []byte, timeout time.Duration) (output string, _ error) {
	f := Load(binary).Function("f", Limits{Memory: 4 * pageBytes, Timeout: timeout})
	err := f.Call(ctx, []byte("input"), func(result []byte) error {
		output = string(result)
		return nil
	})
	return output, err
}

func TestCall(t *testing.T) {
	// The start function writes a capital I after where the input goes, and f returns one more byte.
	module := parts{
		f:     []byte{0x20, 1, opConst, 1, 0x6a, 0xad},
		third: []byte{opConst, 5, opConst, 0xc9, 0, opConst, 1, opMisc, 11, 0}, sections: map[byte][]byte{startSection: {2}},
	}
	if output, err := call(t.Context(), module.binary(), time.Minute); output != "inputI" || err != nil {
		t.Errorf("got %q, %v", output, err)
	}
}

func TestFailures(t *testing.T) {
	with := func(id byte, content ...byte) []byte {
		return parts{f: identity, sections: map[byte][]byte{id: content}}.binary()
	}
	running := func(code ...byte) []byte { return parts{f: code}.binary() }
	importing := func(module, function string) []byte {
		return with(importSection, list(slices.Concat(name(module), name(function), []byte{0, 2}))...)
	}
	// f(n) calls f(n-1) twice, starting from 64 more than the address. It has no loop, and stays shallow.
	recur := []byte{0x20, 0, opConst, 1, 0x6a, opConst, 0, 0x10, 1}
	branching := slices.Concat([]byte{0x20, 0, opConst, 63, opLess, opIf, noResult}, recur, []byte{opDrop}, recur,
		[]byte{opDrop, opEnd, 0x42, 0})
	for _, c := range []struct {
		want   string
		binary []byte
	}{
		{"does not begin as a WebAssembly module", []byte("#!/bin/sh")},
		{"goes beyond the end", running(identity...)[:30]},
		{"goes beyond the end", with(1, 0xff, 0xff, 0xff, 0xff, 0x0f)},
		{"it exports nothing", header},
		{`it imports "now" from "env"`, importing("env", "now")},
		{"exports no memory", with(exportSection, list(append(name("f"), 0, 1))...)},
		{`exports no function "millrace_buffer"`, with(exportSection, list(append(name("memory"), 2, 0))...)},
		{`"f" has the type () -> ()`, with(exportSection,
			list(append(name("memory"), 2, 0), append(name(bufferExport), 0, 0), append(name("f"), 0, 2))...)},
		{"it is a command", with(exportSection, list(append(name("memory"), 2, 0), append(name("_start"), 0, 2))...)},
		{"tables have more than", with(tableSection, 1, 0x70, 0, 0xff, 0xff, 0xff, 0x3f)},
		{"more than 50000 locals", with(codeSection, 1, 8, 1, 0xff, 0xff, 0xff, 0xff, 0x0f, 0x7f, opEnd)},
		{"table.grow is not allowed", running(opMisc, 15, 0)},
		{"there is no global 0", running(opConst, 0, opGlobalSet, 0, 0x42, 0)},
		{"invalid wasm module", running(opConst, 0)},
		{"needs more than its 256 KiB", with(5, 1, 0, 5)},
		{"needs more than its 256 KiB", running(opConst, 4, opMemoryGrow, 0, opUnreachable)},
		{"trapped: unreachable", running(opUnreachable)},
		{"trapped: stack overflow", running(opConst, 0, opConst, 0, 0x10, 1)},
		{"malformed result", running(0x42, 0x7f)},
		{"ran for more than", running(forever...)},
		{"ran for more than", running(branching...)},
	} {
		timeout := time.Minute
		if strings.HasPrefix(c.want, "ran for") {
			timeout = 20 * time.Millisecond
		}
		if _, err := call(t.Context(), c.binary, timeout); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

// TestCancel also shows that code which runs on does not hold up the collector.
func TestCancel(t *testing.T) {
	for _, module := range []parts{{f: forever}, {f: identity, third: forever, sections: map[byte][]byte{startSection: {2}}}} {
		ctx, cancel := context.WithCancelCause(t.Context())
		cause := errors.New("no longer wanted")
		time.AfterFunc(50*time.Millisecond, func() {
			runtime.GC()
			cancel(cause)
		})
		if _, err := call(ctx, module.binary(), time.Hour); !errors.Is(err, cause) {
			t.Errorf("got %v", err)
		}
	}
}

func FuzzMeter(f *testing.F) {
	f.Add(parts{f: forever}.binary())
	f.Fuzz(func(t *testing.T, binary []byte) {
		if out, err := metered(binary); err == nil && !strings.Contains(string(out), floorExport) {
			t.Error("the module cannot be stopped")
		}
	})
}
