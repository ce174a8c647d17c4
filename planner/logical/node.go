// Package logical is relational algebra: what a query means, before any choice of how to run it.
//
// Every column has an identifier that is unique in its query, and expressions refer to columns by it, so
// a rule can move an expression or reorder a join without renumbering. Nodes are never changed once built.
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
}

// Ref returns an expression for the column's value.
func (c Column) Ref() *expr.Expr { return expr.Ref(c.ID, c.Type) }

// IDs gives out the column identifiers of one query.
type IDs struct{ last int }

// New returns a column with a fresh identifier.
func (ids *IDs) New(name string, t types.Type) Column {
	ids.last++
	return Column{ids.last, types.Column{Name: name, Type: t}}
}

// Query is a plan and the columns of its result, in order. A column may occur twice.
type Query struct {
	Root    Node
	Columns []Column
	IDs     *IDs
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

// Join pairs the rows for which each left key equals its right key; with no keys, all rows. Any other
// condition is a Filter above it.
type Join struct {
	Left, Right         Node
	LeftKeys, RightKeys []*expr.Expr
}

// Aggregate gives a row for each distinct value of Keys, which are columns of the input, or exactly one
// row if there are no keys.
type Aggregate struct {
	Input Node
	Keys  []Column
	Calls []Call
}

// Call is an aggregate function applied to a group.
type Call struct {
	Output   Column
	Func     *functions.ResolvedAggregate
	Args     []*expr.Expr
	Distinct bool
	Filter   *expr.Expr
	// Elects, if not 0, is the key column that the result always equals.
	Elects int
}

// Union is UNION ALL. Sources[i] lists the column of input i that fills each output column.
type Union struct {
	Branches []Node
	Output   []Column
	Sources  [][]Column
}

// Sort orders its input, skips Offset rows and keeps Limit. Either may be nil, and Keys may be empty.
type Sort struct {
	Input         Node
	Keys          []SortKey
	Limit, Offset *expr.Expr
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
func (n *Join) Columns() []Column    { return slices.Concat(n.Left.Columns(), n.Right.Columns()) }
func (n *Union) Columns() []Column   { return n.Output }
func (n *Sort) Columns() []Column    { return n.Input.Columns() }

func (n *Aggregate) Columns() []Column {
	columns := slices.Clone(n.Keys)
	for _, call := range n.Calls {
		columns = append(columns, call.Output)
	}
	return columns
}

func (n *Scan) Inputs() []Node      { return nil }
func (n *Values) Inputs() []Node    { return nil }
func (n *Filter) Inputs() []Node    { return []Node{n.Input} }
func (n *Project) Inputs() []Node   { return []Node{n.Input} }
func (n *Join) Inputs() []Node      { return []Node{n.Left, n.Right} }
func (n *Aggregate) Inputs() []Node { return []Node{n.Input} }
func (n *Union) Inputs() []Node     { return n.Branches }
func (n *Sort) Inputs() []Node      { return []Node{n.Input} }
