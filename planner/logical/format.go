package logical

import (
	"fmt"
	"strings"

	"github.com/millrace-db/millrace/sql/expr"
)

// Format returns the plan as an indented tree.
func Format(root Node) string {
	names := map[int]string{}
	Walk(root, func(n Node) {
		for _, c := range n.Columns() {
			names[c.ID] = c.Name
		}
	})
	f := formatter{name: func(id int) string { return names[id] }}
	f.write(root, 0)
	return f.text.String()
}

type formatter struct {
	text strings.Builder
	name func(int) string
}

func (f *formatter) write(n Node, depth int) {
	fmt.Fprintf(&f.text, "%s%s\n", strings.Repeat("  ", depth), f.describe(n))
	for _, input := range n.Inputs() {
		f.write(input, depth+1)
	}
}

func (f *formatter) describe(n Node) string {
	switch n := n.(type) {
	case *Scan:
		return "Scan " + n.Relation.Name + " " + f.columns(n.Output)
	case *Values:
		return fmt.Sprintf("Values (%d)", len(n.Rows))
	case *Filter:
		return "Filter " + f.exprs(n.Conditions)
	case *Project:
		return "Project " + f.exprs(n.Exprs)
	case *Join:
		return "Join " + f.exprs(n.LeftKeys) + " = " + f.exprs(n.RightKeys)
	case *Aggregate:
		text := "Aggregate " + f.columns(n.Keys)
		for _, call := range n.Calls {
			text += " " + call.Func.Name + f.exprs(call.Args)
		}
		return text
	case *Sort:
		text := "Sort"
		for _, key := range n.Keys {
			text += " " + key.Column.Name
		}
		if n.Limit != nil {
			text += " limit " + n.Limit.Format(f.name)
		}
		return text
	}
	return "Union " + f.columns(n.Columns())
}

func (f *formatter) columns(columns []Column) string {
	refs := make([]*expr.Expr, len(columns))
	for i, c := range columns {
		refs[i] = c.Ref()
	}
	return f.exprs(refs)
}

func (f *formatter) exprs(exprs []*expr.Expr) string {
	texts := make([]string, len(exprs))
	for i, e := range exprs {
		texts[i] = e.Format(f.name)
	}
	return "[" + strings.Join(texts, ", ") + "]"
}
