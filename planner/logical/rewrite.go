package logical

import (
	"slices"

	"github.com/millrace-db/millrace/sql/expr"
)

type rewriter = func(*expr.Expr) *expr.Expr

func (n *Scan) Rebuild([]Node, rewriter) Node { return n }

func (n *Values) Rebuild(_ []Node, f rewriter) Node {
	rows := make([][]*expr.Expr, len(n.Rows))
	for i, row := range n.Rows {
		rows[i] = MapExprs(row, f)
	}
	return &Values{n.Output, rows}
}

func (n *Filter) Rebuild(inputs []Node, f rewriter) Node {
	return &Filter{inputs[0], MapExprs(n.Conditions, f)}
}

func (n *Project) Rebuild(inputs []Node, f rewriter) Node {
	return &Project{inputs[0], n.Output, MapExprs(n.Exprs, f)}
}

func (n *Expand) Rebuild(inputs []Node, f rewriter) Node {
	calls := slices.Clone(n.Calls)
	for i, call := range calls {
		calls[i].Args = MapExprs(call.Args, f)
	}
	return &Expand{inputs[0], calls, n.Ordinality}
}

func (n *Union) Rebuild(inputs []Node, _ rewriter) Node { return &Union{inputs, n.Output, n.Sources} }

func (n *Sort) Rebuild(inputs []Node, f rewriter) Node {
	return &Sort{inputs[0], n.Partition, n.Keys, optional(n.Limit, f), optional(n.Offset, f), n.WithTies}
}

// MapExprs returns the expressions passed through f.
func MapExprs(exprs []*expr.Expr, f func(*expr.Expr) *expr.Expr) []*expr.Expr {
	mapped := make([]*expr.Expr, len(exprs))
	for i, e := range exprs {
		mapped[i] = f(e)
	}
	return mapped
}

func optional(e *expr.Expr, f rewriter) *expr.Expr {
	if e == nil {
		return nil
	}
	return f(e)
}

// MapInputs returns n with each input passed through f.
func MapInputs(n Node, f func(Node) Node) Node {
	inputs := slices.Clone(n.Inputs())
	if len(inputs) == 0 {
		return n
	}
	for i, input := range inputs {
		inputs[i] = f(input)
	}
	return WithInputs(n, inputs...)
}

// WithInputs returns n with other inputs.
func WithInputs(n Node, inputs ...Node) Node {
	return n.Rebuild(inputs, func(e *expr.Expr) *expr.Expr { return e })
}

// Transform rewrites a plan from the leaves up.
func Transform(n Node, f func(Node) Node) Node {
	return f(MapInputs(n, func(input Node) Node { return Transform(input, f) }))
}

// Walk visits n and all below it, but not the definitions that it refers to.
func Walk(n Node, visit func(Node)) {
	visit(n)
	for _, input := range n.Inputs() {
		Walk(input, visit)
	}
}

// EachExpr visits the expressions of n itself.
func EachExpr(n Node, visit func(*expr.Expr)) {
	n.Rebuild(n.Inputs(), func(e *expr.Expr) *expr.Expr {
		visit(e)
		return e
	})
}

// Where returns input under a filter, if there are any conditions.
func Where(input Node, conditions ...*expr.Expr) Node {
	if len(conditions) == 0 {
		return input
	}
	return &Filter{input, conditions}
}

// Rename returns the given columns of input as the output columns, and no others.
func Rename(input Node, from, output []Column) *Project { return &Project{input, output, Refs(from)} }

// Refs returns an expression for each column's value.
func Refs(columns []Column) []*expr.Expr {
	refs := make([]*expr.Expr, len(columns))
	for i, c := range columns {
		refs[i] = c.Ref()
	}
	return refs
}

// Substitute returns e with each of the columns replaced by the value at its index.
func Substitute(e *expr.Expr, columns []Column, values []*expr.Expr) *expr.Expr {
	return e.ReplaceColumns(func(id int) *expr.Expr {
		if i := IndexOf(columns, id); i >= 0 {
			return values[i]
		}
		return nil
	})
}

// Extension gathers expressions that are needed as columns, on top of all the columns of an input.
type Extension struct {
	project Project
	ids     *IDs
	added   bool
}

// Extend starts an extension of input.
func Extend(input Node, ids *IDs) *Extension {
	columns := input.Columns()
	return &Extension{project: *Rename(input, columns, slices.Clone(columns)), ids: ids}
}

// Column returns a column that holds e, adding one unless it is there already.
func (x *Extension) Column(name string, e *expr.Expr) Column {
	if i := slices.IndexFunc(x.project.Exprs, e.Equal); i >= 0 {
		return x.project.Output[i]
	}
	return x.Add(name, e)
}

// Add adds a column that holds e.
func (x *Extension) Add(name string, e *expr.Expr) Column {
	c := x.ids.New(name, e.Type)
	x.project.Output, x.project.Exprs, x.added = append(x.project.Output, c), append(x.project.Exprs, e), true
	return c
}

// Node returns the extended input.
func (x *Extension) Node() Node {
	if !x.added {
		return x.project.Input
	}
	return &x.project
}

// ColumnSet is a set of column identifiers.
type ColumnSet map[int]bool

// SetOf returns the set of the columns.
func SetOf(columns []Column) ColumnSet {
	set := make(ColumnSet, len(columns))
	for _, c := range columns {
		set[c.ID] = true
	}
	return set
}

// AddRead adds the columns that e reads.
func (s ColumnSet) AddRead(e *expr.Expr) { e.EachColumn(func(id int) { s[id] = true }) }

// Covers reports whether e reads no column outside the set.
func (s ColumnSet) Covers(e *expr.Expr) bool {
	return !e.Contains(func(node *expr.Expr) bool { return node.Op == expr.Column && !s[node.Index] })
}

// Has reports whether the set holds a column.
func (s ColumnSet) Has(c Column) bool { return s[c.ID] }

// HasAll reports whether the set holds all the identifiers.
func (s ColumnSet) HasAll(ids []int) bool {
	return !slices.ContainsFunc(ids, func(id int) bool { return !s[id] })
}

// IndexOf returns the position of the column with an identifier, or −1.
func IndexOf(columns []Column, id int) int {
	return slices.IndexFunc(columns, func(c Column) bool { return c.ID == id })
}

// IDsOf returns the identifier of each column.
func IDsOf(columns []Column) []int {
	ids := make([]int, len(columns))
	for i, c := range columns {
		ids[i] = c.ID
	}
	return ids
}

// Positional returns e with each column given by its position among the columns.
func Positional(e *expr.Expr, columns []Column) *expr.Expr {
	return e.Replace(func(node *expr.Expr) *expr.Expr {
		if node.Op != expr.Column {
			return nil
		}
		return expr.Ref(IndexOf(columns, node.Index), node.Type)
	})
}
