package bind

import (
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// exposed is a table to lock, and the columns in which a plan gives its whole rows.
type exposed struct {
	table   *catalog.Object
	columns []logical.Column
}

// exposing carries the rows of the tables under an item of FROM up through its views and subqueries, so that they
// can be locked after the outer query has chosen among them. It adds columns to the plan in place.
type exposing struct {
	*Binder
	clause logical.Strength
}

// item exposes the tables of the item that a column comes from.
func (e exposing) item(n logical.Node, column int) ([]exposed, error) {
	for _, input := range n.Inputs() {
		if logical.IndexOf(input.Columns(), column) >= 0 {
			tables, err := e.item(input, column)
			carry(n, tables)
			return tables, err
		}
	}
	return e.all(n)
}

// all exposes every table under a node.
func (e exposing) all(node logical.Node) ([]exposed, error) {
	switch n := node.(type) {
	case *logical.Scan:
		if n.Locking != nil {
			return nil, e.cannotReach("a query with a locking clause of its own")
		}
		if n.Relation.Kind != catalog.Table || n.Relation.IsDerived() {
			return nil, pgerr.New(pgerr.WrongObjectType, "cannot lock rows in %s %q", n.Relation.Kind, n.Relation.Name).
				Hintf("Only the rows of a table that takes writes can be locked.")
		}
		return []exposed{{n.Relation, n.Output}}, e.allow(n.Relation, catalog.Update)
	case *logical.Ref:
		return e.view(n)
	case *logical.Sort:
		if n.Cuts() {
			return nil, e.cannotReach("LIMIT, OFFSET or DISTINCT ON")
		}
	case *logical.Values, *logical.Filter, *logical.Project, *logical.Expand, *logical.Join:
	default:
		return nil, notAllowedWith(e.clause, "grouping, DISTINCT, windows or set operations in a view or subquery")
	}
	var all []exposed
	for side, input := range node.Inputs() {
		tables, err := e.all(input)
		if err != nil {
			return nil, err
		}
		j, joins := node.(*logical.Join)
		if joins && tables != nil && (j.Kind == logical.Full || j.Kind == logical.Left && side == 1) {
			return nil, errNullableSide(e.clause)
		}
		all = append(all, tables...)
	}
	carry(node, all)
	return all, nil
}

func (e exposing) view(ref *logical.Ref) ([]exposed, error) {
	isView := false
	for _, rows := range e.inlining.views {
		isView = isView || rows.Definition == ref.Definition
	}
	if !isView {
		return nil, e.cannotReach("a WITH query, a function or a volatile view")
	}
	tables, err := e.all(ref.Definition.Root)
	for i, t := range tables {
		tables[i].columns = e.ids.Copy(t.columns)
		ref.Sources, ref.Output = slices.Concat(ref.Sources, t.columns), slices.Concat(ref.Output, tables[i].columns)
	}
	return tables, err
}

// carry has a node pass on the rows that its input exposes. Only a projection would drop them.
func carry(n logical.Node, tables []exposed) {
	project, ok := n.(*logical.Project)
	for i := 0; ok && i < len(tables); i++ {
		for _, c := range tables[i].columns {
			if logical.IndexOf(project.Output, c.ID) < 0 {
				project.Output, project.Exprs = append(slices.Clip(project.Output), c), append(slices.Clip(project.Exprs), c.Ref())
			}
		}
	}
}

func (e exposing) cannotReach(what string) error {
	return pgerr.Unsupported("%s through %s", e.clause, what).
		Hintf("Put the clause in the query that names the table, or name the tables to lock with OF.")
}

func errNullableSide(clause logical.Strength) error {
	return pgerr.New(pgerr.FeatureNotSupported, "%s cannot be applied to the nullable side of an outer join", clause)
}
