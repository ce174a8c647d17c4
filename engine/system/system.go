// Package system is the schema mr_catalog: relations whose rows are made, when they are read, from the
// catalog, the store and the running dataflow.
package system

import (
	"slices"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/checkpoint"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/secrets"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

// Schema is the name of the schema.
const Schema = "mr_catalog"

// Subject is the database that the relations describe.
type Subject struct {
	checkpoint.Moment
	Database *catalog.Object
	Clock    *checkpoint.Clock
	Activity *exec.Activity
	Key      *secrets.Key
}

// definition declares a relation. A row holds a string, an int64, a time.Time or nil for each column.
type definition struct {
	name    string
	columns []types.Column
	// kinds are the kinds of object that have rows, and rows gives those of one.
	kinds []catalog.Kind
	rows  func(s Subject, o *catalog.Object) ([][]any, error)
}

func column(name string, kind types.Kind) types.Column {
	return types.Column{Name: name, Type: kind.Type()}
}

// Find returns the relation with a name, or nil.
func Find(name string) *catalog.Object {
	for i, d := range definitions {
		if d.name == name {
			o := &catalog.Object{ID: catalog.ID(i + 1), Kind: catalog.System, Name: name}
			for _, c := range d.columns {
				o.Columns = append(o.Columns, catalog.Column{Column: c})
			}
			return o
		}
	}
	return nil
}

// Rows returns all the rows of a relation that Find returned, or of catalog.Rejections.
func Rows(relation *catalog.Object, s Subject) (*batch.Batch, error) {
	d := rejections
	if relation != catalog.Rejections {
		d = definitions[relation.ID-1]
	}
	var all [][]any
	for _, o := range s.relations(d.kinds) {
		rows, err := d.rows(s, o)
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
	}
	columns := make([]*batch.Vector, len(d.columns))
	for i, c := range d.columns {
		values := batch.NewBuilder(c.Type.Kind, len(all))
		for _, row := range all {
			switch value := row[i].(type) {
			case string:
				values.AppendString(value)
			case int64:
				batch.Append(values, value)
			case time.Time:
				batch.Append(values, types.TimestamptzOf(value))
			default:
				values.AppendNull()
			}
		}
		columns[i] = values.Finish()
	}
	return batch.New(len(all), columns...), nil
}

func (s Subject) relations(kinds []catalog.Kind) (found []*catalog.Object) {
	for _, o := range s.Catalog.Dependents(s.Database) {
		if slices.Contains(kinds, o.Kind) {
			found = append(found, o)
		}
	}
	return found
}

func (s Subject) isPaused(o *catalog.Object) bool {
	return endpoint.Resolver{Catalog: s.Catalog, Key: s.Key}.IsPaused(o)
}

func (s Subject) schemaOf(o *catalog.Object) string { return s.Catalog.Object(o.Parent).Name }

func (s Subject) nameOf(o *catalog.Object) string { return o.NameIn(s.Catalog.Object(o.Parent)) }
