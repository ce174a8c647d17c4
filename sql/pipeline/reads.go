package pipeline

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/millrace-db/millrace/sql/parser"
)

// Relation is the name of a relation. Its schema is empty if none was written.
type Relation struct{ Schema, Name string }

// String returns the name as SQL spells it.
func (r Relation) String() string {
	if r.Schema == "" {
		return parser.QuoteIdentifier(r.Name)
	}
	return parser.QuoteIdentifier(r.Schema) + "." + parser.QuoteIdentifier(r.Name)
}

// mayBe reports whether some search path makes two names the same.
func (r Relation) mayBe(other Relation) bool {
	return r.Name == other.Name && (r.Schema == other.Schema || r.Schema == "" || other.Schema == "")
}

// Reads returns the relations that a query names, each once.
func Reads(query *pg.SelectStmt) []Relation {
	var r reads
	r.walk(query.ProtoReflect(), nil)
	return r
}

type reads []Relation

// windowFunctions take a relation as their first argument.
var windowFunctions = []string{"tumble", "hop", "session", "count_window"}

// walk notes what a tree reads. Hidden lists the common table expressions in scope.
func (r *reads) walk(m protoreflect.Message, hidden []string) {
	switch n := m.Interface().(type) {
	case *pg.RangeVar:
		r.note(Relation{n.Schemaname, n.Relname}, hidden)
	case *pg.RangeFunction:
		for _, item := range n.Functions {
			call := item.GetList().GetItems()[0].GetFuncCall()
			if len(call.GetArgs()) > 0 && slices.Contains(windowFunctions, dotted(call.Funcname).Name) {
				r.note(dotted(call.Args[0].GetColumnRef().GetFields()), hidden)
			}
		}
	case *pg.WithClause, *pg.LockingClause: // the first has been walked, and the second names aliases
		return
	case *pg.SelectStmt:
		hidden = r.walkWith(n.WithClause, hidden)
	}
	// Unlike Range, this keeps to one order.
	for i, fields := 0, m.Descriptor().Fields(); i < fields.Len(); i++ {
		switch field := fields.Get(i); {
		case field.Message() == nil || !m.Has(field):
		case field.IsList():
			for j, list := 0, m.Get(field).List(); j < list.Len(); j++ {
				r.walk(list.Get(j).Message(), hidden)
			}
		default:
			r.walk(m.Get(field).Message(), hidden)
		}
	}
}

// walkWith walks the queries of a WITH, which may be nil, and returns the names that are hidden after it.
func (r *reads) walkWith(with *pg.WithClause, hidden []string) []string {
	all := slices.Clip(hidden)
	for _, cte := range with.GetCtes() {
		all = append(all, cte.GetCommonTableExpr().GetCtename())
	}
	for i, cte := range with.GetCtes() {
		if with.Recursive {
			r.walk(cte.ProtoReflect(), all)
		} else {
			r.walk(cte.ProtoReflect(), all[:len(hidden)+i])
		}
	}
	return all
}

func (r *reads) note(name Relation, hidden []string) {
	if name.Name != "" && (name.Schema != "" || !slices.Contains(hidden, name.Name)) && !slices.Contains(*r, name) {
		*r = append(*r, name)
	}
}

func dotted(parts []*pg.Node) (name Relation) {
	for _, part := range parts {
		name = Relation{name.Name, part.GetString_().GetSval()}
	}
	return name
}

// checkReads compares what a query reads with what the node's edges bring.
func (w *writer) checkReads(query *pg.SelectStmt) {
	used := map[Relation]bool{}
	for _, name := range Reads(query) {
		exact, found := w.graph.byName[name], false
		for _, input := range w.inputs {
			if input.name == name || exact == nil && input.name.mayBe(name) {
				used[input.name], found = true, true
			}
		}
		switch {
		case found:
		case exact != nil:
			w.fail(invalid("its query reads %s, but it has no edge from %q", name, exact.ID))
		default:
			w.fail(invalid("its query reads %s, which no edge brings", name).
				Hintf(`An existing relation needs a source node with the prop "relation", and an edge from that.`))
		}
	}
	for _, input := range w.inputs {
		if !used[input.name] {
			w.fail(invalid("it has an edge from %q, but its query does not read %s", input.ID, input.name))
		}
	}
}
