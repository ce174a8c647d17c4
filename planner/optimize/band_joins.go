package optimize

import (
	"slices"
	"time"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/timegrid"
	"github.com/millrace-db/millrace/sql/types"
)

// minBand keeps bands from being so narrow that each row has one to itself.
const minBand = 1000

// bandJoins makes a window join of an interval join. Time is cut into bands as wide as the interval. A left row is in
// one band, and a right row is copied into the two in which it can find a match, so each pair meets exactly once. A
// probe then sees only rows that are near in time, and a band's state goes when both watermarks have passed it.
func bandJoins(q logical.Query, zone *time.Location) logical.Node {
	return logical.Transform(q.Root, func(n logical.Node) logical.Node {
		switch n := n.(type) {
		case *logical.Filter:
			if join, ok := n.Input.(*logical.Join); ok && q.Standing && join.Kind == logical.Inner {
				return logical.Where(band(join, n.Conditions, q.IDs), n.Conditions...)
			}
		case *logical.Join:
			if !q.Standing || len(n.Conditions) == 0 {
				break
			}
			banded := band(n, n.Conditions, q.IDs)
			if n.Kind == logical.Full && banded.Banded {
				// Copies of a right row could not agree that it matches nothing.
				q.Root = splitFullJoin(n, q.IDs)
				return bandJoins(q, zone)
			}
			return banded
		}
		return n
	})
}

func band(n *logical.Join, conditions []*expr.Expr, ids *logical.IDs) *logical.Join {
	timings := [2][]logical.Timing{logical.Timings(n.Left), logical.Timings(n.Right)}
	if len(timings[0]) == 0 || len(timings[1]) == 0 || len(n.TimedKeys()) > 0 {
		return n
	}
	join := *n
	join.Limits = limitsOf(n, conditions, timings)
	r, bounded := narrowestReach(join.Limits, timings)
	width := types.Interval{Micros: max(r.high-r.low, minBand)}
	covering := timegrid.Grid{Slide: width, Size: types.Interval{Micros: width.Micros + r.high - r.low}}
	if !bounded || covering.Check() != nil {
		return &join
	}
	hop := func(input logical.Node, time logical.Column, grid timegrid.Grid) *logical.Hop {
		start, end := ids.New(time.Name+" band", time.Type), ids.New(time.Name+" band end", time.Type)
		return &logical.Hop{Input: input, Time: time, Grid: grid, Start: start, End: end}
	}
	shifted := logical.Extend(n.Right, ids)
	latest := shifted.Column(r.right.Name, logical.Shifted(r.right.Ref(), types.Interval{Micros: r.high}))
	left, right := hop(n.Left, r.left, timegrid.Grid{Slide: width, Size: width}), hop(shifted.Node(), latest, covering)
	join.Left, join.Right, join.Banded = left, right, true
	join.LeftKeys = slices.Concat([]*expr.Expr{left.Start.Ref()}, n.LeftKeys)
	join.RightKeys = slices.Concat([]*expr.Expr{right.Start.Ref()}, n.RightKeys)
	join.NullSafe = slices.Concat([]bool{false}, n.NullSafe)
	return &join
}

// limitsOf reads the conditions that compare two columns with watermarks, each perhaps moved by an interval.
func limitsOf(n *logical.Join, conditions []*expr.Expr, timings [2][]logical.Timing) (limits []logical.Limit) {
	columns := [2][]logical.Column{n.Left.Columns(), n.Right.Columns()}
	plain := logical.MapExprs(conditions, func(c *expr.Expr) *expr.Expr {
		if c.Op == expr.Lenient {
			c = c.Args[0]
		}
		return plainComparisons(c)
	})
	for _, c := range conjuncts(plain) {
		l, operator, r := logical.Across(c, logical.SetOf(columns[0]), logical.SetOf(columns[1]))
		if operator == "" || l.Type.Kind == types.DateKind {
			continue
		}
		operands := [2]offsetTime{offsetTimeOf(l, columns[0], timings[0]), offsetTimeOf(r, columns[1], timings[1])}
		for side, later := range [...]byte{'>', '<'} {
			limit, ok := limitBetween(operands[side], operands[1-side], len(operator) == 1 && operator != "=")
			if limit.Side = side; ok && (operator[0] == later || operator == "=") {
				limits = append(limits, limit)
			}
		}
	}
	return limits
}

// offsetTime is a column that has a watermark, plus an interval.
type offsetTime struct {
	column *logical.Column
	shift  types.Interval
}

func offsetTimeOf(e *expr.Expr, columns []logical.Column, timings []logical.Timing) (o offsetTime) {
	if m, ok := logical.MappingOf(e); ok && m.Shift != nil && timegrid.IsModest(*m.Shift) {
		e, o.shift = m.Time(), *m.Shift
	}
	if _, timed := logical.TimingOf(timings, e.Index); timed && e.Op == expr.Column {
		o.column = &columns[logical.IndexOf(columns, e.Index)]
	}
	return o
}

func limitBetween(later, earlier offsetTime, strict bool) (_ logical.Limit, ok bool) {
	if later.column == nil || earlier.column == nil {
		return logical.Limit{}, false
	}
	shift, _ := earlier.shift.Sub(later.shift) // both are modest
	if kind := later.column.Type.Kind; unitsIn(later.shift) > 0 && unitsIn(later.shift)+unitsIn(earlier.shift) > 1 {
		// Months, days and hours are added in that order, so taking them away again need not lead back.
		least, _ := logical.Stretch(earlier.shift, kind)
		_, most := logical.Stretch(later.shift, kind)
		shift = types.Interval{Micros: least - most}
	}
	if strict {
		shift.Micros++
	}
	return logical.Limit{Later: *later.column, Earlier: *earlier.column, Shift: shift}, true
}

func unitsIn(v types.Interval) (units int) {
	for _, count := range []int64{int64(v.Months), int64(v.Days), v.Micros} {
		if count != 0 {
			units++
		}
	}
	return units
}

// reach says that in a pair that matches, left − right is from low to high microseconds.
type reach struct {
	left, right logical.Column
	low, high   int64
}

func narrowestReach(limits []logical.Limit, timings [2][]logical.Timing) (best reach, found bool) {
	for _, lower := range limits {
		for _, upper := range limits {
			if lower.Side != 0 || upper.Side != 1 {
				continue
			}
			leftGain, leftKnown := distance(timings[0], upper.Earlier, lower.Later)
			rightLoss, rightKnown := distance(timings[1], lower.Earlier, upper.Later)
			low, _ := logical.Stretch(lower.Shift, lower.Later.Type.Kind)
			behind, _ := logical.Stretch(upper.Shift, upper.Later.Type.Kind)
			r := reach{lower.Later, lower.Earlier, low, max(leftGain+rightLoss-behind, low)}
			if leftKnown && rightKnown && (!found || r.high-r.low < best.high-best.low) {
				best, found = r, true
			}
		}
	}
	return best, found
}

// distance returns the most that one column can be ahead of another in the same row, as the end of a window is
// of its start.
func distance(timings []logical.Timing, from, to logical.Column) (most int64, known bool) {
	a, _ := logical.TimingOf(timings, from.ID)
	b, _ := logical.TimingOf(timings, to.ID)
	if most = b.Lead - a.Lead; from.ID != to.ID && (a.Uneven || b.Uneven) {
		most += types.MicrosPerDay + max(most, -most)/15
	}
	return most, a.Beat == b.Beat
}
