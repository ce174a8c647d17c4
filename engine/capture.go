package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/registry"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// describeTimeout bounds the look at an upstream table, which planning cannot cancel.
const describeTimeout = 30 * time.Second

// defineCapture makes a new source one that captures a table, with the others of its connection.
func (p *planning) defineCapture(stmt *parser.CreateSource, spec *connectors.Spec, o *catalog.Object) error {
	if o.Feeds == 0 {
		return pgerr.Unsupported("a source with the connector %s", spec.Name).At(stmt.Name.Location).
			Hintf("Its rows can change or go, so write CREATE TABLE.")
	}
	c := o.Connector
	c.Captures, o.AppendOnly = true, false
	connection := p.catalog.Object(c.Indirect.Connection)
	if connection == nil {
		return nil
	}
	c.Identity = connection.Connector.Identity
	isSibling := func(other *catalog.Object) bool {
		return other.Kind == catalog.Source && other.Connector.Indirect.Connection == connection.ID &&
			other.Connector.Captures
	}
	if sibling := p.catalog.Any(isSibling); sibling != nil {
		c.Identity = sibling.Connector.Identity
		if p.catalog.Any(func(other *catalog.Object) bool { return isSibling(other) && !other.Connector.Paused }) == nil {
			return errCapturePaused(sibling)
		}
	}
	return p.checkOwnOptions(o, stmt.Options)
}

// errCapturePaused keeps a restored copy, whose tables are paused, from its original's slot.
func errCapturePaused(source *catalog.Object) error {
	return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "cannot take a snapshot while table %s is paused", source.Name).
		Hintf("Use ALTER TABLE ... RESUME first.")
}

// checkOwnOptions refuses to a captured table the options that are its connection's to give.
func (n names) checkOwnOptions(o *catalog.Object, options []parser.Option) error {
	connection := n.catalog.Object(o.Connector.Indirect.Connection)
	spec, err := endpoint.Spec(o)
	if err != nil || connection == nil || !o.Connector.Captures {
		return err
	}
	for _, option := range options {
		if declared(spec.ConnectionOptions, option.Name.Text).Name != "" {
			return pgerr.New(pgerr.InvalidParameterValue, "option %q belongs in %s", option.Name.Text, connection).
				At(option.Name.Location).Hintf("All the tables of a connection follow one log.")
		}
	}
	return nil
}

// withUpstreamColumns completes a statement with the columns and the key of the table that it captures, or checks those
// that it declares.
func (s *Session) withUpstreamColumns(stmt *parser.CreateSource, o *catalog.Object) (*parser.CreateSource, error) {
	switch c, r := s.checker(), s.rehearsal(); {
	case c == nil && (r == nil || !r.replaces(o)):
	case declaresColumns(stmt) && (stmt.PrimaryKey != nil || c == nil || !c.live):
		return stmt, nil
	case c == nil || !c.live:
		return stmt, s.mayDescribe(o)
	default:
		if committed := s.capturedAs(o); committed != nil {
			return asCommitted(stmt, committed), nil
		}
	}
	columns, key, err := describeUpstream(o)
	if err != nil {
		return stmt, err
	}
	if spec, _ := registry.Find(o.Connector.Name); spec.CaselessColumns { // describing has found it
		respell(columns, key, stmt.Columns)
	}
	completed := new(*stmt)
	if !declaresColumns(stmt) {
		completed = withColumns(stmt, columns)
	}
	var read []string
	for _, c := range completed.Columns {
		if c.Generated != nil {
			continue
		}
		if read = append(read, c.Name.Text); !hasColumn(columns, c.Name.Text) {
			return stmt, errNotUpstream(c.Name.Text, columns).At(c.Name.Location)
		}
	}
	if stmt.PrimaryKey != nil {
		var declared []string
		for _, name := range stmt.PrimaryKey.Keys {
			declared = append(declared, name.GetString_().GetSval())
		}
		if err := checkUpstreamKey(declared, key); err != nil {
			return stmt, err.At(stmt.PrimaryKey.Location)
		}
		return completed, nil
	}
	for _, name := range key {
		if !slices.Contains(read, name) {
			return stmt, pgerr.New(pgerr.InvalidTableDefinition, "the column %q is missing", name).At(stmt.Name.Location).
				Detailf("It is in the key of the upstream table, by which changes are told.")
		}
	}
	return withKey(completed, key), nil
}

func withKey(stmt *parser.CreateSource, key []string) *parser.CreateSource {
	if key == nil || stmt.PrimaryKey != nil {
		return stmt
	}
	completed := *stmt
	completed.PrimaryKey = &pg.Constraint{Contype: pg.ConstrType_CONSTR_PRIMARY, Location: stmt.Name.Location}
	for _, name := range key {
		completed.PrimaryKey.Keys = append(completed.PrimaryKey.Keys, pg.MakeStrNode(name))
	}
	return &completed
}

// capturedAs returns the source of the committed table that has the name of a new one, if that is captured.
func (s *Session) capturedAs(o *catalog.Object) *catalog.Object {
	now := s.engine.clock.Now()
	now.Release()
	table := now.Catalog.Find(o.Parent, o.Name)
	if table == nil || table.Kind != catalog.Table || !table.IsDerived() {
		return nil
	}
	if source := now.Catalog.Object(table.Inputs[0]); source.Connector.Captures {
		return source
	}
	return nil
}

// asCommitted fills in what a declaration leaves to upstream from the table that it has made, so that a plan does not
// change when upstream does.
func asCommitted(stmt *parser.CreateSource, source *catalog.Object) *parser.CreateSource {
	if !declaresColumns(stmt) {
		var found []types.Column
		for _, c := range source.Columns {
			if c.Generated == nil && !c.Hidden {
				found = append(found, c.Column)
			}
		}
		stmt = withColumns(stmt, found)
	}
	if source.Keys == nil {
		return stmt
	}
	return withKey(stmt, source.NamesOf(source.Keys[0]))
}

func describeUpstream(resolved *catalog.Object) ([]types.Column, []string, error) {
	upstream, err := endpoint.Upstream(resolved)
	if err != nil {
		return nil, nil, err
	}
	defer upstream.Close()
	ctx, cancel := context.WithTimeout(context.Background(), describeTimeout)
	defer cancel()
	return upstream.Describe(ctx, resolved.Connector.Options)
}

// respell gives upstream's names the case in which they are declared.
func respell(columns []types.Column, key []string, declared []parser.SourceColumn) {
	spelling := map[string]string{}
	for _, c := range declared {
		if c.Generated == nil {
			spelling[strings.ToLower(c.Name.Text)] = c.Name.Text
		}
	}
	for i, c := range columns {
		columns[i].Name = cmp.Or(spelling[strings.ToLower(c.Name)], c.Name)
	}
	for i, name := range key {
		key[i] = cmp.Or(spelling[strings.ToLower(name)], name)
	}
}

func hasColumn(columns []types.Column, name string) bool {
	return slices.ContainsFunc(columns, func(c types.Column) bool { return c.Name == name })
}

func errNotUpstream(name string, columns []types.Column) *pgerr.Error {
	var names []string
	for _, c := range columns {
		names = append(names, c.Name)
	}
	return pgerr.New(pgerr.UndefinedColumn, "the upstream table has no column %q to capture", name).Suggest(name, names)
}

func checkUpstreamKey(own, upstream []string) *pgerr.Error {
	if slices.Equal(slices.Sorted(slices.Values(own)), slices.Sorted(slices.Values(upstream))) {
		return nil
	}
	err := pgerr.New(pgerr.InvalidTableDefinition, "the primary key is not that of the upstream table")
	if upstream == nil {
		return err.Detailf("That has none.")
	}
	return err.Detailf("That is (%s).", strings.Join(upstream, ", "))
}

// resnapshot reads a captured table again, under the definition of a copy of its source. The table is replaced by one
// that a new source feeds, so it serves meanwhile, and what reads it is then given the difference.
func (x *execution) resnapshot(old *catalog.Object, source catalog.Object) (err error) {
	if !old.Connector.Captures {
		return pgerr.New(pgerr.WrongObjectType, "%q is not a captured table", old.Name).
			Hintf("RESNAPSHOT is for the connectors postgres-cdc and mysql-cdc.")
	}
	if old.Connector.Paused {
		return errCapturePaused(old)
	}
	source.ID = x.engine.lastID.Add(1)
	committed := x.catalog.Object(old.Feeds)
	table := *committed
	table.Columns = nil
	if table.Plan, err = physical.Encode(physical.Fed(&table, &source, x.catalog)); err != nil {
		return err
	}
	copy(table.Columns, committed.Columns)
	table.KeyName = committed.KeyName
	r := x.replacing()
	r.change = catalog.Change{Dropped: []*catalog.Object{old}, Added: []*catalog.Object{&source}}
	r.draft = r.draft.With(&source)
	r.rebuild(committed, &table)
	return r.finish(committed)
}
