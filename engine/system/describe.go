package system

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/types"
)

// row gives values by the names of their columns. Those left out are NULL, as most of PostgreSQL's are here.
type row map[string]any

// describe declares a relation that has rows for the objects of some kinds. Its columns are words, each a name and,
// unless the type is text, a colon and the type's name in pg_type.
func describe(
	name, columns string, rows func(Subject, *catalog.Object) ([]row, error), kinds ...catalog.Kind,
) definition {
	d := definition{name: name, kinds: kinds}
	for word := range strings.FieldsSeq(columns) {
		name, typeName, _ := strings.Cut(word, ":")
		kind, ok := types.KindNamed(cmp.Or(typeName, "text"))
		if !ok {
			panic("the column " + word + " has no type")
		}
		d.columns = append(d.columns, column(name, kind))
	}
	d.rows = func(s Subject, o *catalog.Object) (ordered [][]any, _ error) {
		named, err := rows(s, o)
		for _, r := range named {
			values := make([]any, len(d.columns))
			for field, value := range r {
				i := slices.IndexFunc(d.columns, func(c types.Column) bool { return c.Name == field })
				if i < 0 {
					return nil, fmt.Errorf("%s has no column %s", name, field)
				}
				values[i] = value
			}
			ordered = append(ordered, values)
		}
		return ordered, err
	}
	return d
}

// one is for a relation with a row for each object.
func one(describe func(Subject, *catalog.Object) row) func(Subject, *catalog.Object) ([]row, error) {
	return func(s Subject, o *catalog.Object) ([]row, error) { return []row{describe(s, o)}, nil }
}
