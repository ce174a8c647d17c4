package logical

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/sql/expr"
)

// Format returns the plan as an indented tree.
func Format(root Node) string {
	names := map[int]string{}
	WalkAll(root, func(n Node) {
		for _, c := range n.Columns() {
			names[c.ID] = c.Name
		}
	})
	f := formatter{name: func(id int) string { return names[id] }, definitions: Definitions(root)}
	f.write(root, 0)
	for i, d := range f.definitions {
		fmt.Fprintf(&f.text, "#%d:\n", i+1)
		f.write(d.Root, 1)
	}
	return f.text.String()
}

type formatter struct {
	text        strings.Builder
	name        func(int) string
	definitions []*Definition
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
		text := strings.TrimSpace("Join "+string(n.Kind)) + " " + f.exprs(n.LeftKeys) + " = " + f.exprs(n.RightKeys)
		if len(n.Conditions) > 0 {
			text += " and " + f.exprs(n.Conditions)
		}
		return text
	case *Hop:
		return fmt.Sprintf("Hop %s %s", n.Time.Name, n.Grid)
	case *Gate:
		return fmt.Sprintf("Gate %s %s", n.Mode, n.Time.Name)
	case *TimeJoin:
		return f.describe(&n.Join) + " " + cmp.Or(n.Nearest, "lookup")
	case *Ref:
		return fmt.Sprintf("Ref #%d %s", slices.Index(f.definitions, n.Definition)+1, f.columns(n.Output))
	case *Aggregate:
		text := "Aggregate " + f.columns(n.Keys)
		if n.Closes {
			text += " on close"
		}
		for _, call := range n.Calls {
			text += " " + call.Func.Name + f.exprs(call.Args)
		}
		return text
	case *Sort:
		text := "Sort"
		if len(n.Partition) > 0 {
			text += " each " + f.columns(n.Partition)
		}
		for _, key := range n.Keys {
			text += " " + key.Column.Name
		}
		if n.Limit != nil {
			text += " limit " + n.Limit.Format(f.name)
		}
		return text
	}
	return reflect.TypeOf(n).Elem().Name() + " " + f.columns(n.Columns())
}

func (f *formatter) columns(columns []Column) string { return f.exprs(Refs(columns)) }

func (f *formatter) exprs(exprs []*expr.Expr) string {
	texts := make([]string, len(exprs))
	for i, e := range exprs {
		texts[i] = e.Format(f.name)
	}
	return "[" + strings.Join(texts, ", ") + "]"
}
