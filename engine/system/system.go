// Package system is the schemas mr_catalog, pg_catalog and information_schema: relations whose rows are made, when they
// are read, from the catalog that the statement sees, the store and the running dataflow.
//
// A new relation is a call of describe, and its name in its schema's list.
package system

import (
	"context"
	"slices"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/checkpoint"
	"github.com/millrace-db/millrace/engine/sequences"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/secrets"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

// Owner is the user who owns every object.
const Owner = "millrace"

// Subject is the database that the relations describe.
type Subject struct {
	checkpoint.Moment
	Database *catalog.Object
	Clock    *checkpoint.Clock
	Activity *Activity
	Key      *secrets.Key
	// Session is the one that asks, and whose temporary objects are shown.
	Session int32
	// Actor is the role that asks.
	Actor catalog.Actor

	// system holds the system's own schemas and relations, which some of those relations list.
	system *registry
	// ctx is the statement's, and wanted names the columns that it reads.
	ctx    context.Context
	wanted []string
}

// Activity is what a running engine knows and no epoch holds.
type Activity struct {
	exec.Activity
	Sequences *sequences.Counters
}

// definition declares a relation. A row holds a string, a bool, a number, a time.Time or nil for each column.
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

// Rows returns all the rows of a relation that this package returned, or of catalog.Rejections. A column that is not
// wanted may be NULL.
func Rows(ctx context.Context, relation *catalog.Object, wanted []int, s Subject) (*batch.Batch, error) {
	s.system, s.ctx, s.wanted = registered(), ctx, relation.NamesOf(wanted)
	d := s.system.definitions[relation.ID]
	objects := s.objects(d.kinds)
	if relation.Sequencing != nil {
		d, objects = sequenceRelation, []*catalog.Object{relation}
	}
	var all [][]any
	for _, o := range objects {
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
			appendValue(values, row[i])
		}
		columns[i] = values.Finish()
	}
	return batch.New(len(all), columns...), nil
}

func appendValue(to *batch.Builder, value any) {
	switch value := value.(type) {
	case string:
		to.AppendString(value)
	case bool:
		batch.Append(to, value)
	case int32:
		batch.Append(to, value)
	case float32:
		batch.Append(to, value)
	case int64:
		batch.Append(to, value)
	case time.Time:
		batch.Append(to, types.TimestamptzOf(value))
	default:
		to.AppendNull()
	}
}

// objects returns the system's and the database's objects of some kinds.
func (s Subject) objects(kinds []catalog.Kind) []*catalog.Object {
	return slices.DeleteFunc(slices.Concat(s.system.objects, s.Catalog.Dependents(s.Database)),
		func(o *catalog.Object) bool { return !slices.Contains(kinds, o.Kind) || s.isAnotherSessions(o) })
}

func (s Subject) isAnotherSessions(o *catalog.Object) bool {
	return s.Catalog.IsTemporary(o) && s.schemaOf(o) != catalog.TemporarySchemaOf(s.Session)
}

func (s Subject) isPaused(o *catalog.Object) bool {
	return endpoint.Resolver{Catalog: s.Catalog, Key: s.Key}.IsPaused(o)
}

func (s Subject) schemaOf(o *catalog.Object) string {
	if o.Kind == catalog.System {
		return s.system.object(o.Parent).Name
	}
	return s.Catalog.Object(o.Parent).Name
}

func (s Subject) nameOf(o *catalog.Object) string { return o.NameIn(s.Catalog.Object(o.Parent)) }
