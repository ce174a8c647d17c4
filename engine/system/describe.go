package system

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/types"
)

// row gives values by the names of their columns. One that is left out is NULL or, if it cannot be, zero.
type row map[string]any

// with adds the values of another row.
func (r row) with(more row) row {
	for name, value := range more {
		r[name] = value
	}
	return r
}

// lazy is a value that costs something or can fail, and so is computed only for a query that reads its column.
type lazy func() (any, error)

// listing gives the rows of a relation.
type listing func(Subject) []row

// none lists a relation that describes something which Millrace does not have.
func none(Subject) []row { return nil }

// each lists a relation that has rows for the objects of some kinds.
func each(rows func(Subject, *catalog.Object) []row, kinds ...catalog.Kind) listing {
	return func(s Subject) (all []row) {
		for _, o := range s.objects(kinds...) {
			if o.Feeds == 0 {
				all = append(all, rows(s, o)...)
			}
		}
		return all
	}
}

// oneEach is each for a relation with one row for an object, or none if that is nil.
func oneEach(describe func(Subject, *catalog.Object) row, kinds ...catalog.Kind) listing {
	return each(func(s Subject, o *catalog.Object) []row {
		if r := describe(s, o); r != nil {
			return []row{r}
		}
		return nil
	}, kinds...)
}

// describe declares a relation. Its columns are words, each a name and, unless the type is text, a colon and the type's
// name in pg_type. An exclamation mark after that stands for NOT NULL.
func describe(name, columns string, rows listing) definition {
	d := definition{name: name, list: rows}
	for word := range strings.FieldsSeq(columns) {
		word, required := strings.CutSuffix(word, "!")
		name, typeName, _ := strings.Cut(word, ":")
		kind, ok := types.KindNamed(cmp.Or(typeName, "text"))
		if !ok {
			panic("the column " + word + " has no type")
		}
		d.columns, d.required = append(d.columns, column(name, kind)), append(d.required, required)
	}
	return d
}

// declared reads the relations of a schema that PostgreSQL has too. An entry is a name, an OID, a relkind and the
// columns as describe takes them, and goes on in the lines that are indented.
func declared(entries string, listings map[string]listing) (all []definition) {
	for entry := range strings.Lines(strings.ReplaceAll(entries, "\n\t", " ")) {
		words := strings.SplitN(entry, " ", 4)
		oid, err := strconv.ParseUint(words[1], 10, 32)
		if err != nil || listings[words[0]] == nil {
			panic(words[0] + " has no OID or no rows")
		}
		d := describe(words[0], words[3], listings[words[0]])
		d.oid, d.isTable, d.cached = OID(oid), words[2] == "r", slices.Contains(cachedRelations, d.name)
		all = append(all, d)
	}
	return all
}

// orNull makes NULL of a zero value.
func orNull[T comparable](value T) any {
	if value == *new(T) {
		return nil
	}
	return value
}

// listOrNull makes NULL of an empty list.
func listOrNull[T any](values []T) any {
	if len(values) == 0 {
		return nil
	}
	return values
}

func choose[T any](condition bool, ifTrue, ifFalse T) T {
	if condition {
		return ifTrue
	}
	return ifFalse
}
