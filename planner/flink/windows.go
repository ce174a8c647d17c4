package flink

import (
	"fmt"
	"slices"

	"github.com/millrace-db/millrace/connectors/flink/script"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/timegrid"
	"github.com/millrace-db/millrace/sql/types"
)

// Windows are ordinary columns, except under EMIT ON WINDOW CLOSE. There an aggregate also groups by Flink's own
// windows, which wait for its watermark and then drop their state. Those are cut from Flink's own time, which must be
// carried beside the columns all the way from the input.

const windowStart, windowEnd = "window_start", "window_end"

// timeline is what is known of the times in some rows.
type timeline struct {
	// carried names Flink's own: either its time, or the edges of the overlapping windows that it has cut.
	carried []string
	times   []lineage
	// settled lists the columns in which all rows with one value come at one move of the watermark. No checkpoint falls
	// within that, so whatever is grouped by one is final by the time it is seen.
	settled []int
}

// lineage says that a column is the time of some inputs or, if it has a grid, an edge of the window that this is in.
type lineage struct {
	column  int
	origins []origin
	grid    *timegrid.Grid
	edge    string
	// hop identifies the node that cut the windows, if they overlap.
	hop int
}

// origin is a column of an input.
type origin struct {
	*input
	column int
}

func (tl timeline) lineageOf(column int) (lineage, bool) {
	if i := slices.IndexFunc(tl.times, func(l lineage) bool { return l.column == column }); i >= 0 {
		return tl.times[i], true
	}
	return lineage{}, false
}

func (l lineage) isOf(window lineage) bool {
	return l.grid != nil && *l.grid == *window.grid && l.hop == window.hop && slices.Equal(l.origins, window.origins)
}

// edgeOf returns the value of a column that is an edge of Flink's own window.
func (t *translator) edgeOf(l lineage) string {
	return total("mr_edge", l.edge, fmt.Sprint(t.shift.millis)).value
}

func (t *translator) projectTimes(in timeline, output []logical.Column, exprs []*expr.Expr) timeline {
	out := timeline{carried: in.carried}
	for i, e := range exprs {
		time, grid, edge := e, (*timegrid.Grid)(nil), ""
		if b, ok := binningOf(e); ok {
			time, grid, edge = b.time, &b.grid, b.edge
		}
		for time.Op == expr.Relabel {
			time = time.Args[0]
		}
		if time.Op != expr.Column {
			continue
		}
		if grid == nil && slices.Contains(in.settled, time.Index) {
			out.settled = append(out.settled, output[i].ID)
		}
		if l, ok := in.lineageOf(time.Index); ok && (grid == nil || l.grid == nil) {
			if l.column = output[i].ID; grid != nil {
				l.grid, l.edge = grid, edge
			}
			out.times = append(out.times, l)
		}
	}
	return out
}

// commonTimes returns what holds for a union.
func commonTimes(branches []timeline) (out timeline) {
	for _, l := range branches[0].times {
		isCommon := l.grid == nil
		for _, branch := range branches[1:] {
			other, ok := branch.lineageOf(l.column)
			isCommon, l.origins = isCommon && ok && other.grid == nil, slices.Concat(l.origins, other.origins)
		}
		if isCommon {
			out.times = append(out.times, l)
		}
	}
	if !slices.ContainsFunc(branches, func(b timeline) bool { return !slices.Contains(b.carried, script.RowTime) }) {
		out.carried = []string{script.RowTime}
	}
	return out
}

func (t *translator) hop(n *logical.Hop) rows {
	in, size := t.node(n.Input), timegrid.Micros(n.Grid.Size)
	t.checkGrid(n.Grid, n.Time.Type.Kind)
	start, isTimed := in.lineageOf(n.Time.ID)
	isTimed = isTimed && start.grid == nil
	start.column, start.grid, start.edge = n.Start.ID, &n.Grid, windowStart
	end := start
	end.column, end.edge = n.End.ID, windowEnd
	time, from, times := in.names[n.Time.ID], in.from, in.timeline
	var edges [2]string
	switch {
	case n.Grid.Tumbles():
		edges = [2]string{binning{grid: n.Grid, edge: windowStart}.of(time), binning{grid: n.Grid, edge: windowEnd}.of(time)}
	case t.closingHops[n.Start.ID]:
		from = t.windowed("HOP", in.from, "", n.Grid.Slide, n.Grid.Size)
		edges, times = [2]string{t.edgeOf(start), t.edgeOf(end)}, timeline{carried: []string{windowStart, windowEnd}}
	default:
		from += fmt.Sprintf(", LATERAL TABLE(mr_windows(%s, %s, %s, %s)) AS w(hop_start, hop_end)", time,
			bigint(timegrid.Micros(n.Grid.Slide)), bigint(size), bigint(timegrid.Micros(n.Grid.Offset)))
		edges = [2]string{"hop_start", "hop_end"}
	}
	items := append(in.selecting(in.columns), as(edges[0], nameOf(n.Start)), as(edges[1], nameOf(n.End)))
	out := t.step("windows", n.Columns(), query(append(items, times.carried...), "FROM "+from))
	if out.timeline = times; isTimed {
		if !n.Grid.Tumbles() {
			start.hop, end.hop = n.Start.ID, n.Start.ID
		}
		out.times = append(slices.Clip(out.times), start, end)
	}
	return out
}

func (t *translator) checkGrid(g timegrid.Grid, kind types.Kind) {
	for _, length := range []types.Interval{g.Slide, g.Size, g.Offset} {
		if length.Months != 0 {
			t.refuse("a window of months")
		} else if length.Days != 0 {
			t.checkZone(kind, "a window of days")
		}
	}
}

const closeHint = "Group by the window of TUMBLE, HOP or SESSION over the rows of the inputs themselves, " +
	"or leave out EMIT ON WINDOW CLOSE."

// closing returns the grouping by Flink's own windows that makes an aggregate wait, and an edge of ours that matches.
func (t *translator) closing(n *logical.Aggregate, in rows) (grouping, lineage) {
	timing, _ := logical.ClosingAmong(n.Input, n.Keys)
	window, _ := in.lineageOf(timing.Column)
	g := grouping{from: in.from, keys: []string{windowStart, windowEnd}}
	switch {
	case slices.Contains(in.settled, timing.Column):
		return grouping{from: in.from}, lineage{}
	case window.grid == nil:
		t.refuseWith(closeHint, "EMIT ON WINDOW CLOSE for this aggregate")
		return g, window
	case window.hop == 0:
		g.from = t.windowed("TUMBLE", in.from, "", window.grid.Size)
	case timegrid.Micros(window.grid.Size)%timegrid.Micros(window.grid.Slide) != 0:
		t.refuse("EMIT ON WINDOW CLOSE for a HOP whose size is no multiple of its slide")
	default:
		t.closingHops[window.hop] = true
	}
	t.align(*window.grid)
	t.await(window, 1, timegrid.Micros(window.grid.Size))
	return g, window
}

// await notes that windows of some length wait for the inputs that a time comes from.
func (t *translator) await(time lineage, slack, length int64) {
	for _, o := range time.origins {
		if o.Time >= 0 && o.Time != o.column {
			t.refuseWith(closeHint, "EMIT ON WINDOW CLOSE on two times of %s", o.relation)
		}
		o.Time, o.Slack, o.Span = o.column, max(o.Slack, slack), max(o.Span, length)
	}
}

// longestWindow is what Flink's intervals can say, in milliseconds.
const longestWindow = 1000 * types.MicrosPerDay / 1000

const oddWindow = "EMIT ON WINDOW CLOSE for a window that is not of whole milliseconds, or is of 1,000 days or more,"

// windowed returns a call of one of Flink's window functions.
func (t *translator) windowed(function, table, partition string, lengths ...types.Interval) string {
	arguments := []string{"TABLE " + table + partition, "DESCRIPTOR(" + script.RowTime + ")"}
	for _, length := range lengths {
		micros := timegrid.Micros(length)
		if micros%1000 != 0 || micros/1000 >= longestWindow {
			t.refuse(oddWindow)
		}
		arguments = append(arguments, interval(micros/1000))
	}
	return fmt.Sprintf("TABLE(%s(%s))", function, list(arguments))
}

func interval(millis int64) string {
	return fmt.Sprintf("INTERVAL '%d %02d:%02d:%02d.%03d' DAY(3) TO SECOND(3)",
		millis/86_400_000, millis/3_600_000%24, millis/60_000%60, millis/1000%60, millis%1000)
}

const sessionHint = "Group by the session's keys and window, with no DISTINCT, and add EMIT ON WINDOW CLOSE. " +
	"A key cannot be a float, or a numeric with no scale."

// sessions takes only the grouping from Flink, whose times are whole milliseconds.
func (t *translator) sessions(n *logical.SessionAggregate) rows {
	in := t.node(n.Input)
	time, isTimed := in.lineageOf(n.Time.ID)
	if !n.Closes || !isTimed || time.grid != nil {
		t.refuseWith(sessionHint, "this use of SESSION")
	}
	// A row at the very end of a session joins it, so the watermark must be past that.
	t.await(time, 2, n.Gap)
	var g grouping
	for _, key := range n.Keys {
		g.add(in.names[key.ID], key)
	}
	partition := ""
	if g.keys != nil {
		partition = " PARTITION BY (" + list(g.keys) + ")"
	}
	g.from = t.windowed("SESSION", in.from, partition, types.Interval{Micros: n.Gap})
	end := total("mr_shift", "MAX("+in.names[n.Time.ID]+")", "0", fmt.Sprint(n.Gap)).value
	g.items = append(g.items, as("MIN("+in.names[n.Time.ID]+")", nameOf(n.Start)), as(end, nameOf(n.End)))
	g.keys = append(g.keys, windowStart, windowEnd)
	return t.group(in, g, n.Calls, n.Columns())
}

func (t *translator) gate(n *logical.Gate) rows {
	in := t.node(n.Input)
	if n.Bound != nil {
		t.refuse("a comparison with now()")
	} else if !slices.Contains(in.settled, n.Time.ID) {
		t.refuseWith(closeHint, "EMIT ON WINDOW CLOSE for rows that are not those of a windowed aggregate")
	}
	return in
}
