package wasm

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// Compiled code cannot be preempted, so one that ran on would stop the garbage collector, and with it the process.
// wazero's own remedy leaves the code at each turn of each loop, which is slow, and misses recursion. So a module is
// rewritten before it is compiled, to spend fuel at the start of each function and loop:
//
//	if fuel--; fuel < floor {
//		if floor != 0 { trap }
//		fuel = quantum
//		memory.grow(0) // which runs in Go, where the scheduler has its chance
//	}
//
// To stop a call, the host raises floor.

const (
	floorExport = "millrace.floor"
	// startExport takes the place of the start section, which would run before floor could be reached.
	startExport = "millrace.start"

	// These bound what a few bytes can ask for outside the memory. The second is the limit of browsers.
	maxTableEntries = 1 << 20
	maxLocals       = 50_000
)

var (
	header = []byte("\x00asm\x01\x00\x00\x00")
	// quantum is 8,191 as a signed number.
	quantum = []byte{0xff, 0x3f}
)

// The sections that the meter reads or changes.
const (
	customSection = 0
	importSection = 2
	tableSection  = 4
	globalSection = 6
	exportSection = 7
	startSection  = 8
	codeSection   = 10
	countSection  = 12
)

type section struct {
	id      byte
	content []byte
}

// meter rewrites one module.
type meter struct {
	// globals counts the module's own. After them come fuel, floor and a scratch value.
	globals uint64
	// start is the number of the start function, if there is one.
	start []byte
	// tick spends one unit, and charge one for each 64 of the operand on top of the stack.
	tick, charge []byte
}

// metered returns a module that can be stopped.
func metered(module []byte) ([]byte, error) {
	var m meter
	sections, err := m.survey(module)
	if err != nil {
		return nil, err
	}
	m.assemble()
	out := slices.Clone(header)
	for _, s := range sections {
		r := &reader{rest: s.content}
		switch s.id {
		case globalSection:
			zero := []byte{typeI32, 1, opConst, 0, opEnd}
			s.content = extended(r, zero, zero, zero)
		case exportSection:
			s.content = extended(r, m.exports()...)
		case codeSection:
			s.content = m.code(r)
		}
		if r.err != nil {
			return nil, r.err
		}
		out = appendSized(append(out, s.id), s.content)
	}
	return out, nil
}

// survey returns the sections to keep, among which are the globals and the exports.
func (m *meter) survey(module []byte) (sections []section, _ error) {
	rest, ok := bytes.CutPrefix(module, header)
	if !ok {
		return nil, errors.New("it does not begin as a WebAssembly module of version 1 does")
	}
	for all := (&reader{rest: rest}); len(all.rest) > 0; {
		s := section{all.byte(), all.sized()}
		r := &reader{rest: s.content}
		switch s.id {
		case customSection, countSection:
		case startSection:
			m.start = binary.AppendUvarint(nil, r.number())
		case importSection:
			checkImports(r)
		case tableSection:
			checkTables(r)
		case globalSection:
			m.globals = r.count()
		default:
			r.count()
		}
		if err := cmp.Or(all.err, r.err); err != nil {
			return nil, err
		}
		if s.id != customSection && s.id != startSection {
			sections = append(sections, s)
		}
	}
	place := func(id byte) int { return slices.IndexFunc(sections, func(s section) bool { return s.id == id }) }
	if place(exportSection) < 0 {
		return nil, errors.New("it exports nothing")
	}
	if place(globalSection) < 0 {
		sections = slices.Insert(sections, place(exportSection), section{globalSection, []byte{0}})
	}
	return sections, nil
}

func checkImports(r *reader) {
	for range r.count() {
		module, name, kind := r.sized(), r.sized(), r.byte()
		if r.number(); kind != 0 || string(module) != systemModule {
			r.fail(fmt.Errorf("it imports %q from %q, but only the functions of %s are there", name, module, systemModule))
			return
		}
	}
}

func checkTables(r *reader) {
	var entries uint64
	for range r.count() {
		element, hasMaximum, least := r.byte(), r.byte(), r.number()
		r.skipNumbers(uint64(hasMaximum & 1))
		if element != 0x70 && element != 0x6f {
			r.fail(errors.New("a table is not of WebAssembly 2.0"))
		}
		if entries += min(least, maxTableEntries+1); entries > maxTableEntries {
			r.fail(fmt.Errorf("its tables have more than %d entries", maxTableEntries))
		}
	}
}

func (m *meter) assemble() {
	const fuel, floor, scratch = 0, 1, 2
	get := func(global uint64) []byte { return binary.AppendUvarint([]byte{opGlobalGet}, m.globals+global) }
	set := func(global uint64) []byte { return binary.AppendUvarint([]byte{opGlobalSet}, m.globals+global) }
	check := slices.Concat(
		get(fuel), get(floor), []byte{opLess, opIf, noResult},
		get(floor), []byte{opIf, noResult, opUnreachable, opEnd},
		[]byte{opConst}, quantum, set(fuel),
		[]byte{opConst, 0, opMemoryGrow, 0, opDrop, opEnd},
	)
	m.tick = slices.Concat(get(fuel), []byte{opConst, 1, opSubtract}, set(fuel), check)
	m.charge = slices.Concat(
		set(scratch), get(fuel), get(scratch), []byte{opConst, 6, opShiftRight, opSubtract}, set(fuel), check, get(scratch),
	)
}

func (m *meter) exports() [][]byte {
	const function, global = 0, 3
	exports := [][]byte{binary.AppendUvarint(append(appendSized(nil, []byte(floorExport)), global), m.globals+1)}
	if m.start != nil {
		exports = append(exports, slices.Concat(appendSized(nil, []byte(startExport)), []byte{function}, m.start))
	}
	return exports
}

// extended returns a list with more items.
func extended(r *reader, items ...[]byte) []byte {
	count := binary.AppendUvarint(nil, r.count()+uint64(len(items)))
	return slices.Concat(count, r.rest, slices.Concat(items...))
}

func (m *meter) code(r *reader) []byte {
	count := r.count()
	out := binary.AppendUvarint(nil, count)
	var body []byte
	for range count {
		original := &reader{rest: r.sized()}
		if body = m.appendBody(body[:0], original); original.err != nil {
			r.fail(original.err)
			break
		}
		out = appendSized(out, body)
	}
	return append(out, r.rest...)
}

func (m *meter) appendBody(dst []byte, r *reader) []byte {
	since := func(mark []byte) []byte { return mark[:len(mark)-len(r.rest)] }
	mark, locals := r.rest, uint64(0)
	for range r.count() {
		if locals += min(r.number(), maxLocals+1); locals > maxLocals {
			r.fail(fmt.Errorf("a function has more than %d locals", maxLocals))
		}
		r.byte()
	}
	dst = append(append(dst, since(mark)...), m.tick...)
	for len(r.rest) > 0 {
		mark = r.rest
		switch r.instruction(m.globals) {
		case loops:
			dst = append(append(dst, since(mark)...), m.tick...)
		case sweeps:
			dst = append(append(dst, m.charge...), since(mark)...)
		default:
			dst = append(dst, since(mark)...)
		}
	}
	return dst
}
