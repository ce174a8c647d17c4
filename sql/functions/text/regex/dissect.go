package regex

import (
	"cmp"
	"slices"

	"github.com/millrace-db/millrace/sql/types"
)

// dissect finds the groups within a node that is known to match a span.
func (re *Regexp) dissect(n *node, span Span) {
	switch {
	case !n.captures:
	case n.op == opChoice:
		branch := slices.IndexFunc(n.parts, func(branch *node) bool { return re.covers(branch, span) })
		re.dissect(n.parts[branch], span)
	case n.op == opRepeat:
		re.dissectRepeat(n, span)
	case len(n.parts) == 2:
		middle := re.divide(n.parts[0], n.parts[1], span)
		re.dissect(n.parts[0], Span{span.Start, middle})
		re.dissect(n.parts[1], Span{middle, span.End})
	default:
		if n.op == opGroup {
			re.spans[n.group] = span
		}
		re.dissect(n.parts[0], span)
	}
}

func (re *Regexp) covers(n *node, span Span) bool {
	ends := re.endsWithin(n, span)
	return len(ends) > 0 && ends[len(ends)-1] == span.End
}

func (re *Regexp) endsWithin(n *node, span Span) []int {
	re.ends = re.forward(n).ends(re.ends[:0], re.text, span.Start, span.End, false)
	return re.ends
}

func (re *Regexp) findBeginnings(n *node, span Span) {
	re.beginnings = re.backward(n).beginnings(re.beginnings[:0], re.text, span.End, span.Start)
}

// divide returns where the head ends and the rest begins.
func (re *Regexp) divide(head, rest *node, span Span) int {
	if head.width != varying {
		return span.Start + types.CharOffset(re.text[span.Start:], head.width)
	}
	ends := re.endsWithin(head, span)
	if len(ends) == 1 {
		return ends[0]
	}
	re.findBeginnings(rest, span)
	return re.meeting(ends, head.prefers)
}

// meeting returns the preferred one of those ends that are also among the beginnings.
func (re *Regexp) meeting(ends []int, prefers greed) int {
	if prefers != shortest {
		slices.Reverse(ends)
	}
	return ends[slices.IndexFunc(ends, func(end int) bool {
		_, found := slices.BinarySearchFunc(re.beginnings, end, func(a, b int) int { return cmp.Compare(b, a) })
		return found
	})]
}

// dissectRepeat finds the last round of a repetition that need have none. A round is empty only if it is alone.
func (re *Regexp) dissectRepeat(n *node, span Span) {
	atom := n.parts[0]
	if span.Start == span.End {
		if atom.prefers != shortest && re.covers(atom, span) {
			re.dissect(atom, span)
		}
		return
	}
	for scanned := (*node)(nil); n.most != 1; {
		if n = n.afterRound(); n != scanned {
			re.findBeginnings(n, span)
			scanned = n
		}
		ends := re.endsWithin(atom, span)
		if ends[0] == span.Start {
			ends = ends[1:]
		}
		end := re.meeting(ends, atom.prefers)
		if end == span.End {
			break
		}
		span.Start = end
	}
	re.dissect(atom, span)
}

func (n *node) afterRound() *node {
	if n.most == unbounded {
		return n
	}
	if n.remainder == nil {
		n.remainder = repeat(n.parts[0], 0, n.most-1)
	}
	return n.remainder
}
