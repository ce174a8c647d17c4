package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// scope is the names that FROM brings into view.
type scope struct {
	tables []table
	// columns are what an unqualified name or * can mean. JOIN ... USING shows its columns once.
	columns []logical.Column
}

// table is a FROM item under its name.
type table struct {
	// schema is empty unless the item is a relation under its own name.
	schema, name string
	columns      []logical.Column
	// id is set for a relation that is scanned.
	id catalog.ID
	// primaryKey lists the IDs of a table's key columns, if it declares any.
	primaryKey []int
	// lone is set for a function of one column, whose name as a value means that column.
	lone bool
	// present is set under an outer join. It is NULL where the join found no row of the table.
	present *logical.Column
}

func scopeOf(t table) scope { return scope{tables: []table{t}, columns: t.columns} }

// beside returns the names of both scopes.
func (s scope) beside(other scope) (scope, error) {
	for _, t := range other.tables {
		clashes := func(u table) bool {
			return t.name != "" && u.name == t.name && (u.schema == t.schema || u.schema == "" || t.schema == "")
		}
		if slices.ContainsFunc(s.tables, clashes) {
			return s, pgerr.New(pgerr.DuplicateAlias, "table name %q specified more than once", t.name)
		}
	}
	return scope{slices.Concat(s.tables, other.tables), slices.Concat(s.columns, other.columns)}, nil
}

// under returns the columns that a qualifier, which may be empty, can be followed by.
func (s scope) under(qualifier []string) ([]logical.Column, error) {
	if len(qualifier) == 0 {
		return s.columns, nil
	}
	t, err := s.table(qualifier)
	return t.columns, err
}

// has reports whether a column is one of the scope's own.
func (s scope) has(id int) bool {
	return logical.IndexOf(s.columns, id) >= 0 ||
		slices.ContainsFunc(s.tables, func(t table) bool { return logical.IndexOf(t.columns, id) >= 0 || t.isPresence(id) })
}

func (t table) isPresence(id int) bool { return t.present != nil && t.present.ID == id }

func (s scope) table(qualifier []string) (table, error) {
	if len(qualifier) > 3 {
		return table{}, pgerr.New(
			pgerr.SyntaxError,
			"improper qualified name (too many dotted names): %s",
			strings.Join(qualifier, "."),
		)
	}
	name := qualifier[len(qualifier)-1]
	var found []table
	var names []string
	for _, t := range s.tables {
		if names = append(names, t.name); t.name == name && (len(qualifier) == 1 || t.schema == qualifier[len(qualifier)-2]) {
			found = append(found, t)
		}
	}
	switch len(found) {
	case 0:
		return table{}, pgerr.New(pgerr.UndefinedTable, "missing FROM-clause entry for table %q", name).Suggest(name, names)
	case 1:
		return found[0], nil
	}
	return table{}, pgerr.New(pgerr.AmbiguousAlias, "table reference %q is ambiguous", name)
}

func (s scope) resolve(ref *pg.ColumnRef) (logical.Column, error) {
	parts := words(ref.Fields)
	qualifier, name := parts[:len(parts)-1], parts[len(parts)-1]
	candidates, err := s.under(qualifier)
	if err != nil {
		return logical.Column{}, at(err, ref.Location)
	}
	switch found := named(candidates, name); {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		err = pgerr.New(pgerr.AmbiguousColumn, "column reference %q is ambiguous", strings.Join(parts, "."))
	case len(qualifier) > 0:
		err = pgerr.New(pgerr.UndefinedColumn, "column %s does not exist", strings.Join(parts, ".")).
			Suggest(name, namesOf(candidates))
	default:
		err = pgerr.New(pgerr.UndefinedColumn, "column %q does not exist", name).Suggest(name, namesOf(candidates))
	}
	return logical.Column{}, at(err, ref.Location)
}

// qualifiedName returns a column's name as messages give it.
func (s scope) qualifiedName(id int) string {
	for _, t := range s.tables {
		if i := logical.IndexOf(t.columns, id); i >= 0 {
			return t.name + "." + t.columns[i].Name
		}
		if t.isPresence(id) {
			return t.name + ".*"
		}
	}
	return s.columns[logical.IndexOf(s.columns, id)].Name
}

func isStar(ref *pg.ColumnRef) bool {
	return ref != nil && ref.Fields[len(ref.Fields)-1].GetAStar() != nil
}

// bareName returns the name that n is, if it is one with no qualifier.
func bareName(n *pg.Node) (string, bool) {
	if ref := n.GetColumnRef(); ref != nil && len(ref.Fields) == 1 && !isStar(ref) {
		return words(ref.Fields)[0], true
	}
	return "", false
}

func named(columns []logical.Column, name string) (found []logical.Column) {
	for _, c := range columns {
		if c.Name == name {
			found = append(found, c)
		}
	}
	return found
}

func namesOf(columns []logical.Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return names
}

// renamed returns the columns with the first few under other names.
func renamed(columns []logical.Column, owner string, names []string) ([]logical.Column, error) {
	if len(names) > len(columns) {
		return nil, pgerr.New(pgerr.InvalidColumnReference, "table %q has %d columns available but %d columns specified",
			owner, len(columns), len(names))
	}
	columns = slices.Clone(columns)
	for i, name := range names {
		columns[i].Name = name
	}
	return columns, nil
}
