// Package spell prints definitions as they are now, whatever has been renamed, moved or added since they were written.
//
// Expressions, constraints, indexes and the heads of functions come from the catalog, in the form that PostgreSQL 15's
// pg_get_* functions give. A query keeps its author's text, with the least edits that keep its meaning.
package spell

import (
	"slices"
	"strings"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/types"
)

// Printer spells the definitions of one catalog.
type Printer struct {
	Catalog *catalog.Catalog
	// Path names the schemas of the reader's search path. A name is qualified unless that finds its object.
	Path []string
	// Zone is the one in which times are shown, or nil for UTC.
	Zone *time.Location
	// Pretty leaves out the parentheses that are not needed, as psql asks.
	Pretty bool
}

var quote = parser.QuoteIdentifier

func quoteAll(names []string) string {
	return joined(names, quote)
}

func joined[T any](items []T, spell func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = spell(item)
	}
	return strings.Join(texts, ", ")
}

// when returns a text if a condition holds, and otherwise nothing.
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// Name returns an object's name, with its schema unless the path finds it.
func (p Printer) Name(o *catalog.Object) string {
	if p.finds(o) {
		return quote(o.Name)
	}
	return p.Qualified(o)
}

// Qualified returns an object's name, with its schema if it is in one.
func (p Printer) Qualified(o *catalog.Object) string {
	if schema := p.Catalog.Object(o.Parent); schema != nil && schema.Kind == catalog.Schema {
		return quote(schema.Name) + "." + quote(o.Name)
	}
	return quote(o.Name)
}

// finds reports whether an object's bare name means it.
func (p Printer) finds(o *catalog.Object) bool {
	home := p.Catalog.Object(o.Parent)
	switch {
	case home == nil || home.Kind != catalog.Schema:
		return true
	case o.Kind == catalog.Type && bind.IsBuiltinType(&pg.RangeVar{Relname: o.Name}),
		strings.HasPrefix(o.Name, "pg_"): // pg_catalog comes first, and all its relations are named so
		return false
	}
	for _, schema := range p.schemas(home.Parent) {
		probe := catalog.Object{Kind: o.Kind, Parent: schema.ID, Name: o.Name, Routine: o.Routine}
		if found := p.Catalog.Namesake(&probe); found != nil {
			return found.ID == o.ID
		}
	}
	return false
}

func (p Printer) schemas(database catalog.ID) (found []*catalog.Object) {
	for _, name := range p.Path {
		if schema := p.Catalog.Find(database, name); schema != nil && !slices.Contains(found, schema) {
			found = append(found, schema)
		}
	}
	return found
}

// Type returns a type as a cast or a column gives it.
func (p Printer) Type(t types.Type) string {
	if element, isArray := t.Element(); isArray {
		return p.Type(element) + "[]"
	}
	switch {
	case t.Kind.IsDefined() && p.Catalog.Object(t.Kind.TypeID()) != nil:
		return p.Name(p.Catalog.Object(t.Kind.TypeID()))
	case t.Kind == types.Char && !t.Limited:
		return t.Kind.Name() // "character" would mean a length of one
	case t.Kind == types.IntervalKind && t.Limited:
		return intervalType(t)
	}
	return t.String()
}
