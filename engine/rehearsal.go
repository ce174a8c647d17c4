package engine

import (
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/types"
)

// Rehearsal runs a pipeline's own SQL with stand-ins for its connectors. Their definitions are checked as ever, but a
// source then becomes a table for INSERT to fill, and a sink a materialized view of what its destination would hold.
// No connection is tried.
//
// Its sessions must take turns: only one may be running a statement.
type Rehearsal struct {
	// RealSources makes the sources that are created from now on read their connectors after all.
	RealSources bool

	engine *Engine
	// declared has the kind that each stand-in was created as.
	declared map[catalog.ID]catalog.Kind
}

// Rehearse starts a rehearsal.
func (e *Engine) Rehearse() *Rehearsal {
	return &Rehearsal{engine: e, declared: map[catalog.ID]catalog.Kind{}}
}

// rehearsalClient marks a session of a Rehearsal.
type rehearsalClient struct {
	Client
	rehearsal *Rehearsal
}

// rehearsal returns the Rehearsal whose session this is, or nil.
func (s *Session) rehearsal() *Rehearsal {
	client, _ := s.client.(rehearsalClient)
	return client.rehearsal
}

// Connect opens a session of the rehearsal.
func (r *Rehearsal) Connect(client Client) (*Session, error) {
	return r.engine.Connect(Superuser, DefaultDatabase, nil, rehearsalClient{client, r})
}

// AltersStandIn reports whether a statement would pause, resume or set the options of a connector that is not there.
// The caller is to pass over it.
func (r *Rehearsal) AltersStandIn(s *Session, stmt parser.Statement) bool {
	alter, ok := stmt.Node.(*parser.Alter)
	if !ok || alter.Added != nil {
		return false
	}
	now, err := s.now(stmt)
	if err != nil {
		return false // running it fails in the same way
	}
	defer now.Release()
	o, err := names{s, now.Catalog}.relationOfKind(alter.Name, catalog.Kind(alter.Kind))
	return o != nil && r.declared[o.ID] != "" && (err == nil || o.Kind == catalog.Table && alter.Kind == parser.Source)
}

// standsIn reports whether an object is in the place of one of another kind, and so answers to that kind's statements.
func (s *Session) standsIn(o *catalog.Object, kind catalog.Kind) bool {
	r := s.rehearsal()
	return r != nil && r.declared[o.ID] == kind
}

// isFixture reports whether an object is a table in the place of a source, or of a table that has one.
func (s *Session) isFixture(o *catalog.Object) bool {
	return s.standsIn(o, catalog.Source) || s.standsIn(o, catalog.Table)
}

// replaces reports whether a new object goes through standIn.
func (r *Rehearsal) replaces(o *catalog.Object) bool {
	return o.Kind != catalog.Source || !r.RealSources
}

// standIn takes the place of connecting a new object. It turns a source or sink into its stand-in.
func (r *Rehearsal) standIn(x *execution, o *catalog.Object) (err error) {
	double := &catalog.Object{ID: o.ID, Parent: o.Parent, Name: o.Name, Access: o.Access}
	switch o.Kind {
	case catalog.Source:
		double.Kind = catalog.Table
		err = r.fixture(x, o, double)
	case catalog.Sink:
		double.Kind = catalog.View
		err = capture(x, o, double)
	default:
		return nil
	}
	if err == nil {
		r.declared[o.ID], *o = o.Kind, *double
	}
	return err
}

// fixture defines the table that stands in for a source.
func (r *Rehearsal) fixture(x *execution, source, table *catalog.Object) error {
	bind.Fixture(source, table)
	if table.Forgets() && table.Watermark == nil {
		return errNothingToRetainBy
	}
	err := x.inClear(source, func(resolved *catalog.Object) (err error) {
		if limit, given := resolved.Connector.Options[endpoint.MaxFuture]; given {
			table.Watermark.MaxFuture = new(types.Interval)
			*table.Watermark.MaxFuture, err = intervalOption(endpoint.MaxFuture, limit)
		}
		return err
	})
	if err != nil {
		return err
	}
	table.SQL, table.Zone, r.declared[table.ID] = source.SQL, source.Zone, catalog.Table
	inheritNeeds(source, table)
	table.Plan, err = physical.Encode(physical.Table(table))
	return err
}

// capture defines the view that stands in for a sink. It has a view's own SQL, which is planned again if what it reads
// is replaced.
func capture(x *execution, sink, view *catalog.Object) error {
	statements, err := parser.Parse(parser.ViewOfSink(x.statement.Text))
	if err != nil {
		return err
	}
	p := x.planning(x.catalog, statements[0])
	if _, err := p.define(statements[0].Node, view); err != nil {
		return err
	}
	err = p.NoteUses(view)
	inheritNeeds(sink, view)
	return err
}

// inheritNeeds makes a stand-in depend on the secrets, connections and sinks that its connector names.
func inheritNeeds(o, double *catalog.Object) {
	for _, id := range o.Needs() {
		if !slices.Contains(double.Needs(), id) {
			double.Uses = append(double.Uses, catalog.Use{ID: id})
		}
	}
}
