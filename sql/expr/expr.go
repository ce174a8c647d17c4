// Package expr is scalar expressions: a typed tree of plain data that plans and the catalog store, and
// an evaluator that runs it a column at a time.
//
// Trees are never changed once built, so they may share nodes. A Program belongs to one goroutine.
package expr

import (
	"bytes"
	"slices"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// Op is what a node does. Only what is not a function of its arguments' values has an Op of its own.
type Op string

// The operations. Their names are stored in plans.
const (
	// Column is column Index: its identifier in a logical plan, its position in a physical one.
	Column Op = "column"
	// Constant is Value.
	Constant Op = "constant"
	// Parameter is $(Index+1).
	Parameter Op = "parameter"
	// Call applies the function, operator or cast whose signature is Func.
	Call Op = "call"
	// Relabel is its argument under another type with the same values, such as text for varchar.
	Relabel Op = "relabel"
	// And and Or evaluate an argument only for the rows that those before it left undecided.
	And Op = "and"
	Or  Op = "or"
	Not Op = "not"
	// IsNull and IsDistinct are never NULL.
	IsNull     Op = "is null"
	IsDistinct Op = "is distinct"
	// In looks for its first argument among the others, which are constants.
	In Op = "in"
	// Case has a condition and a result for each arm, then the result for ELSE.
	Case     Op = "case"
	Coalesce Op = "coalesce"
	Least    Op = "least"
	Greatest Op = "greatest"
	// Let evaluates its first argument once and then its second, in which Bound stands for the first.
	Let   Op = "let"
	Bound Op = "bound"
	// Subquery is the subquery numbered Index in its query. Only a plan that is not yet optimized has one.
	Subquery Op = "subquery"
	// Single is its second argument, and fails if the first, a count of rows, is more than one.
	Single Op = "single"
	// Lenient is its condition, except that it is true where the condition fails.
	Lenient Op = "lenient"
)

// Expr is a node of an expression.
type Expr struct {
	Op    Op         `json:"op"`
	Type  types.Type `json:"type"`
	Index int        `json:"index,omitempty"`
	// Value is a row of one column, as batch encodes rows.
	Value []byte  `json:"value,omitempty"`
	Func  string  `json:"func,omitempty"`
	Args  []*Expr `json:"args,omitempty"`
}

// Ref returns a reference to a column.
func Ref(index int, t types.Type) *Expr { return &Expr{Op: Column, Type: t, Index: index} }

// Null returns a NULL of the type.
func Null(t types.Type) *Expr { return &Expr{Op: Constant, Type: t, Value: []byte{0}} }

// Literal returns a constant.
func Literal[T types.Value](value T) *Expr {
	return ConstantOf(batch.Of(value), types.KindFor[T]().Type())
}

// ConstantOf returns the only value of a vector as a constant.
func ConstantOf(v *batch.Vector, t types.Type) *Expr {
	var row batch.Packed
	row.EncodeRows([]*batch.Vector{v}, 1)
	return &Expr{Op: Constant, Type: t, Value: row.Data}
}

// Apply returns a call of a function on arguments that already have the types it takes.
func Apply(f *functions.Resolved, args ...*Expr) *Expr {
	return &Expr{Op: Call, Type: f.Result.Type(), Func: f.Signature, Args: args}
}

// Test returns a boolean operation.
func Test(op Op, args ...*Expr) *Expr { return &Expr{Op: op, Type: types.Bool.Type(), Args: args} }

// Choose returns a CASE of a type, from a condition and a result for each arm, and then the result for ELSE.
func Choose(t types.Type, args ...*Expr) *Expr { return &Expr{Op: Case, Type: t, Args: args} }

// As returns the expression under another type with the same values, such as text for varchar.
func (e Expr) As(t types.Type) *Expr {
	e.Type = t
	return &e
}

// Vector returns a constant's value.
func (e *Expr) Vector() *batch.Vector {
	return batch.DecodeRows([][]byte{e.Value}, []types.Kind{e.Type.Kind}, nil)[0]
}

// IsNullConstant reports whether e is the constant NULL.
func (e *Expr) IsNullConstant() bool { return e.Op == Constant && e.Value[0] == 0 }

// IsConstant reports whether e is the given boolean constant.
func (e *Expr) IsConstant(truth bool) bool {
	return e.Op == Constant && e.Type.Kind == types.Bool && !e.IsNullConstant() && (e.Value[1] != 0) == truth
}

// IsLeaf reports whether e costs nothing to evaluate again.
func (e *Expr) IsLeaf() bool { return e.Op == Column || e.Op == Constant || e.Op == Parameter }

// Function returns what a call calls, or nil if e is no call.
func (e *Expr) Function() *functions.Resolved {
	if e.Op != Call {
		return nil
	}
	f, _ := functions.Lookup(e.Func)
	return f
}

// Calls reports whether e is a call of the function or operator with that name.
func (e *Expr) Calls(name string) bool {
	f := e.Function()
	return f != nil && f.Name == name
}

// Equal reports whether two expressions are written alike.
func (e *Expr) Equal(other *Expr) bool {
	if e == nil || other == nil {
		return e == other
	}
	return e.Op == other.Op && e.Index == other.Index && e.Func == other.Func &&
		(e.Type == other.Type || e.Op == Column) && bytes.Equal(e.Value, other.Value) &&
		slices.EqualFunc(e.Args, other.Args, (*Expr).Equal)
}

// Contains reports whether any node of e matches.
func (e *Expr) Contains(match func(*Expr) bool) bool {
	if match(e) {
		return true
	}
	for _, arg := range e.Args {
		if arg.Contains(match) {
			return true
		}
	}
	return false
}

// EachColumn calls visit for each reference to a column.
func (e *Expr) EachColumn(visit func(index int)) {
	e.Contains(func(node *Expr) bool {
		if node.Op == Column {
			visit(node.Index)
		}
		return false
	})
}

// ReadsRow reports whether the value can differ from row to row.
func (e *Expr) ReadsRow() bool {
	return e.Contains(func(node *Expr) bool { return node.Op == Column || node.Op == Bound || node.Op == Subquery }) ||
		e.Volatility() == kernel.Volatile
}

// IsFixed reports whether e has one value, which is known before the statement runs.
func (e *Expr) IsFixed() bool {
	return !e.ReadsRow() && e.Volatility() == kernel.Immutable &&
		!e.Contains(func(node *Expr) bool { return node.Op == Parameter })
}

// HasSubquery reports whether e holds a subquery.
func (e *Expr) HasSubquery() bool {
	return e.Contains(func(node *Expr) bool { return node.Op == Subquery })
}

// Volatility returns that of the most volatile function in e.
func (e *Expr) Volatility() kernel.Volatility {
	worst := kernel.Immutable
	e.Contains(func(node *Expr) bool {
		if f := node.Function(); f != nil {
			worst = max(worst, f.Volatility)
		}
		return false
	})
	return worst
}

// CanFail reports whether some row could make e raise an error.
func (e *Expr) CanFail() bool {
	if f := e.Function(); f != nil && !f.Total && e.ReadsRow() || e.Op == Subquery || e.Op == Single {
		return true
	}
	return e.Op != Lenient && slices.ContainsFunc(e.Args, (*Expr).CanFail)
}

// WithArgs returns e with each argument passed through f, or e itself if that changes none.
func (e *Expr) WithArgs(f func(*Expr) *Expr) *Expr {
	result := e
	for i, arg := range e.Args {
		if changed := f(arg); changed != arg {
			if result == e {
				result = e.As(e.Type)
				result.Args = slices.Clone(e.Args)
			}
			result.Args[i] = changed
		}
	}
	return result
}

// Replace substitutes each outermost node for which f returns an expression.
func (e *Expr) Replace(f func(*Expr) *Expr) *Expr {
	if replacement := f(e); replacement != nil {
		return replacement
	}
	return e.WithArgs(func(arg *Expr) *Expr { return arg.Replace(f) })
}

// ReplaceColumns substitutes each column for which f returns an expression.
func (e *Expr) ReplaceColumns(f func(index int) *Expr) *Expr {
	return e.Replace(func(node *Expr) *Expr {
		if node.Op != Column {
			return nil
		}
		return f(node.Index)
	})
}

// Conjuncts returns the conditions that e requires all of.
func (e *Expr) Conjuncts() []*Expr {
	if e.Op != And {
		return []*Expr{e}
	}
	var all []*Expr
	for _, arg := range e.Args {
		all = append(all, arg.Conjuncts()...)
	}
	return all
}
