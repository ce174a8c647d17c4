// Package logical is relational algebra: what a query means, before any choice of how to run it.
//
// Every column has an identifier that is unique in its query, and expressions refer to columns by it, so
// a rule can move an expression or reorder a join without renumbering. Nodes are never changed once built.
// A subtree may occur twice, with the same identifiers, if a projection hides them above each.
package logical

import (
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/types"
)

// Column is a column of a node.
type Column struct {
	ID int
	types.Column
	// Exact says that wherever the column is a key, another key tells its equal values' spellings apart.
	Exact bool
}

// Ref returns an expression for the column's value.
func (c Column) Ref() *expr.Expr { return expr.Ref(c.ID, c.Type) }

// IDs gives out the column identifiers of one query.
type IDs struct{ last int }

// New returns a column with a fresh identifier.
func (ids *IDs) New(name string, t types.Type) Column {
	ids.last++
	return Column{ID: ids.last, Column: types.Column{Name: name, Type: t}}
}

// Copy returns columns like the given ones, with fresh identifiers.
func (ids *IDs) Copy(columns []Column) []Column {
	copies := slices.Clone(columns)
	for i := range copies {
		ids.last++
		copies[i].ID = ids.last
	}
	return copies
}

// Query is a plan and the columns of its result, in order. A column may occur twice.
type Query struct {
	Root    Node
	Columns []Column
	IDs     *IDs
	// Subqueries is what the expr.Subquery nodes of a plan that is not yet optimized refer to.
	Subqueries []*Subquery
	// Standing is set for the query of a view or sink, and OnClose if that has EMIT ON WINDOW CLOSE.
	Standing, OnClose bool
}

// Node is an operator of the algebra.
type Node interface {
	Columns() []Column
	Inputs() []Node
	// Rebuild returns a copy with other inputs and with each expression passed through f.
	Rebuild(inputs []Node, f func(*expr.Expr) *expr.Expr) Node
}

// Scan reads a relation. Ordinals gives the position in it of each output column.
type Scan struct {
	Relation *catalog.Object
	Output   []Column
	Ordinals []int
	// Locking, until the plan is optimized, is what fills a relation of locked rows.
	Locking *Locking
}

// Values is a list of rows that read no input.
type Values struct {
	Output []Column
	Rows   [][]*expr.Expr
}

// Filter keeps the rows that meet every condition. Each is tried only on rows that met those before it.
type Filter struct {
	Input      Node
	Conditions []*expr.Expr
}

// Project computes each output column from an expression. A column that passes through keeps its ID.
type Project struct {
	Input  Node
	Output []Column
	Exprs  []*expr.Expr
}

// Expand pairs each row with the rows of set-returning calls, which run in step until the last has ended.
type Expand struct {
	Input Node
	Calls []SetCall
	// Ordinality, unless it is nil, numbers each row's pairs from 1.
	Ordinality *Column
}

// SetCall is a set-returning function applied to a row.
type SetCall struct {
	Func   *functions.ResolvedSet
	Args   []*expr.Expr
	Output []Column
}

// Union is UNION ALL. Sources[i] lists the column of input i that fills each output column.
type Union struct {
	Branches []Node
	Output   []Column
	Sources  [][]Column
}

// Sort orders its input, skips Offset rows and keeps Limit. Either may be nil, and Keys may be empty. With
// a Partition it cuts each group of rows by itself; with that or WithTies, it promises no order.
type Sort struct {
	Input         Node
	Partition     []Column
	Keys          []SortKey
	Limit, Offset *expr.Expr
	// WithTies also keeps the rows that sort like the last.
	WithTies bool
}

// SortKey is a column of ORDER BY.
type SortKey struct {
	Column Column
	batch.Order
}

// Cuts reports whether the node can leave out rows.
func (n *Sort) Cuts() bool { return n.Limit != nil || n.Offset != nil }

func (n *Scan) Columns() []Column    { return n.Output }
func (n *Values) Columns() []Column  { return n.Output }
func (n *Filter) Columns() []Column  { return n.Input.Columns() }
func (n *Project) Columns() []Column { return n.Output }
func (n *Union) Columns() []Column   { return n.Output }
func (n *Sort) Columns() []Column    { return n.Input.Columns() }

func (n *Expand) Columns() []Column {
	columns := slices.Clone(n.Input.Columns())
	for _, call := range n.Calls {
		columns = append(columns, call.Output...)
	}
	if n.Ordinality != nil {
		columns = append(columns, *n.Ordinality)
	}
	return columns
}

func (n *Scan) Inputs() []Node    { return nil }
func (n *Values) Inputs() []Node  { return nil }
func (n *Filter) Inputs() []Node  { return []Node{n.Input} }
func (n *Project) Inputs() []Node { return []Node{n.Input} }
func (n *Expand) Inputs() []Node  { return []Node{n.Input} }
func (n *Union) Inputs() []Node   { return n.Branches }
func (n *Sort) Inputs() []Node    { return []Node{n.Input} }

// Unit returns the relation of one row and no columns.
func Unit() *Values { return &Values{Rows: [][]*expr.Expr{{}}} }

// IsUnit reports whether n is what Unit returns.
func IsUnit(n Node) bool {
	values, ok := n.(*Values)
	return ok && len(values.Output) == 0 && len(values.Rows) == 1
}
