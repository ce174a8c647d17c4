package bind

import (
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// draft is a bound query whose select list has not yet become a projection. A quoted literal or NULL in
// it is still untyped, so that a UNION or INSERT around the query can give it a type.
type draft struct {
	node    logical.Node
	targets []target
}

// target is an item of a select list.
type target struct {
	name     string
	value    *expr.Expr
	location int32
}

func draftOf(node logical.Node, columns []logical.Column) draft {
	d := draft{node: node}
	for _, c := range columns {
		d.targets = append(d.targets, target{c.Name, c.Ref(), -1})
	}
	return d
}

// project turns the select list into columns, taking what is still untyped as text.
func (b *Binder) project(d draft) (relation, error) {
	if err := b.used.carry(len(d.targets)); err != nil {
		return relation{}, err
	}
	project := &logical.Project{Input: d.node}
	for _, t := range d.targets {
		value, err := b.settle(t.value)
		if err != nil {
			return relation{}, at(err, t.location)
		}
		project.Output, project.Exprs = append(project.Output, b.ids.New(t.name, value.Type)), append(project.Exprs, value)
	}
	return relation{project, project.Output}, nil
}

func (b *Binder) typedQuery(stmt *pg.SelectStmt) (relation, error) {
	d, err := b.query(stmt)
	if err != nil {
		return relation{}, err
	}
	r, err := b.project(d)
	locks := func(n logical.Node) bool { return logical.HasExpr(n, logical.Locks) }
	if err == nil && b.standing != "" && logical.Contains(r.node, locks) {
		location := int32(-1)
		if i := slices.IndexFunc(d.targets, func(t target) bool { return logical.Locks(t.value) }); i >= 0 {
			location = d.targets[i].location
		}
		err = pgerr.Unsupported("an advisory lock in a %s", b.standing).At(location).
			Hintf("Only a session can hold one. Call the function in a SELECT of its own.")
	}
	return r, err
}

func (b *Binder) query(stmt *pg.SelectStmt) (d draft, err error) {
	defer func(outer *cte) { b.ctes = outer }(b.ctes)
	if b.used.queries++; b.used.queries > maxQueries {
		return d, errTooManyQueries
	}
	if err := refuse(-1, refusal{stmt.IntoClause != nil, "SELECT INTO"}); err != nil {
		return d, err
	}
	if len(stmt.LockingClause) > 0 {
		leave, err := b.enterLocking(stmt)
		if err != nil {
			return d, err
		}
		defer leave()
	}
	if err := b.with(stmt.WithClause); err != nil {
		return d, err
	}
	switch {
	case stmt.Larg != nil:
		d, err = b.setOperation(stmt)
	case stmt.ValuesLists != nil:
		d, err = b.values(stmt.ValuesLists)
	default:
		return b.simpleSelect(stmt)
	}
	if err != nil {
		return d, err
	}
	columns := d.node.Columns()
	order, err := b.in(scope{columns: columns}, "ORDER BY").orderBy(stmt.SortClause, d.targets)
	if err != nil {
		return d, err
	}
	return b.sorted(d, order, stmt)
}

func (d draft) location() int32 {
	if len(d.targets) == 0 {
		return -1
	}
	return d.targets[0].location
}

func (b *Binder) values(lists []*pg.Node) (draft, error) {
	if err := checkRowLengths(lists); err != nil {
		return draft{}, err
	}
	s, values := b.in(scope{}, "VALUES"), &logical.Values{}
	for _, list := range lists {
		row, err := s.exprs(list.GetList().Items)
		if err != nil {
			return draft{}, err
		}
		values.Rows = append(values.Rows, row)
	}
	for c, first := range lists[0].GetList().Items {
		column := make([]*expr.Expr, len(lists))
		for r, row := range values.Rows {
			column[r] = row[c]
		}
		column, t, err := b.unify("VALUES", column)
		if err != nil {
			return draft{}, at(err, locationOf(first))
		}
		for r, row := range values.Rows {
			row[c] = column[r]
		}
		values.Output = append(values.Output, b.ids.New(fmt.Sprintf("column%d", c+1), t))
	}
	return draftOf(values, values.Output), nil
}

func checkRowLengths(lists []*pg.Node) error {
	if len(lists[0].GetList().Items) > maxTargets {
		return errTooManyValues
	}
	for _, list := range lists {
		if items := list.GetList().Items; len(items) != len(lists[0].GetList().Items) {
			return pgerr.New(pgerr.SyntaxError, "VALUES lists must all be the same length").At(locationOf(items[0]))
		}
	}
	return nil
}

// unify converts expressions to their common type, which keeps a modifier only if all have it.
func (b *Binder) unify(construct string, exprs []*expr.Expr) ([]*expr.Expr, types.Type, error) {
	kind, err := functions.CommonKind(construct, kindsOf(exprs))
	if err != nil {
		return nil, types.Type{}, err
	}
	common, unified := exprs[0].Type, make([]*expr.Expr, len(exprs))
	for i, e := range exprs {
		if e.Type != common || e.Type.Kind != kind {
			common = kind.Type()
		}
		if unified[i], err = b.coerce(e, kind.Type(), kernel.Implicit); err != nil {
			return nil, common, err
		}
	}
	return unified, common, nil
}

func kindsOf(exprs []*expr.Expr) []types.Kind {
	kinds := make([]types.Kind, len(exprs))
	for i, e := range exprs {
		kinds[i] = e.Type.Kind
	}
	return kinds
}
