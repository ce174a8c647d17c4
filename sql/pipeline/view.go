package pipeline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/sql/parser"
)

var (
	viewProps   = []string{"emitOnWindowClose", "options", "materialized"}
	selectProps = []string{"select", "where", "groupBy", "having"}
)

func (w *writer) view() string {
	kind := "MATERIALIZED VIEW "
	if m := w.Props.Materialized; m != nil && !*m {
		kind = "VIEW "
		if w.Props.EmitOnWindowClose {
			w.fail(invalid(`a view that is not materialized cannot have "emitOnWindowClose"`))
		}
	}
	head := "CREATE " + kind + w.identifier("name", w.Name) + prefixed(" ", w.with()) + " AS"
	return lines(head, w.viewQuery(), w.emit())
}

func (w *writer) viewQuery() string {
	p := w.Props
	switch {
	case p.SQL != "":
		w.allow("a "+w.Type+` with "sql"`, append([]string{"sql"}, viewProps...)...)
		return w.query("sql", p.SQL)
	case w.Type == Mapper:
		w.allow("a mapper", slices.Concat([]string{"sql"}, selectProps, viewProps)...)
		return w.selection(w.input(0))
	case p.Union != "":
		w.allow("a union", append([]string{"union"}, viewProps...)...)
		return w.union()
	case p.Join != "":
		w.allow("a join", slices.Concat([]string{"join", "on"}, selectProps, viewProps)...)
		w.oneOf("join", p.Join, "inner", "left", "right", "full")
		join := strings.ToUpper(p.Join) + " JOIN " + w.input(1) + " ON " + w.expression("on", p.On)
		return w.selection(lines(w.input(0), join))
	}
	w.fail(invalid(`a fusion needs "sql", "union" or "join"`))
	return ""
}

func (w *writer) union() string {
	w.oneOf("union", w.Props.Union, "all", "distinct")
	branches := make([]string, len(w.inputs))
	for i := range branches {
		branches[i] = "SELECT * FROM " + w.input(i)
	}
	if w.Props.Union == "all" {
		return strings.Join(branches, "\nUNION ALL\n")
	}
	return strings.Join(branches, "\nUNION\n")
}

func (w *writer) selection(from string) string {
	p := w.Props
	clauses := []string{w.targets(), "FROM " + from}
	if p.Where != "" {
		clauses = append(clauses, "WHERE "+w.expression("where", p.Where))
	}
	keys := make([]string, len(p.GroupBy))
	for i, key := range p.GroupBy {
		keys[i] = w.expression(fmt.Sprintf("groupBy[%d]", i), key)
	}
	clauses = append(clauses, prefixed("GROUP BY ", strings.Join(keys, ", ")))
	if p.Having != "" {
		clauses = append(clauses, "HAVING "+w.expression("having", p.Having))
	}
	if len(w.faults) > 0 {
		return ""
	}
	return w.query("its query", lines(clauses...)) // a subquery may read more than the edges bring
}

func (w *writer) targets() string {
	var list []string
	for i, target := range w.Props.Select {
		path, sql := fmt.Sprintf("select[%d]", i), "*"
		if strings.TrimSpace(target.Expr) != "*" || target.As != "" {
			sql = w.expression(path+".expr", target.Expr)
		}
		if target.As != "" {
			sql += " AS " + w.identifier(path+".as", target.As)
		}
		list = append(list, sql)
	}
	switch len(list) {
	case 0:
		return "SELECT *"
	case 1:
		return "SELECT " + list[0]
	}
	return "SELECT\n" + indent + strings.Join(list, ",\n"+indent)
}

func (w *writer) query(path, text string) string {
	text, tree, err := parser.QueryPiece(text)
	w.report(path, err)
	// An input that has no name yet is reported as that, and nothing can be said of who reads it.
	if err == nil && !w.miswired && !slices.ContainsFunc(w.inputs, isNameless) {
		w.checkReads(tree)
	}
	return text
}

func isNameless(v *vertex) bool { return v.name.Name == "" }

// input returns the name of an input, or a stand-in where the lack of one is reported elsewhere.
func (w *writer) input(i int) string {
	if i >= len(w.inputs) || isNameless(w.inputs[i]) {
		return "input"
	}
	return w.inputs[i].name.String()
}

func (w *writer) emit() string {
	if w.Props.EmitOnWindowClose {
		return "EMIT ON WINDOW CLOSE"
	}
	return ""
}
