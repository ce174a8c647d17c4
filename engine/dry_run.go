package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/analysis"
	"github.com/millrace-db/millrace/engine/reconcile"
	"github.com/millrace-db/millrace/engine/txn"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/planner/optimize"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/functions/system"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var _ system.Planner = sessionInfo{}

// PlanChanges is mr_catalog.plan_changes. It goes by the committed definitions.
func (s sessionInfo) PlanChanges(declarations string, partial bool) (types.JSON, error) {
	d, err := s.startDryRun()
	if err != nil {
		return "", err
	}
	defer d.Close()
	plan, err := json.Marshal(reconcile.Reconcile(d, declarations, partial))
	return types.JSON(plan), cmp.Or(context.Cause(s.ctx), d.broken, err)
}

// Analyse is mr_catalog.analyse. It goes by the committed definitions.
func (s sessionInfo) Analyse(text string) (types.JSON, error) {
	d, err := s.startDryRun()
	if err != nil {
		return "", err
	}
	defer d.Close()
	report, err := json.Marshal(analysis.Analyse(d, text))
	return types.JSON(report), cmp.Or(context.Cause(s.ctx), d.broken, err)
}

// dryRun is the reconcile.Draft: a session whose transaction has locks of its own, so that it holds up no one, and in
// which every table is empty, so that none is read. It changes nothing outside.
type dryRun struct {
	names
	ctx context.Context
	// broken is set if the draft could not go back, because another session changed the same definitions.
	broken error
}

func (x *execution) startDryRun() (*dryRun, error) {
	s := x.twin(checkClient{deafClient{}, &Checker{live: true}})
	b := s.open()
	b.Txn, b.explicit, b.readOnly = txn.NewManager(x.engine.clock).Begin(s.locks), true, false
	d := &dryRun{names: names{Session: s}, ctx: x.ctx}
	if err := d.refresh(); err != nil {
		s.Close()
		return nil, err
	}
	for _, o := range d.catalog.All() {
		if o.Kind == catalog.Table && !o.IsDerived() {
			b.Disregard(o)
		}
	}
	return d, nil
}

func (d *dryRun) refresh() error {
	now, err := d.block.Now()
	if err == nil {
		d.catalog = now.Catalog
		now.Release()
	}
	return err
}

func (d *dryRun) Catalog() *catalog.Catalog { return d.catalog }

func (d *dryRun) Run(stmt parser.Statement) error {
	err := d.run(stmt)
	if pgerr.Is(err, pgerr.Warning) {
		// Only its schema can give a new source its columns, and reading that changes nothing.
		offline := d.client
		d.client = deafClient{}
		err = d.run(stmt)
		d.client = offline
	}
	return cmp.Or(err, d.refresh())
}

func (d *dryRun) run(stmt parser.Statement) error {
	p, err := d.Prepare(stmt, nil, false)
	if err = cmp.Or(context.Cause(d.ctx), err); err == nil {
		_, err = d.Execute(d.ctx, p, nil, nil)
	}
	return err
}

func (d *dryRun) Check(stmt parser.Statement) ([]types.Column, error) {
	if defines(stmt) && !isOnlyPlanned(stmt.Node) {
		stmt.Node = withNoData(stmt.Node)
		return nil, d.Run(stmt)
	}
	p, err := d.Prepare(stmt, nil, true)
	if err != nil {
		return nil, err
	}
	return p.Columns, nil
}

func (d *dryRun) Define(change catalog.Change) error {
	d.block.Define(change)
	return d.refresh()
}

func (d *dryRun) Save() (restore func()) {
	saved, settings := d.block.Save(), d.settings
	return func() {
		d.block.Restore(saved)
		d.settings, d.broken = settings, cmp.Or(d.broken, d.refresh())
	}
}

func (d *dryRun) Blank(kind catalog.Kind, name *pg.RangeVar, create any) (*catalog.Object, error) {
	o := &catalog.Object{Kind: kind, Parent: d.database.ID, Name: name.Relname}
	if kind == catalog.Schema {
		return o, nil
	}
	schema, err := d.schemaToCreateIn(name)
	if err != nil {
		return nil, err
	}
	o.Parent = schema.ID
	if err := d.mayCompare(o); err != nil {
		return nil, err
	}
	if function, ok := create.(*pg.CreateFunctionStmt); ok {
		err = d.planning(d.catalog, parser.Statement{}).FunctionHead(function, o)
	}
	return o, err
}

// mayCompare fails if a blank's namesake has a secret or options, and is another role's. A plan with no step would
// confirm a guess at those.
func (d *dryRun) mayCompare(blank *catalog.Object) error {
	if blank.Kind == catalog.Function {
		return nil
	}
	if old := d.catalog.Namesake(blank); old != nil && (old.Kind == catalog.Secret || hasOptions(old) ||
		d.mayInspect(old) != nil) {
		return d.actor().NeedOwner(old)
	}
	return nil
}

func (d *dryRun) Relation(name *pg.RangeVar) (*catalog.Object, error) {
	o, _, err := d.lookup(name)
	return o, err
}

func (d *dryRun) Unseal(sealed []byte) (string, error) { return d.engine.key.Open(sealed) }

func (d *dryRun) Fingerprint(o *catalog.Object) (uint64, error) {
	root, err := d.planAgain(o)
	if err != nil {
		return 0, err
	}
	return root.Fingerprints()[root], nil
}

// planAgain plans the query of a stored view or sink, under the names that it was written with.
func (d *dryRun) planAgain(o *catalog.Object) (*physical.Node, error) {
	statements, err := parser.Parse(o.SQL)
	if err != nil {
		return nil, err
	}
	zone, err := types.LoadZone(o.Zone)
	if err != nil {
		return nil, err
	}
	binder := bind.New(storedNames{catalog: d.catalog, definition: o}, zone)
	p := &planning{names: d.names, Binder: binder, statement: statements[0]}
	blank := &catalog.Object{Kind: o.Kind, Zone: o.Zone, Remote: o.Remote}
	switch stmt := statements[0].Node.(type) {
	case *parser.CreateView:
		return p.defineView(stmt, blank)
	case *parser.CreateSink:
		q, err := p.standing(stmt.Query, nil, stmt.OnClose, blank)
		if err != nil {
			return nil, err
		}
		return physical.Sink(q, &physical.Log{}), nil
	}
	q, err := p.QueryOf(o)
	if err != nil {
		return nil, err
	}
	return physical.OneShot(optimize.Query(q, zone)), nil
}

// deafClient is the client of a session whose notices are about what is only being tried.
type deafClient struct{}

func (deafClient) Notice(string, *pgerr.Error)               {}
func (deafClient) CopyIn(bool, int) (io.Reader, error)       { return nil, errors.ErrUnsupported }
func (deafClient) CopyOut(bool, int) (io.WriteCloser, error) { return nil, errors.ErrUnsupported }
