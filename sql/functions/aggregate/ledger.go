package aggregate

import (
	"encoding/binary"
	"math"
)

// ledger sums values that are an int64 times a unit: a power of ten for numerics, of two for floats. It
// keeps a separate integer total for each unit, so adding a row never rounds, rescales or carries, and
// retracting it leaves nothing behind. Real columns use one to three units, so a group's accounts are a
// chain whose first link is in the column.
type ledger struct {
	column[account]
	// chained holds the other links. A link's number is its index plus one, which leaves 0 for none.
	chained []account
	// spare lists the links of groups that Resize dropped.
	spare []int32
}

// account totals a group's values of one unit.
type account struct {
	integerTotal
	unit int32
	next int32
}

// Values that a sum cannot hold are only counted, under units of their own.
const (
	unitNaN = -1 - iota
	unitPlusInfinity
	unitMinusInfinity
	unitMinusZero
)

// unitOfNonFinite returns the unit of NaN or an infinity.
func unitOfNonFinite(value float64) int32 {
	switch {
	case value > 0:
		return unitPlusInfinity
	case value < 0:
		return unitMinusInfinity
	}
	return unitNaN
}

func (a *account) isVacant() bool { return a.integerTotal == integerTotal{} }

func (l *ledger) after(a *account) *account {
	if a.next == 0 {
		return nil
	}
	return &l.chained[a.next-1]
}

// account returns a group's account for the unit, good until the next call.
func (l *ledger) account(group, unit int32) *account {
	for a := &l.states[group]; ; a = &l.chained[a.next-1] {
		if a.unit == unit {
			return a
		}
		if a.next == 0 {
			return l.open(group, unit)
		}
	}
}

// open takes over a vacant account of the group, or else adds one.
func (l *ledger) open(group, unit int32) *account {
	first := &l.states[group]
	for a := first; a != nil; a = l.after(a) {
		if a.isVacant() {
			a.unit = unit
			return a
		}
	}
	opened := account{unit: unit, next: first.next}
	if last := len(l.spare) - 1; last >= 0 {
		first.next, l.spare = l.spare[last], l.spare[:last]
		*l.after(first) = opened
	} else {
		l.chained = append(l.chained, opened)
		first.next = int32(len(l.chained))
	}
	return l.after(first)
}

func (l *ledger) Resize(groups int) {
	if groups == 0 {
		l.chained, l.spare = l.chained[:0], l.spare[:0]
	} else {
		for group := groups; group < len(l.states); group++ {
			for a := &l.states[group]; a.next != 0; a = l.after(a) {
				l.spare = append(l.spare, a.next)
			}
		}
	}
	l.column.Resize(groups)
}

func (l *ledger) Bytes() int { return l.column.Bytes() + sliceBytes(l.chained) + sliceBytes(l.spare) }

// AppendState writes 1, the unit and the total for each account in use, and then 0.
func (l *ledger) AppendState(dst []byte, group int32) []byte {
	for a := &l.states[group]; a != nil; a = l.after(a) {
		if !a.isVacant() {
			dst = a.appendState(binary.AppendVarint(append(dst, 1), int64(a.unit)))
		}
	}
	return append(dst, 0)
}

func (l *ledger) Merge(group int32, src []byte) []byte {
	for src[0] != 0 {
		unit, rest := readVarint(src[1:])
		src = l.account(group, int32(unit)).merge(rest)
	}
	return src[1:]
}

// census counts a group's values.
type census struct {
	rows, minusZeros int64
	// nonFinite is the sum of the NaNs and infinities, which is 0 if there are none.
	nonFinite float64
}

// audit counts a group's values and lists in *finite, which it reuses, the accounts that hold a sum.
func (l *ledger) audit(group int32, finite *[]account) (c census) {
	*finite = (*finite)[:0]
	for a := &l.states[group]; a != nil; a = l.after(a) {
		if a.rows == 0 {
			continue
		}
		switch c.rows += a.rows; a.unit {
		case unitNaN:
			c.nonFinite = math.NaN()
		case unitPlusInfinity:
			c.nonFinite += math.Inf(1)
		case unitMinusInfinity:
			c.nonFinite += math.Inf(-1)
		case unitMinusZero:
			c.minusZeros = a.rows
		default:
			*finite = append(*finite, *a)
		}
	}
	if math.IsNaN(c.nonFinite) {
		// NaNs differ in their bits, and the chain's order must not show in the result.
		c.nonFinite = math.NaN()
	}
	return c
}
