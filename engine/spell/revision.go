package spell

import (
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/sql/parser"
)

// revision brings one text of a definition up to date. The text goes on using the names that it was written with, and
// aliases give those to what is now called otherwise. So no reference to a column has to be resolved.
type revision struct {
	Printer
	*parser.Draft
	definition *catalog.Object
	// words holds every name in the text. One that is not among them can neither be meant nor clash.
	words map[string]bool

	selects   []*pg.SelectStmt
	mentions  []*mention
	calls     []*pg.FuncCall
	typeNames []*pg.TypeName
	columns   []*pg.ColumnRef
	items     []*pg.RangeFunction
	joins     []*pg.JoinExpr
	locks     []*pg.RangeVar
	// ctes says which query of WITH a name in FROM means, and cteNames lists them all.
	ctes     map[*pg.RangeVar]*pg.CommonTableExpr
	cteNames []string
	// respelt holds the calls and types whose own name has changed.
	respelt map[proto.Message]bool
	err     error
}

// revise edits the parts of a text that some trees were parsed from.
func (p Printer) revise(definition *catalog.Object, sql string, trees ...proto.Message) *revision {
	r := &revision{
		Printer: p, Draft: parser.NewDraft(sql), definition: definition,
		ctes: map[*pg.RangeVar]*pg.CommonTableExpr{}, respelt: map[proto.Message]bool{},
	}
	r.words = r.Words()
	for _, tree := range trees {
		r.gather(tree.ProtoReflect(), nil)
	}
	for _, name := range r.typeNames {
		r.reviseType(name)
	}
	for _, call := range r.calls {
		r.reviseCall(call)
	}
	r.keepColumnNames()
	r.reviseRelations()
	for _, call := range r.calls {
		r.pinArguments(call)
	}
	return r
}

// gather notes what may have to change, given the queries of WITH that are in view, outermost first.
func (r *revision) gather(m protoreflect.Message, ctes []*pg.CommonTableExpr) {
	if literal := r.regclassIn(m.Interface()).GetAConst(); literal != nil {
		r.reviseRegclass(literal)
	}
	switch n := m.Interface().(type) {
	case *pg.SelectStmt:
		r.selects, ctes = append(r.selects, n), r.gatherWith(n.WithClause, ctes)
	case *pg.WithClause:
		return
	case *pg.LockingClause:
		for _, locked := range n.LockedRels {
			r.locks = append(r.locks, locked.GetRangeVar())
		}
		return
	case *pg.RangeVar:
		r.mention(n, nil, ctes)
	case *pg.RangeFunction:
		r.items = append(r.items, n)
		if call := r.windowed(callOf(n)); call != nil && call.Args[0].GetColumnRef() != nil {
			name := bind.RelationName(call.Args[0].GetColumnRef().Fields)
			name.Location = call.Args[0].GetColumnRef().Location
			r.mention(name, n, ctes)
		}
	case *pg.JoinExpr:
		r.joins = append(r.joins, n)
	case *pg.FuncCall:
		r.calls = append(r.calls, n)
	case *pg.TypeName:
		r.typeNames = append(r.typeNames, n)
	case *pg.ColumnRef:
		if !slices.ContainsFunc(r.mentions, func(m *mention) bool { return m.name.Location == n.Location }) {
			r.columns = append(r.columns, n)
		}
	}
	// In the order of the fields, which Range does not promise.
	for i, fields := 0, m.Descriptor().Fields(); i < fields.Len(); i++ {
		switch field := fields.Get(i); {
		case field.Kind() != protoreflect.MessageKind || !m.Has(field):
		case field.IsList():
			for j, list := 0, m.Get(field).List(); j < list.Len(); j++ {
				r.gather(list.Get(j).Message(), ctes)
			}
		default:
			r.gather(m.Get(field).Message(), ctes)
		}
	}
}

func (r *revision) gatherWith(clause *pg.WithClause, outer []*pg.CommonTableExpr) []*pg.CommonTableExpr {
	all := slices.Clone(outer)
	for _, n := range clause.GetCtes() {
		all, r.cteNames = append(all, n.GetCommonTableExpr()), append(r.cteNames, n.GetCommonTableExpr().Ctename)
	}
	for i := len(outer); i < len(all); i++ {
		visible := all[:i]
		if clause.Recursive {
			visible = all
		}
		r.gather(all[i].Ctequery.ProtoReflect(), visible)
	}
	return all
}

// used returns what a name could mean when the definition was written, in the order of its path. The kind is Function,
// Type or, for any relation, Table.
func (r *revision) used(name *pg.RangeVar, kind catalog.Kind) (found []catalog.Use) {
	path := r.definition.Path
	if name.Schemaname != "" {
		path = []string{name.Schemaname}
	}
	for i, schema := range path {
		for _, use := range r.definition.Uses {
			is := r.Catalog.Object(use.ID).Kind
			if is != catalog.Function && is != catalog.Type {
				is = catalog.Table
			}
			if is == kind && use.Name == name.Relname && use.Schema == schema && !slices.Contains(path[:i], schema) {
				found = append(found, use)
			}
		}
	}
	return found
}

// stands reports whether a name still means an object.
func (r *revision) stands(name *pg.RangeVar, o *catalog.Object) bool {
	return name.Catalogname == "" && name.Relname == o.Name &&
		(name.Schemaname == r.Catalog.Object(o.Parent).Name || name.Schemaname == "" && r.finds(o))
}

func (r *revision) reviseType(written *pg.TypeName) {
	name := bind.DottedName(written.Names, written.Location)
	if uses := r.used(name, catalog.Type); len(uses) > 0 && !bind.IsBuiltinType(name) {
		r.rename(written, name, r.Catalog.Object(uses[0].ID))
	}
}

// rename makes the name of a type or a function mean an object.
func (r *revision) rename(node proto.Message, name *pg.RangeVar, o *catalog.Object) {
	if r.stands(name, o) {
		return
	}
	text := r.Printer.Name(o)
	if o.Kind == catalog.Function && isBuiltIn(o.Name) {
		text = r.Qualified(o)
	}
	r.ReplaceWord(r.Draft.Name(name.Location), text)
	r.respelt[node] = name.Relname != o.Name
}

// keepColumnNames gives an alias to each column that was named after a function or type which is now called otherwise.
func (r *revision) keepColumnNames() {
	for _, stmt := range r.selects {
		for _, n := range stmt.TargetList {
			target := n.GetResTarget()
			if name, giver := impliedName(target.Val); target.Name == "" && r.respelt[giver] {
				r.Insert(r.Target(target.Location).End, " AS "+quote(name))
			}
		}
	}
	for _, item := range r.items {
		if call := callOf(item); item.Alias == nil && r.respelt[call] {
			r.Insert(r.itemEnd(item), " AS "+quote(lastWord(call.Funcname)))
		}
	}
}

// itemEnd returns where the alias of a function in FROM goes.
func (r *revision) itemEnd(item *pg.RangeFunction) int32 {
	_, end := r.List(callOf(item).Location)
	if item.IsRowsfrom {
		return r.After(end, ")")
	}
	return end
}

// fresh returns a name like another that the text does not have.
func (r *revision) fresh(like string) string {
	for n := 1; ; n++ {
		name := catalog.ChooseName(like, nil, strconv.Itoa(n), func(string) bool { return false })
		if !r.words[name] {
			r.words[name] = true
			return name
		}
	}
}

func callOf(item *pg.RangeFunction) *pg.FuncCall {
	return item.Functions[0].GetList().Items[0].GetFuncCall()
}

func wordsOf(nodes []*pg.Node) []string {
	words := make([]string, len(nodes))
	for i, n := range nodes {
		words[i] = n.GetString_().GetSval()
	}
	return words
}

// lastWord is empty for a name that ends in an asterisk.
func lastWord(nodes []*pg.Node) string { return nodes[len(nodes)-1].GetString_().GetSval() }
