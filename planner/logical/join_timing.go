package logical

import (
	"cmp"
	"fmt"
	"slices"
)

// TimedKey is a pair of join keys that both have a watermark. Once both have passed a time, nothing more can happen
// to the rows that have it.
type TimedKey struct {
	// Place is that of the pair among the keys.
	Place int
	Timing
	sides [2]Timing
}

// TimedKeys returns those of a join, the first being the one by which its state expires.
func (n *Join) TimedKeys() []TimedKey {
	return n.timedKeys([2][]Timing{Timings(n.Left), Timings(n.Right)})
}

func (n *Join) timedKeys(in [2][]Timing) (keys []TimedKey) {
	lefts, rights := PlainColumns(n.LeftKeys), PlainColumns(n.RightKeys)
	for place := range lefts {
		l, leftTimed := TimingOf(in[0], lefts[place])
		if r, rightTimed := TimingOf(in[1], rights[place]); leftTimed && rightTimed {
			keys = append(keys, TimedKey{place, either(l, r), [2]Timing{l, r}})
		}
	}
	slices.SortStableFunc(keys, func(a, b TimedKey) int { return cmp.Compare(a.Grain, b.Grain) })
	return keys
}

// joinTimings rests on this: a pair or a padded row changes only when a row comes or goes on one side or the other.
func joinTimings(n *Join) (out []Timing) {
	in := [2][]Timing{Timings(n.Left), Timings(n.Right)}
	// The columns of a side that can be padded have none.
	shown := 1
	if n.Kind == Inner {
		shown = 2
	}
	for _, key := range n.timedKeys(in) {
		if n.Kind == Full {
			l, r := key.Timing, key.Timing
			l.Twin, r.Column, r.Twin = key.sides[1].Column, key.sides[1].Column, l.Column
			out = append(out, l, r)
		} else if key.Place > 0 || !n.Banded {
			for side := range shown {
				out = merged(out, following(in[side], key.sides[side], key.Timing))
			}
		}
	}
	// The left side's times come first, so that the order of the conditions does not decide when a pair closes.
	bySide := func(a, b Limit) int { return a.Side - b.Side }
	for _, limit := range slices.SortedStableFunc(slices.Values(n.Limits), bySide) {
		later, laterTimed := TimingOf(in[limit.Side], limit.Later.ID)
		earlier, earlierTimed := TimingOf(in[1-limit.Side], limit.Earlier.ID)
		if laterTimed && earlierTimed && limit.Side < shown && n.Kind != Full {
			earlier.Frontier, earlier.Grain = shiftedFloor(earlier.Frontier, limit.Shift), later.Grain
			earlier.Beat = fmt.Sprint("limit", later.Column)
			out = merged(out, following(in[limit.Side], later, either(later, earlier)))
		}
	}
	if n.Banded {
		// Rows are to close by the query's own times. A band would make them wait for its end, and hide those times.
		out = slices.DeleteFunc(out, func(t Timing) bool { return n.isBand(t.Column) })
	}
	return out
}

// isBand reports whether a column is an edge of the bands of a banded join.
func (n *Join) isBand(column int) bool {
	return slices.ContainsFunc(n.Inputs(), func(side Node) bool {
		hop, ok := side.(*Hop)
		return ok && IndexOf(hop.Labels(), column) >= 0
	})
}

func timeJoinTimings(n *TimeJoin) []Timing {
	left := Timings(n.Left)
	if n.Nearest == "" {
		return left
	}
	if key, ok := n.Settled(); ok {
		return following(left, key.sides[0], key.Timing)
	}
	return nil
}

// Settled returns the timing of the left rows of an ASOF join: those that are below its frontier have their last match.
func (n *TimeJoin) Settled() (TimedKey, bool) {
	for _, key := range n.TimedKeys() {
		if key.Place == len(n.LeftKeys)-1 && n.LooksBack() {
			return key, true
		}
	}
	return TimedKey{}, false
}
