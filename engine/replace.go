package engine

import (
	"cmp"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/exec/rejects"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// lostHistoryOption says what to do if an input no longer has all that a view was built from.
const lostHistoryOption = "history"

// replaceIfThere runs CREATE OR REPLACE MATERIALIZED VIEW, if that is the statement and there is something to replace.
func (x *execution) replaceIfThere(tag string, stmt *parser.CreateView) (replaced bool, _ error) {
	discards, err := discardsHistory(stmt)
	if err = cmp.Or(x.mayWrite(tag), err); err != nil || !stmt.Replace {
		return false, err
	}
	schema, err := x.schemaToCreateIn(stmt.Name)
	if err != nil {
		return false, err
	}
	old := x.catalog.Find(schema.ID, stmt.Name.Relname)
	if old == nil {
		return false, nil
	}
	if old.Kind != catalog.View {
		return true, pgerr.New(pgerr.WrongObjectType, "%q is not a materialized view", old.Name).At(stmt.Name.Location)
	}
	view, err := x.nextVersion(stmt, old)
	if err != nil {
		return true, err
	}
	r := &replacing{execution: x, draft: x.catalog, discards: discards, versions: map[catalog.ID]version{}}
	return true, r.run(old, view)
}

func discardsHistory(stmt *parser.CreateView) (bool, error) {
	options, err := connectors.Resolve(viewOptions, optionValues(stmt.Options))
	var refusal *pgerr.Error
	switch choice := options[lostHistoryOption]; {
	case err != nil || choice == "":
		return false, atOption(err, stmt.Options)
	case !stmt.Replace:
		refusal = pgerr.New(pgerr.InvalidParameterValue, "option %q is for CREATE OR REPLACE", lostHistoryOption)
	case choice == "keep":
		refusal = pgerr.Unsupported("history = 'keep'").
			Hintf("Copy the rows to keep into a table, and add them to the new query with UNION ALL.")
	default:
		return true, nil
	}
	return false, atOption(&connectors.OptionError{Name: lostHistoryOption, Err: refusal}, stmt.Options)
}

func (x *execution) nextVersion(stmt *parser.CreateView, old *catalog.Object) (*catalog.Object, error) {
	view := &catalog.Object{ID: old.ID, Kind: old.Kind, Parent: old.Parent, Name: old.Name, Comment: old.Comment}
	p := x.planning(x.catalog, x.statement)
	root, err := p.define(stmt, view)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(p.NoteUses(view), rejects.Stopped(x.now.Snapshot, old), x.connect(view)); err != nil {
		return nil, err
	}
	for _, dependent := range append(x.catalog.Dependents(old), old) {
		if view.Mentions(dependent.ID) {
			return nil, pgerr.New(pgerr.InvalidObjectDefinition, "%s would depend on itself", view).
				Detailf("It would read %s.", dependent)
		}
	}
	for from, to := range columnMoves(old, view) {
		if to != catalog.Gone {
			view.Columns[to].Comment = old.Columns[from].Comment
		}
	}
	x.noticeGrowth(view, root)
	return view, nil
}

// columnMoves returns where the next version of a view has each column of the last, by its name and type.
func columnMoves(old, next *catalog.Object) []int {
	moves := make([]int, len(old.Columns))
	for i, was := range old.Columns {
		moves[i] = slices.IndexFunc(next.Columns, func(c catalog.Column) bool { return c.Column == was.Column })
	}
	return moves
}

// replacing works out what becomes of all that depends on a view, when that is replaced.
type replacing struct {
	*execution
	// draft is the catalog with the change so far, and the execution's own is that before it.
	draft    *catalog.Catalog
	change   catalog.Change
	versions map[catalog.ID]version
	discards bool
}

// version is a view or index that has another definition.
type version struct {
	old, next *catalog.Object
	moves     []int
	// rebuilt is false if it computes what it did, under other names.
	rebuilt bool
}

func (r *replacing) run(old, view *catalog.Object) error {
	same, err := computesAsBefore(old, view)
	switch {
	case err != nil:
		return err
	case same:
		view.Revision, view.Succession, view.Plan = old.Revision, old.Succession, old.Plan
		r.versions[view.ID] = version{old: old, next: view, moves: columnMoves(old, view)}
		r.alter(old, view)
	default:
		r.rebuild(old, view)
	}
	return r.finish(old)
}

// finish brings up to date all that depends on the relation that was replaced, and gives the transaction the change.
func (r *replacing) finish(old *catalog.Object) error {
	for _, dependent := range catalog.InOrder(r.catalog.Dependents(old)) {
		if dependent.Kind == catalog.Table || dependent.Kind == catalog.Sequence {
			continue // They depend on each other, but on no one's columns.
		}
		if err := r.follow(dependent); err != nil {
			return err
		}
	}
	r.block.Define(r.change)
	return nil
}

// computesAsBefore reports whether the next version of a view can go on from all that the last has stored.
func computesAsBefore(old, next *catalog.Object) (bool, error) {
	for from, to := range columnMoves(old, next) {
		if to != from && to != catalog.Gone {
			return false, nil
		}
	}
	if old.Zone != next.Zone || old.History != next.History || old.Retention != next.Retention {
		return false, nil
	}
	was, err := physical.Decode(old.Plan)
	if err != nil {
		return false, err
	}
	now, err := physical.Decode(next.Plan)
	return err == nil && now.SameAs(was), err
}

func (r *replacing) alter(old, next *catalog.Object) {
	r.change.Altered = append(r.change.Altered, catalog.Alteration{From: old, To: next})
	r.draft = r.draft.With(next)
}

// rebuild has the next version of a view or index built at commit.
func (r *replacing) rebuild(old, next *catalog.Object) {
	v := version{old, next, columnMoves(old, next), true}
	next.Revision, next.Succession = r.engine.lastID.Add(1), r.succession(v)
	r.change.Dropped, r.change.Added = append(r.change.Dropped, old), append(r.change.Added, next)
	r.draft, r.versions[next.ID] = r.draft.With(next), v
}

// succession returns nil if no version has been committed. Otherwise it goes back to that one, past any between.
func (r *replacing) succession(v version) *catalog.Succession {
	last := &catalog.Succession{}
	for position := range v.old.Columns {
		last.From = append(last.From, position)
	}
	if r.block.Creates(v.old) {
		if last = v.old.Succession; last == nil {
			return nil
		}
	}
	s := &catalog.Succession{
		Of: v.old.ID, Shadow: r.engine.lastID.Add(1), Difference: r.engine.lastID.Add(1),
		From:      slices.Repeat([]int{catalog.Gone}, len(v.next.Columns)),
		Reliances: slices.Clone(last.Reliances), DiscardsHistory: last.DiscardsHistory || r.discards,
	}
	for from, to := range v.moves {
		if to != catalog.Gone {
			s.From[to] = last.From[from]
		}
	}
	return s
}
