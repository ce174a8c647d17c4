package logical

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/timegrid"
	"github.com/millrace-db/millrace/sql/types"
)

// Timing says that a column has a watermark. Its frontier depends on the watermarks of stored relations and on nothing
// in the data, so it is worked out beside the dataflow, and no operator has to pass it on.
//
// A Beat that starts with another belongs to a column that is a rising function of the other.
type Timing struct {
	catalog.Timing
	// Twin is set for a key of a full join, which is NULL wherever the other side's key, this column, is not.
	Twin int
}

// maxFrontierSize keeps a chain of joins or shifts from doubling a frontier again and again.
const maxFrontierSize = 2000

// Timings returns the columns of n that have a watermark.
func Timings(n Node) []Timing {
	return slices.DeleteFunc(timingsOf(n), func(t Timing) bool {
		size := 0
		return t.Frontier.Contains(func(*expr.Expr) bool { size++; return size > maxFrontierSize })
	})
}

func timingsOf(n Node) []Timing {
	switch n := n.(type) {
	case *Scan:
		return renamed(storedTimings(n.Relation), n.Ordinals, n.Output)
	case *Ref:
		return renamed(n.Definition.properties().timings, IDsOf(n.Sources), n.Output)
	case *Filter, *Expand:
		return Timings(n.Inputs()[0])
	case *Project:
		return projectTimings(n)
	case *Union:
		return unionTimings(n)
	case *Aggregate:
		kept := among(Timings(n.Input), n.Keys)
		if closing, ok := Closing(kept); ok && n.Closes {
			return following(kept, closing, closing)
		}
		return kept
	case *Gate:
		in := Timings(n.Input)
		if t, ok := TimingOf(in, n.Time.ID); ok && n.Bound == nil {
			return following(in, t, t)
		}
	case *Sort:
		if !n.Cuts() {
			return Timings(n.Input)
		}
		return orderedTimings(Timings(n.Input), n.Partition, n.Keys, Lookahead{})
	case *Window:
		if !n.Settles {
			return orderedTimings(Timings(n.Input), n.Partition, n.Order, n.Lookahead())
		}
	case *Join:
		return joinTimings(n)
	case *TimeJoin:
		return timeJoinTimings(n)
	case Labeller:
		return labelTimings(n)
	}
	return nil
}

// TimingOf finds the timing of a column that is never NULL.
func TimingOf(timings []Timing, column int) (Timing, bool) {
	if i := slices.IndexFunc(timings, func(t Timing) bool { return t.Column == column && t.Twin == 0 }); i >= 0 {
		return timings[i], true
	}
	return Timing{}, false
}

// Closing picks the timing by which rows close: that of the shortest window, or else of any time.
func Closing(timings []Timing) (best Timing, ok bool) {
	for _, t := range timings {
		if t.Twin == 0 && (!ok || t.Grain > 0 && (best.Grain == 0 || t.Grain < best.Grain)) {
			best, ok = t, true
		}
	}
	return best, ok
}

// ClosingAmong is Closing for those columns of n that are given.
func ClosingAmong(n Node, columns []Column) (Timing, bool) {
	return Closing(among(Timings(n), columns))
}

func among(timings []Timing, columns []Column) (kept []Timing) {
	for _, t := range timings {
		if t.Twin == 0 && IndexOf(columns, t.Column) >= 0 {
			kept = append(kept, t)
		}
	}
	return kept
}

// storedTimings returns those of a relation, by position. Each frontier is the relation's own watermark.
func storedTimings(o *catalog.Object) (timings []Timing) {
	declared := o.Timings
	if o.Watermark != nil {
		declared = []catalog.Timing{{Column: o.Watermark.Column}}
	}
	for _, t := range declared {
		if o.Legacy != nil && slices.Contains(o.Legacy.Untimed, t.Column) {
			continue
		}
		t.Frontier = expr.Ref(int(catalog.InputOf(o.ID, t.Column)), o.Columns[t.Column].Type.Kind.Type())
		timings = append(timings, Timing{Timing: t})
	}
	return timings
}

// renamed gives the timings of the columns in from to those in to, under beats of their own.
func renamed(timings []Timing, from []int, to []Column) (out []Timing) {
	for i, id := range from {
		if t, ok := TimingOf(timings, id); ok {
			t.Column, t.Beat = to[i].ID, fmt.Sprint(to[0].ID, ":", t.Beat)
			out = append(out, t)
		}
	}
	return out
}

// following returns the timings that still hold once only that of one column is known to, and has become another.
func following(timings []Timing, was, now Timing) (out []Timing) {
	for _, t := range timings {
		rest, follows := strings.CutPrefix(t.Beat, was.Beat)
		if !follows || !was.Frontier.Equal(now.Frontier) && !t.Frontier.Contains(was.Frontier.Equal) {
			continue
		}
		t.Beat, t.Frontier = now.Beat+rest, t.Frontier.Replace(func(node *expr.Expr) *expr.Expr {
			if node.Equal(was.Frontier) {
				return now.Frontier
			}
			return nil
		})
		out = append(out, t)
	}
	return out
}

// merged returns the timings of all the lists, the first for each column.
func merged(lists ...[]Timing) (out []Timing) {
	for _, t := range slices.Concat(lists...) {
		if !slices.ContainsFunc(out, func(other Timing) bool { return other.Column == t.Column }) {
			out = append(out, t)
		}
	}
	return out
}

func projectTimings(n *Project) (out []Timing) {
	in := Timings(n.Input)
	for i := 0; i < len(n.Exprs) && len(in) > 0; i++ {
		if t, ok := derive(n.Exprs[i], in); ok {
			t.Column = n.Output[i].ID
			out = append(out, t)
		}
	}
	kept := SetOf(n.Output)
	for _, t := range in {
		if t.Twin != 0 && kept[t.Column] && kept[t.Twin] {
			out = append(out, t)
		}
	}
	return out
}

// derive returns the timing of an expression over columns.
func derive(e *expr.Expr, in []Timing) (t Timing, ok bool) {
	switch e.Op {
	case expr.Column:
		return TimingOf(in, e.Index)
	case expr.Relabel:
		return derive(e.Args[0], in)
	case expr.Coalesce:
		pair := PlainColumns(e.Args)
		if i := slices.IndexFunc(in, func(t Timing) bool { return slices.Equal(pair, []int{t.Column, t.Twin}) }); i >= 0 {
			return Timing{Timing: in[i].Timing}, true
		}
		return derive(e.Args[0], in)
	case expr.Greatest, expr.Least:
		return deriveExtreme(e, in)
	}
	m, ok := MappingOf(e)
	if ok {
		t, ok = derive(m.Time(), in)
	}
	if !ok {
		return t, false
	}
	if t.Frontier = m.floor(t.Frontier); m.Shift != nil && !m.wavers {
		t.Lead += timegrid.Micros(*m.Shift)
	} else {
		t.Beat, t.Lead = fmt.Sprintf("%s%d%s/", t.Beat, t.Lead, m.Apply(expr.Null(e.Type)).Format(nil)), 0
	}
	t.Grain = max(t.Grain, m.Grain)
	return t, true
}

// deriveExtreme is derive for greatest, which is at least any of its arguments, and least, which is one of them.
func deriveExtreme(e *expr.Expr, in []Timing) (t Timing, ok bool) {
	for _, arg := range e.Args {
		switch next, timed := derive(arg, in); {
		case timed && ok:
			t = either(t, next)
		case timed:
			t, ok = next, true
		case e.Op == expr.Least:
			return t, false
		}
	}
	t.Beat, t.Lead, t.Grain = fmt.Sprintf("(%x)", xxh3.HashString(e.Format(strconv.Itoa))), 0, 0
	return t, ok
}

func unionTimings(n *Union) (out []Timing) {
	for b, branch := range n.Branches {
		in, kept := Timings(branch), []Timing(nil)
		for i, source := range n.Sources[b] {
			t, timed := TimingOf(in, source.ID)
			t.Column = n.Output[i].ID
			if others, ok := TimingOf(out, t.Column); timed && ok {
				kept = append(kept, either(others, t))
			} else if timed && b == 0 {
				kept = append(kept, t)
			}
		}
		out = kept
	}
	return out
}

// either returns the timing of a's column once it can also change wherever b's can.
func either(a, b Timing) Timing {
	a.Beat = fmt.Sprintf("(%x)", xxh3.HashString(fmt.Sprint(a.Beat, "|", b.Beat, "|", a.Lead-b.Lead)))
	a.Frontier, a.Grain, a.Uneven = least(a.Frontier, b.Frontier), min(a.Grain, b.Grain), a.Uneven || b.Uneven
	return a
}

// orderedTimings is for a node in which a change affects its own partition alone, and there only the rows that it is
// not too far behind.
func orderedTimings(in []Timing, partition []Column, order []SortKey, ahead Lookahead) []Timing {
	out := among(in, partition)
	if len(order) == 0 || order[0].Descending || ahead.Rows > 0 || ahead.Endless {
		return out
	}
	t, ok := TimingOf(in, order[0].Column.ID)
	if !ok || ahead.Span > 0 && t.Frontier.Type.Kind == types.DateKind {
		return out
	}
	earlier := t
	earlier.Frontier = Shifted(t.Frontier, types.Interval{Micros: -ahead.Span})
	return merged(out, following(in, t, earlier))
}

func labelTimings(n Labeller) []Timing {
	in, reads := Timings(n.Inputs()[0]), n.Reads()
	t, timed := TimingOf(in, reads[len(reads)-1].ID)
	switch n := n.(type) {
	case *Hop:
		if timed {
			return append(in, hopTimings(n, t)...)
		}
		return in
	case *Session:
		return sessionTimings(n, in)
	case *SessionAggregate:
		return sessionTimings(&n.Session, in)
	case *CountWindow:
		if n.Last == nil {
			return orderedTimings(in, n.Keys, []SortKey{{Column: n.Time}}, Lookahead{})
		}
		t.Column, t.Beat, t.Grain = n.Last.ID, t.Beat+"count/", 1
		return []Timing{t}
	}
	return nil
}

func hopTimings(n *Hop, time Timing) []Timing {
	start := Timing{Timing: catalog.Timing{
		Column: n.Start.ID, Frontier: WindowEdge("window_start", time.Frontier, n.Grid),
		Beat: fmt.Sprint(time.Beat, "hop", n.Start.ID, "/"), Grain: timegrid.Micros(n.Grid.Slide),
		Uneven: varies(n.Grid.Size, n.Time.Type.Kind),
	}}
	end := start
	end.Column, end.Frontier = n.End.ID, WindowEdge("window_end", time.Frontier, n.Grid)
	end.Lead = timegrid.Micros(n.Grid.Size)
	return []Timing{start, end}
}

// sessionTimings has none for the start. A session can go on for any time, and a row that comes at its very end
// joins it.
func sessionTimings(n *Session, in []Timing) []Timing {
	t, timed := TimingOf(in, n.Time.ID)
	if !timed {
		return among(in, n.Keys)
	}
	t.Column, t.Beat, t.Grain = n.End.ID, fmt.Sprint("session", n.End.ID, "/"), n.Gap
	return []Timing{t}
}
