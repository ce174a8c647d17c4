// Package datetime declares the operators, functions and casts of date, time, timestamp, timestamptz and interval.
//
// A function of timestamptz works on what a clock in the call's zone shows. Each call site has its own
// types.WallClock, and remembers the units, zones and patterns it has seen, so a row pays for none of them.
package datetime

import (
	"slices"
	"strings"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// Funcs lists the operators and functions.
var Funcs = slices.Concat(
	comparisonFuncs, arithmeticFuncs, truncFuncs, extractFuncs, justifyFuncs, makeFuncs, zoneFuncs, clockFuncs,
	formatFuncs, scanFuncs, timeFuncs, timetzFuncs, overlapsFuncs, windowFuncs,
)

// zoned builds an overload around the clock of its call site.
func zoned(build func(*types.WallClock) kernel.Overload) kernel.Overload {
	return kernel.PerCall(func(call kernel.Call) kernel.Overload { return build(types.NewWallClock(call.Zone)) })
}

// maxRemembered bounds a memo whose argument is a column with many values.
const maxRemembered = 1024

// memo remembers what the values of a text argument mean. The argument is nearly always a constant, so the last
// value is tried before the map.
type memo[T any] struct {
	resolve func(string) (T, error)
	last    *meaning[T]
	known   map[string]*meaning[T]
}

type meaning[T any] struct {
	text  string
	value T
	err   error
}

func remember[T any](resolve func(string) (T, error)) *memo[T] {
	return &memo[T]{resolve: resolve, known: map[string]*meaning[T]{}}
}

func (m *memo[T]) get(text string) (T, error) {
	if m.last == nil || m.last.text != text {
		m.find(text)
	}
	return m.last.value, m.last.err
}

func (m *memo[T]) find(text string) {
	if m.last = m.known[text]; m.last != nil {
		return
	}
	if len(m.known) == maxRemembered {
		clear(m.known)
	}
	m.last = &meaning[T]{text: strings.Clone(text)} // the argument shares its batch's memory
	m.last.value, m.last.err = m.resolve(m.last.text)
	m.known[m.last.text] = m.last
}

func clockNamed(name string) (*types.WallClock, error) {
	zone, err := types.ZoneNamed(name)
	if err != nil {
		return nil, err
	}
	return types.NewWallClock(zone), nil
}
