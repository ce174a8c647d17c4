package optimize

import (
	"fmt"
	"slices"
	"time"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// Standing is Query for a view or sink. It refuses what the rules could not make fit to be kept fresh.
func Standing(q logical.Query, zone *time.Location) (logical.Query, error) {
	return standing(Rules, q, zone)
}

// Remote is Standing for another engine, without the rules that only our own operators gain from. Bands of time stay
// where they decide whether windows can close.
func Remote(q logical.Query, zone *time.Location) (logical.Query, error) {
	return standing(slices.DeleteFunc(slices.Clone(Rules), func(r Rule) bool {
		return r.Name == "lookUpConstants" || r.Name == "shareParsing" || r.Name == "bandJoins" && !q.OnClose
	}), q, zone)
}

func standing(rules []Rule, q logical.Query, zone *time.Location) (logical.Query, error) {
	// Columns are pruned last, since a reason is easier to find while the watermarks are all there.
	last := len(rules) - 1
	q = apply(rules[:last], q, zone)
	if err := check(q); err != nil {
		return q, err
	}
	return apply(rules[last:], q, zone), nil
}

func check(q logical.Query) error {
	if logical.Contains(q.Root, func(n logical.Node) bool { return logical.HasExpr(n, readsClock) }) {
		return logical.ErrClock
	}
	if logical.Contains(q.Root, looksUpRetractions) {
		return pgerr.Unsupported("a lookup join whose left rows can change or go").
			Detailf("What such a row matched when it came is not kept, and so could not be taken back.").
			Hintf("Read a source, an APPEND ONLY table or a view with EMIT ON WINDOW CLOSE, or use a plain join.")
	}
	if !q.OnClose {
		return nil
	}
	if !logical.AppendOnly(q.Root) {
		return whyNeverFinal(q.Root)
	}
	if !waits(q.Root) {
		return neverCloses(q.Root, "no column of the result has a watermark", windowHint)
	}
	return nil
}

func looksUpRetractions(n logical.Node) bool {
	join, ok := n.(*logical.TimeJoin)
	return ok && join.Nearest == "" && !logical.AppendOnly(join.Left)
}

const windowHint = "Group by window_start or window_end of TUMBLE, HOP or SESSION, or by date_trunc, " +
	"on the column that has the watermark."

// whyNeverFinal blames the lowest node that can retract a row.
func whyNeverFinal(n logical.Node) error {
	if ref, ok := n.(*logical.Ref); ok {
		return whyNeverFinal(ref.Definition.Root)
	}
	for side, input := range n.Inputs() {
		if join, ok := n.(*logical.TimeJoin); !logical.AppendOnly(input) && (!ok || join.Nearest != "" || side == 0) {
			return whyNeverFinal(input)
		}
	}
	switch n := n.(type) {
	case *logical.Scan:
		return refusal(fmt.Sprintf("any row of %s can change at any time", n.Relation),
			"Read a source, or an APPEND ONLY table with a WATERMARK. To add columns from a table that changes, "+
				"join it FOR SYSTEM_TIME AS OF PROCTIME().")
	case *logical.Aggregate:
		return neverCloses(n, "a group can get more rows at any time, since none of its keys has a watermark", windowHint)
	case *logical.Join:
		return neverCloses(n, "a row that has no match can get one at any time",
			"Join on a window, or limit how far apart the times of the two sides may be.")
	case *logical.TimeJoin:
		return neverCloses(n, "no watermark says when this ASOF join has found a row's match",
			"Compare two columns that have watermarks, with the right side's time the earlier.")
	case *logical.Sort:
		return neverCloses(n, "a row that ranks higher can come at any time",
			"Partition by a window, or order by the column that has the watermark, ascending.")
	case *logical.Window:
		return neverCloses(n, "a window function's result can change at any time",
			"Partition by a window, or order by the column that has the watermark, ascending, and look ahead by ROWS or RANGE.")
	case *logical.Gate:
		return refusal("a comparison with now() changes as time passes", "Use a window, such as HOP, in its place.")
	}
	return neverCloses(n, "the windows are cut from a column that has no watermark",
		"Use the column that is named in WATERMARK FOR.")
}

// neverCloses gives a reason, unless there is the plainer one that no watermark gets as far as n.
func neverCloses(n logical.Node, reason, hint string) error {
	if isTimed := func(n logical.Node) bool { return len(logical.Timings(n)) > 0 }; !logical.Contains(n, isTimed) {
		return refusal("nothing that it reads has a watermark",
			"Add WATERMARK FOR to the source or APPEND ONLY table, and select that column in any view between.")
	}
	switch whereLost(n).(type) {
	case *logical.Join:
		return refusal("a join with no limit in time has no watermark",
			"Join on a window, limit how far apart the times of the two sides may be, or use FOR SYSTEM_TIME AS OF PROCTIME().")
	case *logical.Gate:
		return refusal("a comparison with now() leaves no watermark", "To keep out rows from the future, use max_future.")
	}
	return refusal(reason, hint)
}

// whereLost returns the highest node that has no watermark although an input of its own has one.
func whereLost(n logical.Node) logical.Node {
	if ref, ok := n.(*logical.Ref); ok {
		return whereLost(ref.Definition.Root)
	}
	if slices.ContainsFunc(n.Inputs(), func(input logical.Node) bool { return len(logical.Timings(input)) > 0 }) {
		return n
	}
	for _, input := range n.Inputs() {
		if lost := whereLost(input); lost != nil {
			return lost
		}
	}
	return nil
}

func refusal(reason, hint string) error {
	return NeverCloses{
		pgerr.New(pgerr.FeatureNotSupported, "EMIT ON WINDOW CLOSE would never emit: %s", reason).Hintf("%s", hint),
	}
}

// NeverCloses is the error of a query that cannot have EMIT ON WINDOW CLOSE.
type NeverCloses struct{ Reason *pgerr.Error }

func (e NeverCloses) Error() string { return e.Reason.Error() }
