// Package plantest binds queries for the planner's tests, with no engine.
package plantest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/types"
)

// Tables is the bind.Names of some tables.
type Tables map[string]*catalog.Object

func (ts Tables) Functions(*pg.RangeVar) ([]*catalog.Object, error) { return nil, nil }
func (Tables) Use(o *catalog.Object) catalog.Use                    { return catalog.UseOf(o, "public") }
func (ts Tables) Within(*catalog.Object) bind.Names                 { return ts }

func (ts Tables) Relation(name *pg.RangeVar) (*catalog.Object, string, error) {
	if ts[name.Relname] == nil {
		return nil, "", fmt.Errorf("no table %s", name.Relname)
	}
	return ts[name.Relname], catalog.PublicSchema, nil
}

// Create makes a table of each statement.
func Create(t *testing.T, schema []string) Tables {
	ts := Tables{}
	for i, sql := range schema {
		stmt := parse[*parser.CreateTable](t, sql)
		table := &catalog.Object{ID: catalog.FirstID + catalog.ID(i), Kind: catalog.Table, Zone: "UTC"}
		table.Name = stmt.Definition.Relation.Relname
		if err := bind.New(ts, time.UTC).Table(stmt, table); err != nil {
			t.Fatal(err)
		}
		table.Plan, _ = physical.Encode(physical.Table(table)) // plain data always marshals
		ts[table.Name] = table
	}
	return ts
}

func parse[Node any](t *testing.T, sql string) Node {
	statements, err := parser.Parse(sql)
	if err != nil {
		t.Fatal(err)
	}
	return statements[0].Node.(Node)
}

func (Tables) Type(name *pg.RangeVar) (*catalog.Object, error) {
	return nil, fmt.Errorf("no type is named %s", name.Relname)
}

func (Tables) TypeName(k types.Kind) string                    { return k.String() }
func (Tables) EnumValues(k types.Kind) *types.EnumValues       { return k.Published() }
func (Tables) CheckEnumValue(types.Kind, types.Enum) error     { return nil }
func (Tables) Allow(*catalog.Object, catalog.Privileges) error { return nil }

// Bind takes a query, or the statement that creates a materialized view.
func (ts Tables) Bind(t *testing.T, sql string, zone *time.Location) (logical.Query, error) {
	if !strings.HasPrefix(sql, "CREATE") {
		return bind.New(ts, zone).Query(parse[*pg.SelectStmt](t, sql))
	}
	view := parse[*parser.CreateView](t, sql)
	q, err := bind.New(ts, zone).Standing(view.Query, nil, &catalog.Object{Kind: catalog.View})
	q.OnClose = view.OnClose != nil
	return q, err
}
