package wasm

import (
	"errors"
	"fmt"
)

// The opcodes that the meter writes or looks for.
const (
	opUnreachable = 0x00
	opLoop        = 0x03
	opIf          = 0x04
	opEnd         = 0x0b
	opDrop        = 0x1a
	opGlobalGet   = 0x23
	opGlobalSet   = 0x24
	opMemoryGrow  = 0x40
	opConst       = 0x41
	opLess        = 0x48
	opSubtract    = 0x6b
	opShiftRight  = 0x76
	opMisc        = 0xfc
	opVector      = 0xfd

	noResult = 0x40
	typeI32  = 0x7f
)

// effect is what an instruction means to the meter.
type effect uint8

const (
	plain effect = iota
	// loops starts a loop.
	loops
	// sweeps takes time in proportion to the operand on top of the stack.
	sweeps
)

// instruction passes one instruction of WebAssembly 2.0, in a module that has so many globals.
func (r *reader) instruction(globals uint64) effect {
	switch op := r.byte(); {
	case op == opLoop:
		r.skipNumbers(1)
		return loops
	case op == opGlobalGet, op == opGlobalSet:
		// The next ones are the meter's.
		if index := r.number(); index >= globals {
			r.fail(fmt.Errorf("there is no global %d", index))
		}
	case op == 0x02, op == opIf, op == 0x0c, op == 0x0d, op == 0x10, op >= 0x20 && op <= 0x26, op >= 0x3f && op <= 0x42,
		op == 0xd0, op == 0xd2:
		r.skipNumbers(1)
	case op == 0x11, op >= 0x28 && op <= 0x3e: // call_indirect, loads and stores
		r.skipNumbers(2)
	case op == 0x0e: // br_table
		r.skipNumbers(r.count() + 1)
	case op == 0x1c: // select with types
		r.sized()
	case op == 0x43:
		r.bytes(4)
	case op == 0x44:
		r.bytes(8)
	case op == opMisc:
		return r.miscInstruction()
	case op == opVector:
		r.vectorInstruction()
	case op <= 0x01, op == 0x05, op == opEnd, op == 0x0f, op == opDrop, op == 0x1b, op >= 0x45 && op <= 0xc4, op == 0xd1:
	default:
		r.fail(fmt.Errorf("opcode %#x is not in WebAssembly 2.0", op))
	}
	return plain
}

func (r *reader) miscInstruction() effect {
	switch op := r.number(); op {
	case 0, 1, 2, 3, 4, 5, 6, 7: // conversions
	case 9, 13, 16: // data.drop, elem.drop, table.size
		r.skipNumbers(1)
	case 11, 17: // fills
		r.skipNumbers(1)
		return sweeps
	case 8, 10, 12, 14: // inits and copies
		r.skipNumbers(2)
		return sweeps
	case 15:
		r.fail(errors.New("table.grow is not allowed, since the memory limit does not cover tables"))
	default:
		r.fail(fmt.Errorf("opcode %#x %d is not in WebAssembly 2.0", opMisc, op))
	}
	return plain
}

func (r *reader) vectorInstruction() {
	switch op := r.number(); {
	case op <= 11, op == 92, op == 93: // loads and stores
		r.skipNumbers(2)
	case op == 12, op == 13: // a constant, or a shuffle
		r.bytes(16)
	case op >= 21 && op <= 34: // a lane
		r.bytes(1)
	case op >= 84 && op <= 91: // loads and stores of a lane
		r.skipNumbers(2)
		r.bytes(1)
	}
}
