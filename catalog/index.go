package catalog

import (
	"slices"

	"github.com/millrace-db/millrace/sql/expr"
)

// Indexing is what CREATE INDEX or a UNIQUE constraint declares. The index is a second copy of its only
// input, with the same columns under another Layout, so a query that finds a row in it has the whole row.
type Indexing struct {
	// Columns lead the index's Layout.
	Columns []int `json:"columns"`
	Unique  bool  `json:"unique,omitempty"`
	// NullsEqual is NULLS NOT DISTINCT.
	NullsEqual bool `json:"nulls_equal,omitempty"`
	// Constraint says that the index is part of its table's definition.
	Constraint bool `json:"constraint,omitempty"`
	// Comment is that of the constraint, and not of its index.
	Comment string `json:"comment,omitempty"`
}

// Check is a CHECK constraint. Its condition refers to the table's columns by position.
type Check struct {
	Name      string     `json:"name"`
	Condition *expr.Expr `json:"condition"`
	Comment   string     `json:"comment,omitempty"`
	// NotValid says that the rows from before the constraint have not been checked.
	NotValid bool `json:"not_valid,omitempty"`
}

// UniqueKey is a primary key or a unique index.
type UniqueKey struct {
	Name string
	Indexing
	// Store is the table or index whose Layout starts with the key's columns.
	Store *Object
}

// Indexes returns the indexes of a relation, in order of creation. The caller must not change the list.
func (c *Catalog) Indexes(relation *Object) []*Object { return c.indexes[relation.ID] }

// UniqueKeys returns a table's primary key, if it has one, and then its unique indexes.
func (c *Catalog) UniqueKeys(table *Object) (keys []UniqueKey) {
	if table.KeyName != "" {
		primary := Indexing{Columns: table.Layout.Key, Unique: true, Constraint: true}
		keys = append(keys, UniqueKey{table.KeyName, primary, table})
	}
	for _, index := range c.Indexes(table) {
		if index.Indexing.Unique {
			keys = append(keys, index.UniqueKey())
		}
	}
	return keys
}

// UniqueKey returns the key that a unique index enforces.
func (o *Object) UniqueKey() UniqueKey { return UniqueKey{o.Name, *o.Indexing, o} }

func groupIndexes(objects map[ID]*Object) map[ID][]*Object {
	indexes := map[ID][]*Object{}
	for _, o := range objects {
		if o.Kind == Index {
			indexes[o.Inputs[0]] = append(indexes[o.Inputs[0]], o)
		}
	}
	for _, ofOne := range indexes {
		slices.SortFunc(ofOne, ByCreation)
	}
	return indexes
}
