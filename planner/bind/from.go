package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// input is a bound FROM clause, or an item of one.
type input struct {
	node logical.Node
	scope
}

func (b *Binder) from(items []*pg.Node) (input, error) {
	all := input{node: logical.Unit()}
	for i, item := range items {
		next, err := b.fromItem(item, all.scope)
		if err == nil && i > 0 {
			next, err = b.product(all, next)
		}
		if err != nil {
			return all, at(err, locationOf(item))
		}
		all = next
	}
	return all, nil
}

func (b *Binder) product(left, right input) (input, error) {
	names, err := left.beside(right.scope)
	if err == nil {
		err = b.used.join(names)
	}
	if expand, ok := right.node.(*logical.Expand); ok && logical.IsUnit(expand.Input) {
		// A function that is given each row on its left needs no join.
		return input{&logical.Expand{Input: left.node, Calls: expand.Calls, Ordinality: expand.Ordinality}, names}, err
	}
	return input{&logical.Join{Left: left.node, Right: right.node}, names}, err
}

// fromItem binds an item of FROM. If it is lateral, it can read what is on its left.
func (b *Binder) fromItem(item *pg.Node, left scope) (input, error) {
	switch n := item.Node.(type) {
	case *pg.Node_RangeVar:
		return b.namedRelation(n.RangeVar)
	case *pg.Node_RangeSubselect:
		if n.RangeSubselect.Lateral {
			defer b.in(left, "FROM").enclose()()
		}
		r, err := b.typedQuery(n.RangeSubselect.Subquery.GetSelectStmt())
		if err != nil {
			return input{}, err
		}
		return aliased(r.node, table{columns: r.columns}, n.RangeSubselect.Alias)
	case *pg.Node_JoinExpr:
		return b.join(n.JoinExpr, left)
	case *pg.Node_RangeFunction:
		return b.in(left, "functions in FROM").functionItem(n.RangeFunction)
	case *pg.Node_RangeTableSample:
		return b.sample(n.RangeTableSample)
	}
	return input{}, pgerr.Unsupported("XMLTABLE or JSON_TABLE")
}

func aliased(node logical.Node, t table, alias *pg.Alias) (_ input, err error) {
	if alias != nil {
		t.schema, t.name = "", alias.Aliasname
		t.columns, err = renamed(t.columns, t.name, words(alias.Colnames))
	}
	return input{node, scopeOf(t)}, err
}

func (b *Binder) namedRelation(name *pg.RangeVar) (input, error) {
	if definition := b.ctes.find(name); definition != nil {
		r, err := b.read(definition, name)
		if err != nil {
			return input{}, err
		}
		return aliased(r.node, table{name: name.Relname, columns: r.columns}, name.Alias)
	}
	object, schema, err := b.names.Relation(name)
	if err == nil {
		err = b.allow(object, catalog.Select)
	}
	switch {
	case err != nil:
	case object.Kind == catalog.Sink:
		err = pgerr.New(pgerr.WrongObjectType, "%q is a sink, which cannot be read", object.Name)
	case object.Sequencing != nil && (b.standing != "" || len(b.inlining.open) > 0):
		err = pgerr.Unsupported("reading a sequence in a view, sink or function").Hintf("A plain view can read pg_sequences.")
	case object.Kind == catalog.System && b.standing != "" && object.Name == catalog.Rejections.Name:
		if err = b.allow(catalog.Rejections, catalog.Select); err == nil {
			return b.scan(catalog.Rejections, schema, name.Alias)
		}
	case object.Kind == catalog.System && b.standing != "":
		err = pgerr.Unsupported("a %s over the system relation %s", b.standing, object.Name)
	case object.Kind == catalog.PlainView:
		b.use(object)
		return b.readView(object, name)
	default:
		b.use(object)
		return b.scan(object, schema, name.Alias)
	}
	return input{}, at(err, name.Location)
}

func (b *Binder) scan(object *catalog.Object, schema string, alias *pg.Alias) (input, error) {
	scan := &logical.Scan{Relation: object}
	var primaryKey []int
	for i, c := range object.Columns {
		column := b.ids.New(c.Name, c.Type)
		scan.Output, scan.Ordinals = append(scan.Output, column), append(scan.Ordinals, i)
		if object.KeyName != "" && slices.Contains(object.Layout.Key, i) {
			primaryKey = append(primaryKey, column.ID)
		}
	}
	node, t := b.asUsed(object, scan, scan.Output)
	t.schema, t.id, t.primaryKey = schema, object.ID, primaryKey
	return aliased(node, t, alias)
}

// where returns the input's plan filtered by a condition, which may be nil.
func (b *Binder) where(in input, condition *pg.Node, clause string) (logical.Node, error) {
	if condition == nil {
		return in.node, nil
	}
	e, err := b.in(in.scope, clause).condition(condition, clause)
	return logical.Where(in.node, e), err
}
