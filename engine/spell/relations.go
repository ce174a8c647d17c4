package spell

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/parser"
)

// mention is a place where a query reads a stored relation or a view.
type mention struct {
	name *pg.RangeVar
	// window is the item of FROM whose argument the relation is, if it is not one itself.
	window *pg.RangeFunction
	now    *catalog.Object
	// seen has the columns under the names that the query knows them by.
	seen []catalog.UsedColumn
	// alias is what the query is to call the relation.
	alias string
	// starred says that something takes all the columns, and spread that they are still to be written out for it.
	starred, spread bool
	// wrapped says that only a subquery can give the relation its old shape.
	wrapped bool
}

func (r *revision) mention(name *pg.RangeVar, window *pg.RangeFunction, ctes []*pg.CommonTableExpr) {
	for _, cte := range slices.Backward(ctes) {
		if name.Schemaname == "" && cte.Ctename == name.Relname {
			r.ctes[name] = cte
			return
		}
	}
	uses := r.used(name, catalog.Table)
	if len(uses) == 0 {
		return // It is a system relation.
	}
	m := &mention{
		name: name, window: window, now: r.Catalog.Object(uses[0].ID), seen: slices.Clone(uses[0].Columns),
		alias: cmp.Or(name.Alias.GetAliasname(), name.Relname),
	}
	for i, alias := range wordsOf(name.Alias.GetColnames()) {
		m.seen[i].Name = alias
	}
	r.mentions = append(r.mentions, m)
}

func (r *revision) mentionOf(name *pg.RangeVar) *mention {
	if i := slices.IndexFunc(r.mentions, func(m *mention) bool { return m.name == name }); i >= 0 {
		return r.mentions[i]
	}
	return nil
}

// isReshaped reports whether the relation has gained, lost or moved a column.
func (m *mention) isReshaped() bool {
	for i, c := range m.seen {
		if c.Position != i {
			return true
		}
	}
	return len(m.seen) != len(m.now.Visible())
}

// knownAs returns the query's name for the column that is now at a position, or nothing.
func (m *mention) knownAs(position int) string {
	if i := slices.IndexFunc(m.seen, func(c catalog.UsedColumn) bool { return c.Position == position }); i >= 0 {
		return m.seen[i].Name
	}
	return ""
}

func (r *revision) reviseRelations() {
	r.findStars()
	r.partNamesakes()
	for _, m := range r.mentions {
		isMissed := func(c catalog.UsedColumn) bool { return c.Position == catalog.Gone && r.words[c.Name] }
		m.wrapped = m.wrapped || slices.ContainsFunc(m.seen, isMissed)
	}
	r.spreadStars()
	for _, m := range r.mentions {
		if m.window != nil {
			r.reviseWindowed(m)
		} else {
			r.reviseRelation(m)
		}
	}
}

// partNamesakes gives other aliases to relations of one FROM that only their schemas tell apart.
func (r *revision) partNamesakes() {
	for _, stmt := range r.selects {
		items := r.itemsOf(stmt.FromClause)
		for _, item := range items {
			m := r.mentionOf(item.GetRangeVar())
			clashes := func(other *pg.Node) bool { return other != item && labelOf(other) == labelOf(item) }
			if m != nil && slices.ContainsFunc(items, clashes) &&
				(!r.stands(m.name, m.now) || m.wrapped || r.aliases(m) != nil) {
				m.alias = r.fresh(m.alias)
			}
		}
	}
}

// aliases returns the list that gives the relation's columns the names that the query needs, or nil if they have those.
func (r *revision) aliases(m *mention) (list []string) {
	names, needed := m.now.ColumnNames(), len(m.name.Alias.GetColnames())
	if !m.isReshaped() && needed == len(names) {
		return nil
	}
	for position, name := range names {
		switch known := m.knownAs(position); {
		case known == name || !r.words[name] && (known == "" || !r.words[known] && !m.starred):
		case known == "":
			list = append(append(list, names[len(list):position]...), r.fresh(name))
		default:
			list = append(append(list, names[len(list):position]...), known)
		}
	}
	if list == nil && needed > 0 {
		return names[:min(needed, len(names))]
	}
	return list
}

func (r *revision) nameOf(m *mention) string {
	if slices.Contains(r.cteNames, m.now.Name) {
		return r.Qualified(m.now)
	}
	return r.Printer.Name(m.now)
}

// subquery returns the relation with just the columns that the query saw.
func (r *revision) subquery(m *mention) string {
	return "(SELECT " + joined(m.seen, func(c catalog.UsedColumn) string {
		if c.Position == catalog.Gone {
			return r.missing(c)
		}
		name := m.now.Columns[c.Position].Name
		return quote(name) + when(name != c.Name, " AS "+quote(c.Name))
	}) + " FROM " + r.nameOf(m) + ")"
}

// missing stands for a column that is gone. No result depends on it, or it could not have gone.
func (r *revision) missing(c catalog.UsedColumn) string {
	if c.Type.Kind.IsDefined() && r.Catalog.Object(c.Type.Kind.TypeID()) == nil {
		return "NULL AS " + quote(c.Name)
	}
	return "NULL::" + r.Type(c.Type) + " AS " + quote(c.Name)
}

// isNamed reports whether the query refers to a relation by its name, beyond FROM.
func (r *revision) isNamed(m *mention) bool {
	return slices.ContainsFunc(r.locks, func(name *pg.RangeVar) bool { return name.Relname == m.name.Relname }) ||
		slices.ContainsFunc(r.columns, func(ref *pg.ColumnRef) bool {
			return slices.Contains(wordsOf(ref.Fields), m.name.Relname)
		})
}

func (r *revision) reviseRelation(m *mention) {
	span, isQuery := r.Relation(m.name.Location)
	if m.name.Alias != nil {
		span.End = r.AliasEnd(span.End)
	}
	aliases, text := r.aliases(m), r.nameOf(m)
	stands := r.stands(m.name, m.now)
	if stands {
		text = r.Text(r.Draft.Name(m.name.Location))
	}
	switch alias := " AS " + quote(m.alias); {
	case m.wrapped:
		text = r.subquery(m) + alias
	case stands && (aliases == nil || slices.Equal(aliases, wordsOf(m.name.Alias.GetColnames()))):
		return
	case aliases != nil:
		text += alias + "(" + quoteAll(aliases) + ")"
	case m.name.Alias.GetColnames() != nil:
		text += alias + "(" + quoteAll(wordsOf(m.name.Alias.Colnames)) + ")"
	case m.name.Alias != nil, m.alias != m.now.Name && (m.spread || r.isNamed(m) || r.words[m.now.Name]):
		text += alias
	}
	r.words[m.now.Name] = true
	r.ReplaceWord(span, when(isQuery, "SELECT * FROM ")+text)
	for _, ref := range r.columns {
		if words := wordsOf(ref.Fields); m.name.Alias == nil && len(words) > 2 && r.qualifies(words, m) {
			r.Replace(r.Qualifier(ref.Location, len(words)-1), quote(m.alias)+".")
		}
	}
}

// qualifies reports whether the name of a column has a relation's schema and name before it.
func (r *revision) qualifies(words []string, m *mention) bool {
	uses := r.used(&pg.RangeVar{Schemaname: words[len(words)-3], Relname: words[len(words)-2]}, catalog.Table)
	return len(uses) > 0 && uses[0].ID == m.now.ID
}

// reviseWindowed edits the first argument of TUMBLE or the like, which can have no alias.
func (r *revision) reviseWindowed(m *mention) {
	text, end := r.nameOf(m), r.itemEnd(m.window)
	if m.wrapped = m.wrapped || r.aliases(m) != nil; m.wrapped {
		text = r.subquery(m)
	} else if r.stands(m.name, m.now) {
		return
	}
	r.ReplaceWord(r.Draft.Name(m.name.Location), text)
	if m.window.Alias == nil && (m.wrapped || m.now.Name != m.alias && (r.isNamed(m) || r.words[m.now.Name])) {
		r.Insert(end, " AS "+quote(m.alias))
	}
	for _, ref := range r.columns {
		if parts := len(ref.Fields) - 1; parts > 0 && m.name.Location < ref.Location && ref.Location < end {
			r.Replace(r.Qualifier(ref.Location, parts), "")
		}
	}
}

// starOf returns the asterisk, with its qualifier, of an item in a select list.
func (r *revision) starOf(ref *pg.ColumnRef) parser.Span {
	return parser.Span{Start: ref.Location, End: r.After(ref.Location, "*")}
}
