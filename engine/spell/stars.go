package spell

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/millrace-db/millrace/catalog"
)

// itemsOf returns what a FROM joins, in order.
func (r *revision) itemsOf(from []*pg.Node) (items []*pg.Node) {
	for _, item := range from {
		if join := item.GetJoinExpr(); join != nil {
			items = append(items, r.itemsOf([]*pg.Node{join.Larg, join.Rarg})...)
		} else {
			items = append(items, item)
		}
	}
	return items
}

// labelOf returns the name of an item of FROM, or nothing if it is not plain to see.
func labelOf(item *pg.Node) string {
	return cmp.Or(item.GetRangeVar().GetAlias().GetAliasname(), item.GetRangeVar().GetRelname(),
		item.GetRangeSubselect().GetAlias().GetAliasname(), item.GetRangeFunction().GetAlias().GetAliasname())
}

func (r *revision) mentionsIn(from ...*pg.Node) (found []*mention) {
	for _, item := range r.itemsOf(from) {
		for _, m := range r.mentions {
			if m.name == item.GetRangeVar() || m.window != nil && m.window == item.GetRangeFunction() {
				found = append(found, m)
			}
		}
	}
	return found
}

func (m *mention) label() string {
	return cmp.Or(m.window.GetAlias().GetAliasname(), m.name.Alias.GetAliasname(), m.name.Relname)
}

func isStar(ref *pg.ColumnRef) bool { return ref != nil && lastWord(ref.Fields) == "" }

// mergesColumns reports whether the asterisk of a FROM is anything but that of each item in turn.
func mergesColumns(item *pg.Node) bool {
	join := item.GetJoinExpr()
	if join == nil {
		return labelOf(item) == ""
	}
	return join.IsNatural || join.UsingClause != nil || join.Alias != nil ||
		mergesColumns(join.Larg) || mergesColumns(join.Rarg)
}

// findStars marks the relations of which something takes every column.
func (r *revision) findStars() {
	take := func(m *mention, canSpread bool) {
		m.starred = true
		m.wrapped = m.wrapped || m.isReshaped() && (!canSpread || m.window != nil)
	}
	listed := map[*pg.ColumnRef]bool{}
	for _, stmt := range r.selects {
		for _, target := range stmt.TargetList {
			ref := target.GetResTarget().Val.GetColumnRef()
			for _, m := range r.starredBy(ref, stmt) {
				// The asterisk of TABLE t, or of a sink's FROM t, is not in the text.
				isWritten := ref.Location >= 0 && ref.Location != m.name.Location
				listed[ref] = true
				take(m, isWritten && len(ref.Fields) <= 2 &&
					(len(ref.Fields) == 2 || !slices.ContainsFunc(stmt.FromClause, mergesColumns)))
			}
		}
	}
	for _, ref := range r.columns {
		words := slices.DeleteFunc(wordsOf(ref.Fields), func(word string) bool { return word == "" })
		for _, m := range r.mentions {
			isColumn := slices.ContainsFunc(m.seen, func(c catalog.UsedColumn) bool { return c.Name == lastWord(ref.Fields) })
			if !listed[ref] && !isColumn && len(words) > 0 && words[len(words)-1] == m.label() {
				take(m, false)
			}
		}
	}
	for _, join := range r.joins {
		for _, m := range r.mentionsIn(join.Larg, join.Rarg) {
			if join.IsNatural || join.Alias != nil {
				take(m, false)
			}
		}
	}
	for _, m := range r.mentions {
		if m.window.GetAlias().GetColnames() != nil {
			take(m, false)
		}
	}
}

// starredBy returns the relations of a query's own FROM whose columns an item of its select list stands for.
func (r *revision) starredBy(ref *pg.ColumnRef, stmt *pg.SelectStmt) []*mention {
	if !isStar(ref) {
		return nil
	}
	return slices.DeleteFunc(r.mentionsIn(stmt.FromClause...), func(m *mention) bool {
		return len(ref.Fields) > 1 && wordsOf(ref.Fields)[len(ref.Fields)-2] != m.label()
	})
}

// spreadStars writes out the columns that an asterisk stood for, where it would now stand for others.
func (r *revision) spreadStars() {
	mustSpread := func(m *mention) bool { return m != nil && m.isReshaped() && !m.wrapped }
	for _, stmt := range r.selects {
		for _, target := range stmt.TargetList {
			ref := target.GetResTarget().Val.GetColumnRef()
			if !slices.ContainsFunc(r.starredBy(ref, stmt), mustSpread) {
				continue
			}
			var texts []string
			items := r.itemsOf(stmt.FromClause)
			for _, item := range items {
				m, label := r.mentionOf(item.GetRangeVar()), labelOf(item)
				if len(ref.Fields) > 1 && wordsOf(ref.Fields)[0] != label {
					continue
				}
				if m != nil {
					m.spread, label = m.spread || len(items) > 1, m.alias
				}
				if mustSpread(m) {
					texts = append(texts, r.spread(m, when(len(items) > 1, quote(label)+"."))...)
				} else {
					texts = append(texts, quote(label)+".*")
				}
			}
			r.ReplaceWord(r.starOf(ref), strings.Join(texts, ", "))
		}
	}
}

func (r *revision) spread(m *mention, qualifier string) (texts []string) {
	for _, c := range m.seen {
		if c.Position == catalog.Gone {
			texts = append(texts, r.missing(c))
		} else {
			texts, r.words[c.Name] = append(texts, qualifier+quote(c.Name)), true
		}
	}
	return texts
}

// outputs returns the names that a query gives its columns. Where they are not plain to see, some are wrong or missing.
func (r *revision) outputs(stmt *pg.SelectStmt) (names []string) {
	if stmt.GetLarg() != nil {
		return r.outputs(stmt.Larg)
	}
	for _, n := range stmt.GetTargetList() {
		target := n.GetResTarget()
		switch ref := target.Val.GetColumnRef(); {
		case !isStar(ref):
			name, _ := impliedName(target.Val)
			names = append(names, cmp.Or(target.Name, name))
		case len(ref.Fields) == 1:
			for _, item := range stmt.FromClause {
				names = append(names, r.columnsOf(item)...)
			}
		default:
			for _, item := range r.itemsOf(stmt.FromClause) {
				if labelOf(item) == wordsOf(ref.Fields)[len(ref.Fields)-2] {
					names = append(names, r.columnsOf(item)...)
				}
			}
		}
	}
	return names
}

func (r *revision) columnsOf(item *pg.Node) (names []string) {
	overlaid := func(names []string, aliases []*pg.Node) []string {
		return append(wordsOf(aliases), names[min(len(aliases), len(names)):]...)
	}
	if join := item.GetJoinExpr(); join != nil {
		merged := wordsOf(join.UsingClause)
		others := slices.DeleteFunc(append(r.columnsOf(join.Larg), r.columnsOf(join.Rarg)...),
			func(name string) bool { return slices.Contains(merged, name) })
		return overlaid(append(merged, others...), join.Alias.GetColnames())
	}
	if query := item.GetRangeSubselect(); query != nil {
		return overlaid(r.outputs(query.Subquery.GetSelectStmt()), query.Alias.GetColnames())
	}
	if cte := r.ctes[item.GetRangeVar()]; cte != nil {
		names = overlaid(r.outputs(cte.Ctequery.GetSelectStmt()), cte.Aliascolnames)
		return overlaid(names, item.GetRangeVar().Alias.GetColnames())
	}
	for _, m := range r.mentionsIn(item) {
		for _, c := range m.seen {
			names = append(names, c.Name)
		}
		if m.window != nil {
			names = append(names, windowLabels[lastWord(callOf(m.window).Funcname)]...)
		}
	}
	return overlaid(names, item.GetRangeFunction().GetAlias().GetColnames())
}

// impliedName returns the name of a column that has no alias, and the call or type that gives it, if one does.
func impliedName(n *pg.Node) (string, proto.Message) {
	switch n := n.GetNode().(type) {
	case *pg.Node_ColumnRef:
		return lastWord(n.ColumnRef.Fields), n.ColumnRef
	case *pg.Node_FuncCall:
		return lastWord(n.FuncCall.Funcname), n.FuncCall
	case *pg.Node_CoalesceExpr:
		return "coalesce", n.CoalesceExpr
	case *pg.Node_CollateClause:
		return impliedName(n.CollateClause.Arg)
	case *pg.Node_AIndirection:
		if field := lastWord(n.AIndirection.Indirection); field != "" {
			return field, n.AIndirection
		}
		return impliedName(n.AIndirection.Arg)
	case *pg.Node_TypeCast:
		if name, giver := impliedName(n.TypeCast.Arg); isStrong(giver) {
			return name, giver
		}
		return lastWord(n.TypeCast.TypeName.Names), n.TypeCast.TypeName
	case *pg.Node_CaseExpr:
		if name, giver := impliedName(n.CaseExpr.Defresult); isStrong(giver) {
			return name, giver
		}
		return "case", nil
	case *pg.Node_SubLink, *pg.Node_AArrayExpr, *pg.Node_RowExpr, *pg.Node_MinMaxExpr, *pg.Node_SqlvalueFunction:
		return "", &pg.Node{}
	}
	return "?column?", nil
}

// isStrong reports whether a name outlasts a cast or CASE around what gives it.
func isStrong(giver proto.Message) bool {
	_, isType := giver.(*pg.TypeName)
	return giver != nil && !isType
}
