package engine

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/checkpoint"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/exec/operator"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// lostHistory says what to do if an input no longer has all that a view was built from.
var lostHistory = connectors.Option{Name: "history", OneOf: []string{keepHistory, discardHistory}}

const (
	keepHistory    = "keep"
	discardHistory = "discard"
)

// replacementOf reports whether a statement is CREATE OR REPLACE, and what it says of lost history.
func replacementOf(node any) (replaces bool, choice string, _ error) {
	var options []parser.Option
	manifest := lostHistory
	switch stmt := node.(type) {
	case *parser.CreateView:
		replaces, options = stmt.Replace, stmt.Options
	case *parser.CreateSink:
		replaces, options, manifest.OneOf = stmt.Replace, stmt.Options, []string{discardHistory}
	}
	options, _ = partitionOptions(options, lostHistory.Name)
	if options != nil && !replaces {
		return false, "", pgerr.New(pgerr.InvalidParameterValue, "option %q is for CREATE OR REPLACE", lostHistory.Name).
			At(options[0].Name.Location)
	}
	given, err := connectors.Resolve([]connectors.Option{manifest}, optionValues(options))
	return replaces, given[lostHistory.Name], atOption(err, options)
}

// settleLegacy gives the next version of a view the windows that the committed one has closed, if it keeps them. It
// fails if the view would silently lose those that it kept before.
func (r *replacing) settleLegacy(view *catalog.Object, keeps bool) error {
	s := view.Succession
	if s == nil {
		return nil
	}
	now := r.engine.clock.Now()
	defer now.Release()
	committed := now.Catalog.Object(view.ID)
	if committed == nil {
		return nil // the commit will fail, unless the definitions are only being checked
	}
	if keeps {
		var err error
		if view.Legacy, err = r.closedWindows(view, now); err != nil {
			return err
		}
	}
	switch {
	case view.Legacy != nil:
		view.Historic, view.Legacy.Untimed = true, untimedColumns(view, committed)
		return cmp.Or(checkLegacyKeys(view, committed), checkSessions(view, committed), checkLegacyRetention(view))
	case committed.Legacy != nil && !s.DiscardsHistory:
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState,
			"cannot rebuild %s, because it has windows that an earlier version computed", view).
			Hintf("Say history = 'keep' again, and keep the column %s, or history = 'discard'.",
				committed.Columns[committed.Legacy.Column].Name)
	}
	return nil
}

// pastFrontier gives the frontier of a column, as it was when all watermarks were so many microseconds behind.
type pastFrontier func(behind int64) int64

// closedWindows returns the rows of the committed version that can change no more, or nil if there can be none. They
// are told by the latest time that both versions have, since windows of any two lengths can meet at their ends.
func (r *replacing) closedWindows(view *catalog.Object, now checkpoint.Moment) (*catalog.Legacy, error) {
	committed := now.Catalog.Object(view.ID)
	frontier := func(in *catalog.Catalog, column int) pastFrontier {
		return func(behind int64) int64 {
			read := exec.EarlierWatermarks(now.Snapshot, in, int64(r.env.StatementTime), behind)
			return read(catalog.InputOf(view.ID, column))
		}
	}
	var was, is *catalog.Timing
	var kept int64
	for _, t := range committed.Timings {
		column := slices.Index(view.Succession.From, t.Column)
		i := slices.IndexFunc(view.Timings, func(next catalog.Timing) bool { return next.Column == column })
		if i < 0 || was != nil && t.Lead <= was.Lead {
			continue
		}
		var earlier int64 = operator.Beginning
		if legacy := committed.Legacy; legacy != nil && legacy.Column == t.Column {
			earlier = legacy.Before
		}
		if max(earlier, frontier(now.Catalog, t.Column)(0)) != operator.Beginning {
			was, is, kept = &t, &view.Timings[i], earlier
		}
	}
	if was == nil {
		return nil, nil
	}
	before, meet := seam(frontier(now.Catalog, was.Column), frontier(r.draft, is.Column), was.Grain, is.Grain)
	if !meet {
		return nil, pgerr.New(pgerr.ObjectNotInPrerequisiteState, "cannot keep the closed windows of %s", view).
			Detailf("By the column %s, a new window that is still open comes before an old one that has closed.",
				view.Columns[is.Column].Name).
			Hintf("First add window_end to the view, with history = 'keep', and then change its windows.")
	}
	return &catalog.Legacy{Column: is.Column, Before: max(before, kept)}, nil
}

// seam returns a time that is above all the closed windows of one version, and not above any window of the next that
// was open when the last of those closed. It reports whether there is one. If not, some rows would be in neither.
func seam(old, next pastFrontier, oldGrain, nextGrain int64) (_ int64, found bool) {
	open := old(0)
	if open == operator.Beginning || oldGrain == 0 || nextGrain == 0 {
		return open, true
	}
	// Twice the grain reaches the window before, even if it is a long month.
	lastClosing := int64(sort.Search(int(2*oldGrain), func(behind int) bool { return old(int64(behind)) < open }))
	switch closed, first := old(lastClosing), next(lastClosing-1); {
	case first == operator.Beginning || first >= open:
		return open, true
	case first > closed:
		return first, true
	default:
		return open, (open-first)%nextGrain == 0 // The new windows can take over, if one begins just there.
	}
}

// checkLegacyKeys fails unless the rows that are kept are unique in whatever the new query's are.
func checkLegacyKeys(view, committed *catalog.Object) error {
	for _, key := range view.Keys {
		var before []int
		for _, position := range key {
			before = append(before, view.Succession.From[position])
		}
		if !isKey(committed, before) {
			return pgerr.New(pgerr.InvalidTableDefinition, "cannot keep the closed windows of %s", view).
				Detailf("The new query has one row for each (%s), and the old one can have several.",
					strings.Join(view.NamesOf(key), ", ")).
				Hintf("Group by the same columns or more, or say history = 'discard'.")
		}
	}
	return nil
}

// untimedColumns returns those that have a watermark in the new query, but had none for some of the rows that are kept.
func untimedColumns(view, committed *catalog.Object) []int {
	return slices.DeleteFunc(view.Timed(), func(column int) bool {
		from := view.Succession.From[column]
		return slices.Contains(committed.Timed(), from) &&
			(committed.Legacy == nil || !slices.Contains(committed.Legacy.Untimed, from))
	})
}

// checkSessions fails if a gap changes. No time then divides the old sessions from the new: a shorter one can end
// before an old one that is open, and a longer one can take in some that have closed.
func checkSessions(view, committed *catalog.Object) error {
	was, err := physical.Decode(committed.Plan)
	if err != nil {
		return err
	}
	now, err := physical.Decode(view.Plan)
	if err != nil || slices.Equal(was.SessionGaps(), now.SessionGaps()) {
		return err
	}
	return pgerr.Unsupported("keeping closed windows when the gap of a session changes").
		Hintf("Create another view for the new sessions, or say history = 'discard'.")
}

// checkLegacyRetention fails if the rows that are kept could never be forgotten.
func checkLegacyRetention(view *catalog.Object) error {
	if !view.Forgets() || !slices.Contains(view.Legacy.Untimed, view.Layout.Key[0]) {
		return nil
	}
	return pgerr.New(pgerr.InvalidTableDefinition, "cannot keep the closed windows of %s", view).
		Detailf("Its retention would count by the column %s, which they lack.", view.Columns[view.Layout.Key[0]].Name).
		Hintf("Leave that column out, or say history = 'discard'.")
}
