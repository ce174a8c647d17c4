package engine

import (
	"slices"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/exec/operator"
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
		watermarks := exec.StoredWatermarks(now.Snapshot, now.Catalog, int64(r.env.StatementTime))
		view.Legacy = closedWindows(view, committed, watermarks)
	}
	switch {
	case view.Legacy != nil:
		view.Historic = true
		return checkLegacyKeys(view, committed)
	case committed.Legacy != nil && !s.DiscardsHistory:
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState,
			"cannot rebuild %s, because it has windows that an earlier version computed", view).
			Hintf("Say history = 'keep' again, and keep the column %s, or history = 'discard'.",
				committed.Columns[committed.Legacy.Column].Name)
	}
	return nil
}

// closedWindows returns the rows of the committed version that can change no more, or nil if there can be none. They
// are told by the latest time that both versions have, so that a longer window leaves no gap.
func closedWindows(view, committed *catalog.Object, watermark func(catalog.Input) int64) (legacy *catalog.Legacy) {
	var lead int64
	for _, t := range committed.Timings {
		column := slices.Index(view.Succession.From, t.Column)
		if !slices.Contains(view.Timed(), column) || legacy != nil && t.Lead <= lead {
			continue
		}
		before := watermark(catalog.InputOf(committed.ID, t.Column))
		if earlier := committed.Legacy; earlier != nil && earlier.Column == t.Column {
			before = max(before, earlier.Before)
		}
		if before != operator.Beginning {
			legacy, lead = &catalog.Legacy{Column: column, Before: before}, t.Lead
		}
	}
	return legacy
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
