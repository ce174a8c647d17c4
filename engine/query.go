package engine

import (
	"cmp"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/system"
	"github.com/millrace-db/millrace/engine/txn"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/exec/operator"
	"github.com/millrace-db/millrace/exec/rejects"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/planner/optimize"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

func (p *planning) planSelect(stmt *pg.SelectStmt) (plan, error) {
	q, err := p.Query(stmt)
	if err != nil {
		return plan{}, err
	}
	p.origins = originsOf(q)
	root := p.oneShot(q)
	return plan{columnsOf(q), func(x *execution) (string, error) {
		var rows int
		err := x.query(root, x.output(&rows))
		return "SELECT " + strconv.Itoa(rows), err
	}}, nil
}

func (p *planning) oneShot(q logical.Query) *physical.Node {
	p.locking = logical.AppendLockings(p.locking, q)
	root := physical.OneShot(optimize.OneShot(q, p.Zone()))
	physical.ChooseAccess(root, p.catalog)
	if p.explains() {
		p.showCandidates(root)
	}
	return root
}

func columnsOf(q logical.Query) []types.Column {
	columns := make([]types.Column, len(q.Columns))
	for i, c := range q.Columns {
		columns[i] = c.Column
	}
	return columns
}

// query runs a one-shot plan, reading every relation at one epoch.
func (x *execution) query(root *physical.Node, emit operator.Emit) error {
	if x.engine.options.Bounded && x.readsViews(root) {
		if err := x.engine.catchUp(x.ctx); err != nil {
			return err
		}
		if err := x.advance(root); err != nil {
			return err
		}
	}
	if x.lockings != nil {
		if err := x.lockRows(root); err != nil {
			return err
		}
	}
	return x.read(root, emit)
}

// read is query for a plan that has the locks it needs.
func (x *execution) read(root *physical.Node, emit operator.Emit) error {
	x.block.queried = true
	x.block.Pin(&x.now)
	r := &reading{execution: x, txn: x.block.Txn}
	return exec.Query{
		Env: x.env, Scan: r.scan, Memory: &x.memory, Workers: x.engine.options.Workers, Stored: r.stored, Detach: x.detach,
	}.Run(x.ctx, root, emit)
}

// detach returns an environment that does not change with the session, which goes on while a portal is suspended.
func (x *execution) detach() *expr.Env {
	session, env := *x.Session, *x.env
	env.Session = sessionInfo{&execution{names: names{&session, x.catalog}, ctx: x.ctx}}
	return &env
}

// readsViews is false for a write that looks at none, which so can fill a table before the sources are read.
func (x *execution) readsViews(root *physical.Node) bool {
	_, reads := x.statement.Node.(*pg.SelectStmt)
	root.Walk(func(n *physical.Node) {
		scan, ok := n.Op.(*physical.Scan)
		reads = reads || ok && (scan.Object.IsDerived() || scan.Object.Kind == catalog.System)
	})
	return reads
}

// advance moves the statement to the latest epoch, provided that the relations it reads still exist.
func (x *execution) advance(root *physical.Node) error {
	latest, err := x.block.Now()
	if err != nil {
		return err
	}
	x.now.Release()
	x.now, x.catalog = latest, latest.Catalog
	return x.checkExistence(root)
}

func (x *execution) checkExistence(root *physical.Node) (err error) {
	root.Walk(func(n *physical.Node) {
		switch scan, ok := n.Op.(*physical.Scan); {
		case !ok || scan.Object.Kind == catalog.System || x.catalog.Has(scan.Object):
		case x.catalog.Object(scan.Relation) == nil:
			err = catalog.Conflict("%s was dropped", scan.Object)
		default:
			err = txn.ErrReshaped
		}
	})
	return err
}

// reading supplies the rows of relations to one query.
type reading struct {
	*execution
	txn *txn.Txn
	// warned holds the relations whose missing rows the client has been told of.
	warned map[catalog.ID]bool
}

func (r *reading) scan(scan *physical.Scan, emit operator.Emit) error {
	o := r.objectOf(scan)
	switch {
	case r.isStored(o, scan):
		rows, err := r.open(o, scan)
		if err != nil {
			return err
		}
		return rows.Read(emit)
	case scan.Index != nil && !r.txn.CanUse(r.now, scan.Index), r.isOutdated(o) && len(scan.Order.Key) > 0:
		return exec.Query{Env: r.env, Scan: r.scan, Memory: &r.memory}.Run(r.ctx, scan.Unaided(), emit)
	case r.supplied[o] != nil:
		return emit(r.supplied[o].Pick(scan.Columns))
	case r.lockings[o] != nil:
		for _, rows := range r.locked[o] {
			if err := emit(rows.Pick(scan.Columns)); err != nil {
				return err
			}
		}
		return nil
	case o.Kind == catalog.System:
		rows, err := system.Rows(o, scan.Columns, r.subjectAt(r.now))
		if err != nil || rows.Len() == 0 {
			return err
		}
		return emit(rows.Pick(scan.Columns))
	case o.Kind == catalog.Source:
		return r.readSource(o, scan.Columns, emit)
	}
	return r.recompute(o, func(b *batch.Batch) error { return emit(b.Pick(scan.Columns)) })
}

func (r *reading) objectOf(scan *physical.Scan) *catalog.Object {
	if scan.Object != nil {
		return scan.Object
	}
	return r.catalog.Object(scan.Relation)
}

// isOutdated reports whether a relation is a view that must be answered from its plan.
func (r *reading) isOutdated(o *catalog.Object) bool {
	return o.IsDerived() && r.txn.Outdates(r.now, o) && (!o.Historic || r.txn.Precedes(o))
}

// isStored reports whether a scan can read the store as it was planned to.
func (r *reading) isStored(o *catalog.Object, scan *physical.Scan) bool {
	return o.Kind != catalog.System && o.Kind != catalog.Source && r.supplied[o] == nil && !r.isOutdated(o) &&
		(scan.Index == nil || r.txn.CanUse(r.now, scan.Index))
}

func (r *reading) stored(scan *physical.Scan) (relation.Extent, error) {
	if o := r.objectOf(scan); r.isStored(o, scan) {
		return r.open(o, scan)
	}
	return relation.Extent{}, nil
}

func (r *reading) open(o *catalog.Object, scan *physical.Scan) (relation.Extent, error) {
	if err := r.txn.MayRead(o); err != nil {
		return relation.Extent{}, err
	}
	if o.IsDerived() {
		if err := r.checkView(o); err != nil {
			return relation.Extent{}, err
		}
	}
	store := cmp.Or(scan.Index, o)
	rows := relation.NewExtent(r.txn.Rows(r.now.Snapshot, store), store, scan, r.env)
	r.txn.NoteRead(r.catalog, store, rows)
	return rows, nil
}

// recompute answers a view from its plan.
func (r *reading) recompute(view *catalog.Object, emit operator.Emit) error {
	if view.Remote != nil {
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "%s runs on Flink, and has no rows until it is committed", view)
	}
	root, err := physical.Decode(view.Plan)
	if err != nil {
		return err
	}
	q := exec.Query{Memory: &r.memory, Scan: func(scan *physical.Scan, emit operator.Emit) error {
		if o := r.catalog.Object(scan.Relation); o.Kind == catalog.Source && !r.txn.Creates(view) {
			return r.replaySource(o, scan.Columns, emit)
		}
		return r.scan(scan, emit)
	}}
	if q.Env, err = exec.EnvOf(view); err != nil {
		return err
	}
	q.Watermark = exec.StoredWatermarks(r.now.Snapshot, r.catalog, int64(r.env.TransactionTime))
	if view.SkipErrors {
		q.Skip = func(cause error) { r.warnSkipped(view, cause) }
	}
	if !root.Op.(*physical.Store).Upserts {
		root = root.Inputs[0]
	}
	return q.Run(r.ctx, root, emit)
}

// checkView raises or warns of what is wrong with a view, or with any that it is computed from.
func (r *reading) checkView(view *catalog.Object) error {
	for _, o := range r.catalog.Upstream(view) {
		if !o.IsDerived() {
			continue
		}
		if err := rejects.Stopped(r.now.Snapshot, o); err != nil {
			return err
		}
		switch failing, err := rejects.ErrorRows(r.now.Snapshot, o.ID, 1); {
		case err != nil:
			return err
		case len(failing) == 0:
		case o.SkipErrors:
			r.warnSkipped(o, failing[0].Err)
		case !r.actor().SeesFailures(o):
			return pgerr.New(failing[0].Err.Code, "an expression of %s fails on a row", o).
				Hintf("A role that may read its inputs is told why.")
		default:
			return failing[0].Err.Wheref("%s, on the row (%s)", o, failing[0].Row).
				Hintf("The view can be read again once the row is corrected. mr_catalog.rejected_rows lists such rows.")
		}
	}
	return nil
}

func (r *reading) warnSkipped(view *catalog.Object, cause error) {
	warning := pgerr.New(pgerr.Warning, "%s leaves out rows on which an expression fails", view)
	if r.actor().SeesFailures(view) {
		warning = pgerr.New(pgerr.Warning, "%s: %v", warning.Message, cause).Hintf("mr_catalog.rejected_rows lists them.")
	}
	r.warnOnce(view, warning)
}

func (r *reading) warnOnce(o *catalog.Object, warning *pgerr.Error) {
	if r.warned == nil {
		r.warned = map[catalog.ID]bool{}
	}
	if !r.warned[o.ID] {
		r.warned[o.ID] = true
		r.warn(warning)
	}
}
