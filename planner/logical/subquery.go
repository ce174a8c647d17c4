package logical

import "github.com/millrace-db/millrace/sql/expr"

// SubqueryKind says what a subquery in an expression yields.
type SubqueryKind uint8

const (
	// Scalar yields the value of its only row, or NULL.
	Scalar SubqueryKind = iota
	// Exists yields whether it has a row.
	Exists
	// Any yields whether Test is true of some row, or NULL if it is only unknown of some.
	Any
)

// Subquery is a query in an expression. The expression's arguments give the values of Parameters and then
// of Operands, so rewriting it needs no look inside.
type Subquery struct {
	Kind   SubqueryKind
	Root   Node
	Output []Column
	// Parameters are the columns of enclosing queries that Root reads.
	Parameters []Column
	// Test reads Operands, which stand for what is left of ANY or IN, and Output.
	Operands []Column
	Test     *expr.Expr
}

// Recursive gives the rows of Base, then those of Step, again and again until it gives none. Step reads
// the rows given last through a Working node.
type Recursive struct {
	// Table is the number by which the Working node knows it.
	Table      int
	Base, Step Node
	// Sources lists the column of each that fills each output column.
	Sources  [2][]Column
	Output   []Column
	Distinct bool
}

// Working is the rows that the Recursive above it gave last.
type Working struct {
	Table  int
	Output []Column
}

func (n *Recursive) Columns() []Column { return n.Output }
func (n *Recursive) Inputs() []Node    { return []Node{n.Base, n.Step} }

func (n *Recursive) Rebuild(inputs []Node, _ rewriter) Node {
	return &Recursive{n.Table, inputs[0], inputs[1], n.Sources, n.Output, n.Distinct}
}

func (n *Working) Columns() []Column             { return n.Output }
func (n *Working) Inputs() []Node                { return nil }
func (n *Working) Rebuild([]Node, rewriter) Node { return n }
