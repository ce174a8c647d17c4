package physical

import (
	"fmt"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/timegrid"
	"github.com/millrace-db/millrace/sql/types"
)

// Hop gives the start and end of each window that holds a row's time, and then the row's carried columns.
type Hop struct {
	Time  int           `json:"time"`
	Grid  timegrid.Grid `json:"grid"`
	Carry []int         `json:"carry"`
	// Consolidates has equal rows of one step added up before they are copied into their windows.
	Consolidates bool `json:"consolidates,omitempty"`
}

func (op *Hop) describe(n *Node, _ *catalog.Catalog) (settings, state string) {
	return fmt.Sprintf("windows %s on %s", op.Grid, n.Inputs[0].Columns[op.Time].Name), ""
}

// hop gives the labels of n, and those of the columns of in that are wanted.
func (l *lowering) hop(in lowered, n *logical.Hop, wanted []logical.Column) lowered {
	carry, carried := in.among(logical.SetOf(wanted))
	op := &Hop{Time: logical.IndexOf(in.columns, n.Time.ID), Grid: n.Grid, Carry: carry}
	return newLowered(op, slices.Concat(n.Labels(), carried), in).placedAs(in.hashed)
}

// slicesOf returns the tumbling windows of which each window of n is made, so that a row need be put in just one.
func slicesOf(n *logical.Hop) *logical.Hop {
	label := func(id int, name string) logical.Column {
		return logical.Column{ID: id, Column: types.Column{Name: name, Type: n.Time.Type}}
	}
	return &logical.Hop{
		Input: n.Input,
		Time:  n.Time,
		Grid:  n.Grid.Slices(),
		Start: label(-2, "slice"),
		End:   label(-3, "slice end"),
	}
}

// hopUnder returns the overlapping windows that an aggregate groups by, if its calls do not look at them.
func hopUnder(n *logical.Aggregate) *logical.Hop {
	input := n.Input
	if p, ok := input.(*logical.Project); ok && slices.Equal(logical.PlainColumns(p.Exprs), logical.IDsOf(p.Output)) {
		input = p.Input
	}
	if hop, ok := input.(*logical.Hop); ok && hop.Grid.Overlap() > 1 && !logical.Reads(n, logical.SetOf(hop.Labels())) {
		return hop
	}
	return nil
}

// minCombinedOverlap is the number of windows to a row from which it pays to finish each slice before copying it.
const minCombinedOverlap = 8

// hoppingSums adds rows up by slice, and copies only those sums into the windows.
func (l *lowering) hoppingSums(n *logical.Aggregate, hop *logical.Hop, keys []logical.Column) lowered {
	slice := slicesOf(hop)
	labels := logical.SetOf(hop.Labels())
	sliceKeys := append([]logical.Column{slice.Start}, slices.DeleteFunc(slices.Clone(keys), labels.Has)...)
	sums := l.partial(l.hop(l.lower(hop.Input), slice, n.Input.Columns()), sliceKeys, n.Calls)
	if frontier := l.frontierOf(
		slice,
		slice.Start,
	); frontier != nil && n.Closes &&
		hop.Grid.Overlap() >= minCombinedOverlap {
		op := finalOf(Combine, len(sliceKeys), n.Calls)
		op.Closes = true
		sums = l.withState(newLowered(op, sums.columns, l.exchange(sums, logical.IDsOf(sliceKeys))), 2).expiring(frontier)
	}
	windows := &logical.Hop{Time: slice.Start, Grid: hop.Grid, Start: hop.Start, End: hop.End}
	wanted := append(slices.Clip(keys), stateColumn)
	return l.arrange(l.hop(sums, windows, wanted), wanted)
}

// hoppingRows is for calls that need the values themselves. It copies each of a slice's distinct rows only once.
func (l *lowering) hoppingRows(n *logical.Aggregate, hop *logical.Hop) lowered {
	slice := slicesOf(hop)
	windows := &logical.Hop{Time: slice.Start, Grid: hop.Grid, Start: hop.Start, End: hop.End}
	out := l.hop(l.hop(l.lower(hop.Input), slice, n.Input.Columns()), windows, n.Input.Columns())
	out.Op.(*Hop).Consolidates = l.streaming
	return out
}
