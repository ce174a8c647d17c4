package engine

import (
	"cmp"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/rejects"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// replaceIfThere runs CREATE OR REPLACE, if that is the statement and there is something to replace.
func (x *execution) replaceIfThere(tag string, head head, node any) (replaced bool, _ error) {
	replaces, choice, err := replacementOf(node)
	if err = cmp.Or(x.mayWrite(tag), err); err != nil || !replaces {
		return false, err
	}
	schema, err := x.schemaToCreateIn(head.name)
	if err != nil {
		return false, err
	}
	old := x.catalog.Find(schema.ID, head.name.Relname)
	if old == nil {
		return false, nil
	}
	if old.Kind != head.kind && !x.standsIn(old, head.kind) {
		return true, pgerr.New(pgerr.WrongObjectType, "%q is not %s", old.Name, head.kind.WithArticle()).
			At(head.name.Location)
	}
	next, err := x.nextVersion(node, head.kind, old)
	if err != nil {
		return true, err
	}
	r := x.replacing()
	if r.discards = choice == discardHistory; old.Kind == catalog.Sink {
		return true, r.replaceSink(old, next)
	}
	if err := x.connect(next); err != nil {
		return true, err
	}
	return true, r.replaceView(old, next, choice == keepHistory)
}

func (x *execution) nextVersion(node any, kind catalog.Kind, old *catalog.Object) (*catalog.Object, error) {
	next := &catalog.Object{ID: old.ID, Kind: kind, Parent: old.Parent, Name: old.Name, Comment: old.Comment}
	if err := x.succeed(old, next); err != nil {
		return nil, err
	}
	p := x.planning(x.catalog, x.statement)
	root, err := p.define(node, next)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(p.NoteUses(next), x.refuseCycle(old, next)); err != nil {
		return nil, err
	}
	// A sink stores no rows, so there is no telling what one that has stopped has missed.
	if stopped := rejects.Stopped(x.now.Snapshot, old); stopped != nil && kind == catalog.Sink {
		return nil, stopped
	}
	for from, to := range columnMoves(old, next) {
		if to != catalog.Gone {
			next.Columns[to].Comment = old.Columns[from].Comment
		}
	}
	x.noticeGrowth(next, root)
	return next, x.handOverJob(old, next)
}

func (x *execution) refuseCycle(old, next *catalog.Object) error {
	for _, dependent := range append(x.catalog.Dependents(old), old) {
		if slices.Contains(next.Needs(), dependent.ID) {
			return pgerr.New(pgerr.InvalidObjectDefinition, "%s would depend on itself", next).
				Detailf("It would use %s.", dependent)
		}
	}
	return nil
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
	// inlined is the plain view or function that the statement replaces, if it is one of those.
	inlined catalog.ID
	// resumed is the view that it builds again from its inputs alone, if it does.
	resumed catalog.ID
}

func (x *execution) replacing() *replacing {
	return &replacing{execution: x, draft: x.catalog, versions: map[catalog.ID]version{}}
}

// version is an object that has another definition.
type version struct {
	old, next *catalog.Object
	moves     []int
	// rebuilt is false if it computes what it did, under other names.
	rebuilt bool
}

func (r *replacing) replaceView(old, view *catalog.Object, keeps bool) error {
	same, err := computesAsBefore(old, view)
	switch {
	case err != nil:
		return err
	case same && (old.Legacy == nil || !r.discards) && !r.hasFailed(old) && r.resumed == 0:
		view.Revision, view.Succession, view.Plan = old.Revision, old.Succession, old.Plan
		view.Legacy, view.Historic = old.Legacy, old.Historic
		r.versions[view.ID] = version{old: old, next: view, moves: columnMoves(old, view)}
		r.alter(old, view)
	case view.Remote != nil && !r.isUnborn(old):
		return errNewJob(old)
	default:
		r.rebuild(old, view)
		if err := r.settleLegacy(view, keeps); err != nil {
			return err
		}
	}
	return r.finish(old)
}

// replace puts a plain view or function in the place of another. What has a copy of it is planned again.
func (x *execution) replace(old, next *catalog.Object) error {
	if err := cmp.Or(x.succeed(old, next), x.refuseCycle(old, next)); err != nil {
		return err
	}
	r := x.replacing()
	r.inlined, next.Revision, next.Comment = next.ID, x.engine.lastID.Add(1), old.Comment
	r.supplant(version{old, next, columnMoves(old, next), true})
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

// rebuild has the next version of a relation built at commit.
func (r *replacing) rebuild(old, next *catalog.Object) {
	v := version{old, next, columnMoves(old, next), true}
	next.Revision, next.Succession = r.engine.lastID.Add(1), r.succession(v)
	r.supplant(v)
}

func (r *replacing) supplant(v version) {
	r.change.Dropped, r.change.Added = append(r.change.Dropped, v.old), append(r.change.Added, v.next)
	r.draft, r.versions[v.next.ID] = r.draft.With(v.next), v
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
		From:   slices.Repeat([]int{catalog.Gone}, len(v.next.Columns)),
		Silent: last.Silent || v.old.Kind == catalog.Index, Cause: last.Cause,
		DiscardsHistory: last.DiscardsHistory || r.discards, Afresh: last.Afresh || v.old.ID == r.resumed,
	}
	for from, to := range v.moves {
		if to != catalog.Gone {
			s.From[to] = last.From[from]
		}
	}
	return s
}
