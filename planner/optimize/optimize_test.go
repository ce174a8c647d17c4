package optimize_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/planner/optimize"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/types"
)

var schema = []string{
	"CREATE TABLE customer (id int PRIMARY KEY, name text, region text)",
	"CREATE TABLE sale (sale_id int PRIMARY KEY, buyer int, item int, quantity int, amount numeric, tax numeric(6, 2))",
	"CREATE TABLE product (sku int, stock int, weight float8)",
	"CREATE TABLE click (who int, page text, at timestamptz, WATERMARK FOR at AS at) APPEND ONLY",
	"CREATE TABLE payment (payer int, paid numeric, paid_at timestamptz, WATERMARK FOR paid_at AS paid_at) APPEND ONLY",
}

// TestRules runs the file in testdata that is named after each rule. Regenerate them with -rewrite.
// The command opt takes a query or a view through the earlier rules, and shows its plan before and after this one.
func TestRules(t *testing.T) {
	names := createTables(t)
	for i, rule := range optimize.Rules {
		t.Run(rule.Name, func(t *testing.T) {
			datadriven.RunTest(t, filepath.Join("testdata", rule.Name), func(t *testing.T, d *datadriven.TestData) string {
				if d.Cmd != "opt" {
					d.Fatalf(t, "unknown command %s", d.Cmd)
				}
				q, err := bindQuery(t, names, d.Input)
				if err != nil {
					d.Fatalf(t, "%v", err)
				}
				for _, earlier := range optimize.Rules[:i] {
					q.Root = earlier.Apply(q, time.UTC)
				}
				before := logical.Format(q.Root)
				after := logical.Format(rule.Apply(q, time.UTC))
				if after == before {
					return section("unchanged", before)
				}
				return section("before", before) + section("after", after)
			})
		})
	}
}

func bindQuery(t *testing.T, names tables, sql string) (logical.Query, error) {
	if !strings.HasPrefix(sql, "CREATE") {
		return bind.New(names, time.UTC).Query(parse[*pg.SelectStmt](t, sql))
	}
	view := parse[*parser.CreateView](t, sql)
	q, err := bind.New(names, time.UTC).Standing(view.Query, nil, &catalog.Object{Kind: catalog.View})
	q.OnClose = view.OnClose != nil
	return q, err
}

func section(title, plan string) string {
	return title + ":\n  " + strings.ReplaceAll(strings.TrimSpace(plan), "\n", "\n  ") + "\n"
}

type tables map[string]*catalog.Object

func (ts tables) Functions(*pg.RangeVar) ([]*catalog.Object, error) { return nil, nil }
func (tables) Use(o *catalog.Object) catalog.Use                    { return catalog.UseOf(o, "public") }
func (ts tables) Within(*catalog.Object) bind.Names                 { return ts }

func (ts tables) Relation(name *pg.RangeVar) (*catalog.Object, string, error) {
	if ts[name.Relname] == nil {
		return nil, "", fmt.Errorf("no table %s", name.Relname)
	}
	return ts[name.Relname], catalog.PublicSchema, nil
}

func createTables(t *testing.T) tables {
	ts := tables{}
	for i, sql := range schema {
		stmt := parse[*parser.CreateTable](t, sql)
		table := &catalog.Object{ID: catalog.FirstID + catalog.ID(i), Kind: catalog.Table, Name: stmt.Definition.Relation.Relname}
		if err := bind.New(ts, time.UTC).Table(stmt, table); err != nil {
			t.Fatal(err)
		}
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

func (tables) Type(name *pg.RangeVar) (*catalog.Object, error) {
	return nil, fmt.Errorf("no type is named %s", name.Relname)
}

func (tables) TypeName(k types.Kind) string                    { return k.String() }
func (tables) EnumValues(k types.Kind) *types.EnumValues       { return k.Published() }
func (tables) CheckEnumValue(types.Kind, types.Enum) error     { return nil }
func (tables) Allow(*catalog.Object, catalog.Privileges) error { return nil }
