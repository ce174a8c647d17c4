package engine

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/engine/spell"
	"github.com/millrace-db/millrace/engine/system"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

func (p *planning) planShowSetting(stmt *pg.VariableShowStmt) (plan, error) {
	spelling, _, err := p.setting(stmt.Name)
	return textPlan("SHOW", []string{spelling}, func(x *execution) ([][]string, error) {
		_, value, err := x.setting(stmt.Name)
		return [][]string{{value}}, err
	}), err
}

// planShowObjects lists the names of the objects of a kind, with what tells those of one name apart.
func planShowObjects(stmt *parser.ShowObjects) plan {
	columns := []string{"name"}
	switch catalog.Kind(stmt.Kind) {
	case catalog.Function:
		columns = append(columns, "arguments", "result")
	case catalog.Kind(parser.Column):
		columns = append(columns, "type", "nullable", "comment")
	}
	return textPlan("SHOW", columns, func(x *execution) (rows [][]string, err error) {
		if stmt.Kind == parser.Column {
			rows, err = x.shownColumns(stmt.From)
		} else {
			rows, err = x.shownObjects(catalog.Kind(stmt.Kind), stmt.From)
		}
		if err != nil || stmt.Like == nil {
			return rows, err
		}
		return x.namedLike(rows, *stmt.Like)
	})
}

// printer spells definitions for this session to read.
func (x *execution) printer() spell.Printer {
	return spell.Printer{Catalog: x.catalog, Path: x.searched(true), Zone: x.Zone()}
}

func (x *execution) shownColumns(name *pg.RangeVar) (rows [][]string, _ error) {
	o, _, err := x.Relation(name)
	if err != nil {
		return nil, err
	}
	for _, c := range o.Columns[:len(o.Visible())] {
		rows = append(rows, []string{c.Name, x.printer().Type(c.Type), strconv.FormatBool(!c.NotNull), c.Comment})
	}
	return rows, nil
}

func (x *execution) shownObjects(kind catalog.Kind, from *pg.RangeVar) (rows [][]string, _ error) {
	if from != nil && from.Schemaname == "" && slices.Contains(system.Schemas, from.Relname) && kind != catalog.Function {
		for _, name := range system.NamesIn(from.Relname, kind) {
			rows = append(rows, []string{name})
		}
		return rows, nil
	}
	objects, err := x.listed(kind, from)
	for _, o := range objects {
		switch {
		case kind == catalog.Index && o.KeyName != "" && o.Kind == catalog.Table:
			rows = append(rows, []string{o.KeyName})
		case o.Kind != kind || o.Feeds != 0 || kind == catalog.Schema && catalog.IsTemporarySchema(o.Name):
		case kind == catalog.Function:
			rows = append(rows, []string{o.Name, x.printer().IdentityArguments(o), x.printer().Result(o)})
		default:
			rows = append(rows, []string{o.Name})
		}
	}
	slices.SortFunc(rows, slices.Compare)
	return slices.CompactFunc(rows, slices.Equal), err
}

// listed returns the objects among which SHOW looks. With no FROM, those in schemas are the ones on the search path.
func (x *execution) listed(kind catalog.Kind, from *pg.RangeVar) (objects []*catalog.Object, _ error) {
	parents := x.path()
	switch {
	case kind == catalog.Database || kind == catalog.Role:
		return x.catalog.Children(catalog.Root), nil
	case kind == catalog.Schema:
		return x.catalog.Children(x.database.ID), nil
	case from != nil:
		if relation, _, err := x.lookup(from); kind == catalog.Index && (err == nil || from.Schemaname != "") {
			if err != nil {
				return nil, err
			}
			return append([]*catalog.Object{relation}, x.catalog.Indexes(relation)...), nil
		}
		schema, err := x.schemaNamed(from.Relname)
		if err = cmp.Or(err, x.mayEnter(schema)); err != nil {
			return nil, pgerr.From(err).At(from.Location)
		}
		parents = []*catalog.Object{schema}
	}
	for _, parent := range parents {
		objects = append(objects, x.catalog.Children(parent.ID)...)
	}
	return objects, nil
}

// namedLike keeps the rows whose first value matches a pattern of LIKE.
func (x *execution) namedLike(rows [][]string, pattern string) (kept [][]string, _ error) {
	like, err := functions.ResolveOperator("~~", []types.Kind{types.Text, types.Text})
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		matches, err := expr.Scalar(x.env, expr.Apply(like, expr.Literal(row[0]), expr.Literal(pattern)))
		if err != nil {
			return nil, err
		}
		if expr.ConstantOf(matches, types.Bool.Type()).IsConstant(true) {
			kept = append(kept, row)
		}
	}
	return kept, nil
}

func planShowCreate(stmt *parser.ShowCreate) plan {
	if stmt.Kind == parser.All {
		return textPlan("SHOW", []string{"create_sql"}, func(x *execution) ([][]string, error) { return x.dump(stmt) })
	}
	return textPlan("SHOW", []string{"name", "create_sql"}, func(x *execution) ([][]string, error) {
		s := subject{kind: catalog.Kind(stmt.Kind), name: stmt.Name, written: stmt.Function}
		if table := x.keyOwnerNamed(s); table != nil {
			return [][]string{{table.KeyName, x.printer().Index(table)}}, nil
		}
		o, err := x.toShow(s)
		if err != nil {
			return nil, err
		}
		statements, err := x.printer().Create(o)
		return [][]string{{o.Name, strings.Join(statements, ";\n")}}, err
	})
}

func (x *execution) toShow(s subject) (*catalog.Object, error) {
	if s.kind == catalog.Role {
		spec := &pg.RoleSpec{Roletype: pg.RoleSpecType_ROLESPEC_CSTRING, Rolename: s.name.Relname, Location: s.name.Location}
		return x.editor().Role(spec)
	}
	o, err := x.locate(s)
	if err != nil {
		return nil, err
	}
	return o, x.mayInspect(o)
}

var truths = []string{"true", "false"}

var dumpOptions = []connectors.Option{
	{Name: "owners", OneOf: truths}, {Name: "privileges", OneOf: truths}, {Name: "roles", OneOf: truths},
}

// dump runs SHOW CREATE ALL. Being one statement, it sees one catalog.
func (x *execution) dump(stmt *parser.ShowCreate) (rows [][]string, _ error) {
	options, err := connectors.Resolve(dumpOptions, optionValues(stmt.Options))
	if err != nil {
		return nil, atOption(err, stmt.Options)
	}
	scope := spell.Scope{
		Database: x.ownDatabase(), Shows: func(o *catalog.Object) bool { return x.mayInspect(x.catalog.Whole(o)) == nil },
		Owners: options["owners"] != "false", Privileges: options["privileges"] != "false", Roles: options["roles"] == "true",
	}
	for _, name := range stmt.Schemas {
		schema, err := x.schemaNamed(name.Text)
		if err != nil {
			return nil, pgerr.From(err).At(name.Location)
		}
		scope.Schemas = append(scope.Schemas, schema)
	}
	script, err := spell.Dump(x.catalog, scope)
	for _, remark := range script.Remarks {
		x.warn(pgerr.New(pgerr.Warning, "%s", remark))
	}
	for _, statement := range script.Statements {
		rows = append(rows, []string{statement})
	}
	return rows, err
}
