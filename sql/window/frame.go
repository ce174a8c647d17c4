package window

import (
	"math"
	"slices"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// bound finds a gap between rows, such as the one at which a row's frame ends. Gap n is just before row n, and one
// that is beyond the stretch is taken to be at its edge. A bound that must search starts at the gap least.
type bound func(s *stretch, row, least int) int

// far is more rows than any stretch has.
const far = math.MaxInt32

// everything is the reach of a function that reads its whole partition.
var everything = []bound{rowsAway(-far), rowsAway(far)}

// rowsAway is the gap before the row that is some rows on.
func rowsAway(rows int64) bound {
	return func(s *stretch, row, _ int) int { return int(min(max(int64(row)+rows, 0), int64(s.len()))) }
}

// groupsAway is the gap before the group that is some groups on.
func groupsAway(groups int64) bound {
	return func(s *stretch, row, _ int) int {
		return int(s.starts[min(max(int64(s.group[row])+groups, 0), int64(len(s.starts)-1))])
	}
}

func peerBounds() []bound { return []bound{groupsAway(0), groupsAway(1)} }

// framer finds the rows of frames.
type framer struct {
	start, end edge
	exclude    Exclusion
	frames     []frame
}

// edge is one end of a frame.
type edge struct {
	locate bound
	// reach is locate itself, unless a later row can have an earlier bound.
	reach []bound
	// micros is how far from a row the reach can be, if it is measured between timestamps.
	micros float64
}

func steady(b bound) edge { return edge{locate: b, reach: []bound{b}} }

// frame is what an exclusion leaves: the rows before it, the current row, and the rows after it. From one row to the
// next, neither end of any of them moves back.
type frame [3]span

// nth returns the row that has n others of the frame before it. There must be one.
func (f frame) nth(n int) int {
	part := 0
	for ; n >= f[part].len(); part++ {
		n -= f[part].len()
	}
	return int(f[part].start) + n
}

func (f frame) len() int { return f[0].len() + f[1].len() + f[2].len() }

func newFramer(at site) (f framer, err error) {
	f.exclude = at.Frame.Exclude
	if f.start, err = newEdge(at, at.Frame.Start, false); err == nil {
		f.end, err = newEdge(at, at.Frame.End, true)
	}
	return f, err
}

func newEdge(at site, b Bound, isEnd bool) (edge, error) {
	which, past := "starting", int64(0)
	if isEnd {
		which, past = "ending", 1
	}
	var distance int64
	switch {
	case b.IsUnbounded():
		distance = far
	case b.Offset != nil:
		offset, err := expr.Scalar(at.env, b.Offset)
		if err != nil {
			return edge{}, err
		}
		if offset.IsNull(0) {
			return edge{}, pgerr.New(pgerr.NullValueNotAllowed, "frame %s offset must not be null", which)
		}
		if at.Frame.Unit == Range {
			return newRangeEdge(at, offset, b.Side, isEnd)
		}
		if distance = min(batch.Fixed[int64](offset)[0], far); distance < 0 {
			return edge{}, pgerr.New(pgerr.InvalidWindowOffset, "frame %s offset must not be negative", which)
		}
	}
	if b.Side == Preceding {
		distance = -distance
	}
	if at.Frame.Unit == Rows {
		return steady(rowsAway(distance + past)), nil
	}
	return steady(groupsAway(distance + past)), nil
}

// reachOfEnd is the reach of a function that need not look for the frame's start.
func (f *framer) reachOfEnd() []bound {
	if f.exclude == ExcludeGroup || f.exclude == ExcludeTies {
		return append(peerBounds(), f.end.reach...)
	}
	return f.end.reach
}

func (f *framer) reach() []bound { return slices.Concat(f.reachOfEnd(), f.start.reach) }

func (f *framer) micros() float64 { return max(f.start.micros, f.end.micros) }

// framesOf returns the frames of the rows [from, to), good until the next call. As in PostgreSQL, a bound that would
// move back, as one a month away can, stays where an earlier row put it.
func (f *framer) framesOf(s *stretch, from, to int) []frame {
	f.frames = f.frames[:0]
	var start, end int
	for row := range to {
		start, end = f.start.locate(s, row, start), f.end.locate(s, row, end)
		if row >= from {
			f.frames = append(f.frames, f.cut(s, row, span{int32(start), int32(end)}))
		}
	}
	return f.frames
}

func (f *framer) cut(s *stretch, row int, whole span) (parts frame) {
	if f.exclude == "" {
		return frame{whole}
	}
	hole := span{int32(row), int32(row) + 1}
	if f.exclude == ExcludeTies {
		parts[1] = span{max(whole.start, hole.start), min(whole.end, hole.end)}
	}
	if f.exclude != ExcludeCurrent {
		hole = s.peers(row)
	}
	parts[0], parts[2] = span{whole.start, min(whole.end, hole.start)}, span{max(whole.start, hole.end), whole.end}
	return parts
}
