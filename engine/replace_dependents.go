package engine

import (
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/planner/optimize"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// The difference between two versions of a view can retract rows, and change them at any time. So a dependent can take
// it if it would have the plan that it has even over a view that is not append-only and has no watermark. Any other
// view is built again, and gives its own dependents its own difference.

// dependent is an object that names or reads some views which have new versions.
type dependent struct {
	*replacing
	old    *catalog.Object
	next   catalog.Object
	inputs []version
}

func (r *replacing) follow(old *catalog.Object) error {
	d := &dependent{replacing: r, old: old, next: *old}
	d.next.Uses = slices.Clone(old.Uses)
	for i, use := range old.Uses {
		if v, changed := r.versions[use.ID]; changed {
			d.next.Uses[i] = use.Moved(v.moves)
		}
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(old.Needs()))) {
		if v, changed := r.versions[id]; changed && old.Mentions(id) {
			d.inputs = append(d.inputs, v)
		}
	}
	if len(d.inputs) == 0 {
		return nil
	}
	if err := d.checkColumns(); err != nil {
		return err
	}
	switch rebuilt := slices.ContainsFunc(d.inputs, func(v version) bool { return v.rebuilt }); {
	case old.Kind == catalog.Index:
		return d.followAsIndex(d.inputs[0])
	case old.Plan == nil || !rebuilt:
		d.next.Inlined = nil
		if r.alter(old, &d.next); slices.ContainsFunc(d.inputs, version.isInlined) {
			r.versions[old.ID] = version{old, &d.next, columnMoves(old, &d.next), true}
		}
		return nil
	}
	// What stays of the plan must find its columns where they now are.
	targets := physical.Targets{}
	for _, v := range d.inputs {
		if v.old.Forgets() && v.old.Retention != v.next.Retention {
			return d.refuse(v).Detailf("It has rows that the view has forgotten, so the retention cannot change.")
		}
		targets[v.next.ID] = physical.Target{ID: v.next.ID, Columns: v.moves}
	}
	plan, err := targets.Decode(old.Plan)
	if err != nil {
		return err
	}
	switch {
	case d.inputs[0].old.Kind == catalog.Table: // It has all the keys and rows that it had.
		d.next.Timings = slices.Clone(old.Timings)
		for i, t := range old.Timings {
			d.next.Timings[i].Frontier = targets.Frontier(t.Frontier)
		}
		return d.keep(plan)
	case old.Kind == catalog.Sink:
		return d.followAsSink(plan)
	}
	return d.followAsView(plan)
}

// isInlined reports whether plans have a copy of the object, and do not read it.
func (v version) isInlined() bool { return v.old.Plan == nil }

func (d *dependent) refuse(input version) *pgerr.Error { return exec.CannotFollow(input.next, d.old) }

func (d *dependent) checkColumns() error {
	for _, v := range d.inputs {
		if !slices.Contains(v.moves, catalog.Gone) {
			continue
		}
		read, err := d.columnsRead(d.old, v.old)
		if err != nil {
			return err
		}
		for _, position := range read {
			if c := v.old.Columns[position]; v.moves[position] == catalog.Gone {
				return d.refuse(v).Detailf("It reads the column %s %s, which the new version lacks.", c.Name, c.Type)
			}
		}
	}
	return nil
}

// columnsRead returns the positions of the columns that a dependent reads of a relation.
func (x *execution) columnsRead(o, relation *catalog.Object) (positions []int, _ error) {
	switch o.Kind {
	case catalog.Index:
		return o.Indexing.Columns, nil
	case catalog.Function: // What its body reads depends on each call.
		for position := range relation.Columns {
			positions = append(positions, position)
		}
		return positions, nil
	case catalog.PlainView:
		p := x.planning(x.catalog, x.statement)
		p.Unchecked = true
		q, err := p.QueryOf(o)
		if err != nil {
			return nil, err
		}
		return physical.OneShot(optimize.Query(q, x.Zone())).ColumnsRead(relation.ID), nil
	}
	plan, err := physical.Decode(o.Plan)
	if err != nil {
		return nil, err
	}
	return plan.ColumnsRead(relation.ID), nil
}

func (d *dependent) followAsIndex(view version) (err error) {
	sameName := func(a, b catalog.Column) bool { return a.Name == b.Name }
	if !view.rebuilt && slices.EqualFunc(view.old.Columns, view.next.Columns, sameName) {
		return nil
	}
	index, indexing := &d.next, *d.old.Indexing
	index.Indexing, index.Columns, indexing.Columns = &indexing, nil, nil
	index.Layout = catalog.Layout{}
	for place, position := range d.old.Indexing.Columns {
		indexing.Columns = append(indexing.Columns, view.moves[position])
		index.Layout.Orders = append(index.Layout.Orders, d.old.Layout.Order(place))
	}
	if indexing.Unique && view.next.IsDerived() && !isKey(view.next, indexing.Columns) {
		return d.refuse(view).Detailf("The new query does not make its columns unique.")
	}
	index.Layout.Key, index.Inlined = slices.Clone(indexing.Columns), []*catalog.Object{view.next}
	if index.Plan, err = physical.Encode(physical.Index(index, view.next)); err != nil {
		return err
	}
	d.rebuild(d.old, index)
	return nil
}

func isKey(o *catalog.Object, columns []int) bool {
	return logical.Translate(o.Keys, columns, columns) != nil
}

// wary returns the draft as a dependent must see it, to be able to take any difference.
func (d *dependent) wary() *catalog.Catalog {
	var views []*catalog.Object
	for _, v := range d.inputs {
		if view := *v.next; v.rebuilt {
			view.AppendOnly, view.Timings = false, nil
			views = append(views, &view)
		}
	}
	return d.draft.With(views...)
}

// reopen prepares to plan the dependent's own statement again, and returns a blank of it to plan into.
func (d *dependent) reopen(in *catalog.Catalog) (*planning, *catalog.Object, error) {
	o := &d.next
	statements, err := parser.Parse(o.SQL)
	if err != nil {
		return nil, nil, err
	}
	zone, err := types.LoadZone(o.Zone)
	blank := &catalog.Object{
		ID: o.ID, Kind: o.Kind, Parent: o.Parent, Name: o.Name, SQL: o.SQL, Zone: o.Zone, Path: o.Path,
		Access: o.Access, Comment: o.Comment, Remote: o.Remote,
	}
	stored := storedNames{catalog: in, definition: o, settled: true}
	if slices.ContainsFunc(d.inputs, version.isInlined) {
		// A plain view or function may name anything, since privileges are asked for only where it is used.
		stored.rights = []catalog.Rights{in.Author(o).Rights()}
		stored.replaced, stored.replacer = d.inlined, in.As(d.settings.Role)
	}
	binder := bind.New(stored, zone)
	p := &planning{names: names{d.Session, in}, Binder: binder, statement: statements[0]}
	return p, blank, err
}

// keep lets the dependent go on from its state, under a plan.
func (d *dependent) keep(plan *physical.Node) (err error) {
	d.next.Inlined = nil
	d.next.Plan, err = physical.Encode(plan)
	d.alter(d.old, &d.next)
	return err
}

func (d *dependent) followAsView(plan *physical.Node) error {
	// Nothing is gained by keeping the plan of one that has not been built.
	if _, wary, err := d.planView(d.wary()); err == nil && wary.SameAs(plan) && !d.block.Creates(d.old) {
		return d.keep(plan)
	}
	if err := d.refuseNewJob(); err != nil {
		return err
	}
	view, _, err := d.planView(d.draft)
	if err != nil {
		return d.refuse(d.inputs[0]).Detailf("Its query fails over the new version: %s.", pgerr.From(err).Message)
	}
	if len(view.LooksUp) > 0 && !d.discards && !d.block.Creates(d.old) {
		return exec.LostHistory(view, d.draft.Object(view.LooksUp[0])).
			Detailf("The view's lookups would be made again, in the rows that it has now.")
	}
	d.rebuild(d.old, view)
	return d.settleLegacy(view, d.old.Legacy != nil && !d.discards)
}

func (d *dependent) planView(in *catalog.Catalog) (*catalog.Object, *physical.Node, error) {
	p, view, err := d.reopen(in)
	if err != nil {
		return nil, nil, err
	}
	root, err := p.defineView(p.statement.Node.(*parser.CreateView), view)
	if err == nil {
		err = p.NoteUses(view)
	}
	if err != nil {
		return nil, nil, err
	}
	view.Uses, view.Columns, view.LooksUp = d.next.Uses, d.next.Columns, physical.LookedUp(root)
	view.Plan, err = physical.Encode(root)
	return view, root, err
}
