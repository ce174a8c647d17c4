package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// Update binds UPDATE.
func (b *Binder) Update(stmt *pg.UpdateStmt) (*Write, error) {
	w, err := b.write(catalog.Update, stmt.Relation, stmt.WithClause, stmt.FromClause, stmt.ReturningList)
	if err != nil {
		return nil, err
	}
	if err := MayRemove(w.Table, "UPDATE"); err != nil {
		return nil, at(err, stmt.Relation.Location)
	}
	return w.Write, b.update(w, stmt.TargetList, stmt.WhereClause)
}

// update binds the SET and WHERE of UPDATE or DO UPDATE.
func (b *Binder) update(w writing, assignments []*pg.Node, condition *pg.Node) error {
	targets, err := targetColumns(w.Table, assignments)
	if err != nil {
		return err
	}
	set := &setClause{site: b.in(w.scope, "UPDATE")}
	if set.node, err = b.where(w.input, condition, "WHERE"); err != nil {
		return err
	}
	rows := draftOf(nil, slices.Concat(w.old, w.old, w.carried))
	var values []*expr.Expr
	for i, position := range targets {
		written, column := assignments[i].GetResTarget().Val, w.Table.Columns[position]
		if err := checkUpdated(column, written); err != nil {
			return err
		}
		value, err := set.value(written, column)
		if err != nil {
			return err
		}
		rows.targets[len(w.old)+position].value, values = value, append(values, value)
	}
	if err := b.allowReading(w, set.node, values...); err != nil {
		return err
	}
	rows.node = set.node
	r, err := b.project(rows)
	w.Rows, w.Removes, w.Adds = b.finish(r), true, true
	return err
}

// setClause binds the values of SET, in order.
type setClause struct {
	*site
	// node gives the rows to update, and the subqueries of SET (a, b) = (SELECT ...) beside them.
	node logical.Node
	// fields are the values of the last such subquery.
	fields []*expr.Expr
}

var errAssignmentWidth = pgerr.New(pgerr.SyntaxError, "number of columns does not match number of values")

func (s *setClause) value(n *pg.Node, column catalog.Column) (*expr.Expr, error) {
	multiple := n.GetMultiAssignRef()
	if multiple == nil {
		return s.assigned(n, column)
	}
	location := locationOf(multiple.Source)
	if row := multiple.Source.GetRowExpr(); row != nil {
		if len(row.Args) != int(multiple.Ncolumns) {
			return nil, errAssignmentWidth.At(location)
		}
		return s.assigned(row.Args[multiple.Colno-1], column)
	}
	if multiple.Colno == 1 {
		if err := s.joinRow(multiple.Source.GetSubLink()); err != nil {
			return nil, at(err, location)
		}
	}
	if len(s.fields) != int(multiple.Ncolumns) {
		return nil, errAssignmentWidth.At(location)
	}
	value, err := s.assign(s.fields[multiple.Colno-1], column.Column)
	return value, at(err, location)
}

// joinRow joins a subquery of at most one row laterally. As a scalar subquery for each column it would run
// several times, and the fields might not come from the same row.
func (s *setClause) joinRow(link *pg.SubLink) error {
	if link.GetSubLinkType() != pg.SubLinkType_EXPR_SUBLINK {
		return pgerr.New(pgerr.FeatureNotSupported,
			"source for a multiple-column UPDATE item must be a sub-SELECT or ROW() expression")
	}
	r, err := s.innerQuery(link)
	if err != nil {
		return err
	}
	row := &logical.Aggregate{Input: r.node}
	count, err := s.addCall(row, "count")
	s.node, s.fields = &logical.Join{Left: s.node, Right: row}, make([]*expr.Expr, len(r.columns))
	for i := 0; i < len(r.columns) && err == nil; i++ {
		var value *expr.Expr
		value, err = s.addCall(row, "any_value", r.columns[i].Ref())
		s.fields[i] = &expr.Expr{Op: expr.Single, Type: r.columns[i].Type, Args: []*expr.Expr{count, value}}
	}
	return err
}

// addCall adds a call to an aggregate, and returns its result.
func (b *Binder) addCall(to *logical.Aggregate, name string, args ...*expr.Expr) (*expr.Expr, error) {
	f, err := functions.ResolveAggregate(name, kindsOf(args))
	if err != nil {
		return nil, err
	}
	result := b.ids.New(name, f.Result.Type())
	to.Calls = append(to.Calls, logical.Call{Output: result, Func: f, Args: args})
	return result.Ref(), nil
}
