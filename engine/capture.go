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
	for _, option := range stmt.Options {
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
	if r := s.rehearsal(); s.checker() != nil || r != nil && r.replaces(o) {
		if declaresColumns(stmt) {
			return stmt, nil
		}
		return stmt, s.mayDescribe(o)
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
	if key != nil {
		completed.PrimaryKey = &pg.Constraint{Contype: pg.ConstrType_CONSTR_PRIMARY, Location: stmt.Name.Location}
	}
	for _, name := range key {
		if !slices.Contains(read, name) {
			return stmt, pgerr.New(pgerr.InvalidTableDefinition, "the column %q is missing", name).At(stmt.Name.Location).
				Detailf("It is in the key of the upstream table, by which changes are told.")
		}
		completed.PrimaryKey.Keys = append(completed.PrimaryKey.Keys, pg.MakeStrNode(name))
	}
	return completed, nil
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
	source.ID, source.Connector = x.engine.lastID.Add(1), source.Connector.Clone()
	source.Connector.Paused = false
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
