package catalog

import (
	"slices"

	"github.com/millrace-db/millrace/sql/expr"
)

// Succession is how a new version of a table, materialized view, index or sink takes the place of the committed one.
// It is built under another identifier while that goes on serving, and takes over its identifier at the commit.
type Succession struct {
	// Of is the identifier that both versions have.
	Of ID
	// Shadow is the identifier that it is built under, and Difference that of the relation that is built beside it, of
	// its rows less those of the committed version.
	Shadow, Difference ID
	// From gives each column's position in the committed version, or Gone if it is new.
	From []int
	// Silent says that there is no difference to work out, since nothing is to be given it.
	Silent bool
	// Cause is the object whose replacement a sink is following, if it is.
	Cause *Object
	// Fills, unless it is nil, computes the columns from those of the committed version. The rows are then taken from
	// that, and its inputs are not read again.
	Fills []*expr.Expr
	// Afresh says that the state of the committed version is not to be trusted.
	Afresh bool
	// DiscardsHistory lets it commit although it was built from less of a source than the committed version was.
	DiscardsHistory bool
}

// Legacy is the rows that a view took over from an earlier version: those with a time in a column that is before
// another. Its own query gives the rest.
type Legacy struct {
	Column int   `json:"column"`
	Before int64 `json:"before"`
	// Untimed lists the columns whose watermarks do not hold for those rows, where they may be NULL.
	Untimed []int `json:"untimed,omitempty"`
}

// Kept returns the positions of the columns that both versions have, in the committed one and in the new.
func (s *Succession) Kept() (old, now []int) {
	for position, from := range s.From {
		if from != Gone {
			old, now = append(old, from), append(now, position)
		}
	}
	return old, now
}

// Extends reports whether the new version starts with all the columns of one that has so many.
func (s *Succession) Extends(width int) bool {
	for position := range width {
		if position == len(s.From) || s.From[position] != position {
			return false
		}
	}
	return true
}

// Replacement is a committed relation and its next version.
type Replacement struct{ Old, New *Object }

// Replacements returns the relations that a change builds again.
func (ch Change) Replacements() (all []Replacement) {
	for _, o := range ch.Added {
		if o.Succession != nil {
			i := slices.IndexFunc(ch.Dropped, func(old *Object) bool { return old.ID == o.ID })
			all = append(all, Replacement{ch.Dropped[i], o})
		}
	}
	return all
}

// Removed returns the objects that a change drops for good.
func (ch Change) Removed() []*Object {
	return slices.DeleteFunc(slices.Clone(ch.Dropped), func(old *Object) bool {
		return slices.ContainsFunc(ch.Added, func(o *Object) bool { return o.ID == old.ID })
	})
}

// Has reports whether the catalog has the same version of an object, under any name.
func (c *Catalog) Has(o *Object) bool {
	current := c.Object(o.ID)
	return current != nil && current.Revision == o.Revision
}

// With returns a draft of the catalog in which some objects have other definitions. Nothing is checked.
func (c *Catalog) With(objects ...*Object) *Catalog {
	next := c.clone()
	for _, o := range objects {
		next.objects[o.ID], next.names[o.name()] = o, o
	}
	next.group()
	return next
}

// inliners returns the objects whose stored plans hold a copy of a plain view or function.
func (c *Catalog) inliners(definition *Object) (planned []*Object) {
	inlined := []ID{definition.ID}
	for _, o := range InOrder(c.Dependents(definition)) {
		switch {
		case !slices.ContainsFunc(inlined, o.Mentions):
		case o.Plan == nil:
			inlined = append(inlined, o.ID)
		default:
			planned = append(planned, o)
		}
	}
	return planned
}
