// Package system is the schemas mr_catalog, pg_catalog and information_schema: relations whose rows are made, when they
// are read, from the catalog that the statement sees, the store and the running dataflow. It also answers the SQL
// functions that describe objects.
//
// One of PostgreSQL's relations is an entry in its schema's .txt file, and a listing in its schema's .go file.
package system

import (
	"context"
	"slices"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/checkpoint"
	"github.com/millrace-db/millrace/engine/monitor"
	"github.com/millrace-db/millrace/engine/remote"
	"github.com/millrace-db/millrace/engine/runs"
	"github.com/millrace-db/millrace/engine/sequences"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/secrets"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

// Owner is the name that the first superuser starts with.
const Owner = "millrace"

// Subject is the database that the relations describe. The functions need only the Catalog of its Moment.
type Subject struct {
	checkpoint.Moment
	Context  context.Context
	Database *catalog.Object
	Clock    *checkpoint.Clock
	Activity *Activity
	Key      *secrets.Key
	// Session is the one that asks, and whose temporary objects are shown.
	Session Session
	// Actor is the role that asks.
	Actor catalog.Actor
	Zone  *time.Location

	// wanted names the columns that the statement reads.
	wanted []string
	// unlisted is a schema that the relation being read leaves out, with all that is in it. See unlistedBy.
	unlisted OID
}

// Session is what is needed of the one that asks.
type Session interface {
	Live
	ProcessID() int32
	// Schemas returns the search path, with the schemas that are searched unasked if implicit is set.
	Schemas(implicit bool) []string
}

// Activity is what a running engine knows and no epoch holds.
type Activity struct {
	exec.Activity
	Sequences *sequences.Counters
	Runs      *runs.Journal
	Timetable *runs.Timetable
	Monitor   *monitor.Monitor
	Fleet     *remote.Fleet
	// Workers and Memory are what the engine was given.
	Workers int
	Memory  int64
	cache   rowCache
}

// definition declares a relation. See appendValue for what a row may hold.
type definition struct {
	name    string
	oid     OID
	columns []types.Column
	// required marks the columns that are NOT NULL, and isTable what PostgreSQL has as a table and not as a view.
	required        []bool
	isTable, cached bool
	// list gives the rows. If it is nil, rows gives those of each object of the kinds, with their values in order.
	list  listing
	kinds []catalog.Kind
	rows  func(s Subject, o *catalog.Object) ([][]any, error)
}

func column(name string, kind types.Kind) types.Column {
	return types.Column{Name: name, Type: kind.Type()}
}

// Rows returns all the rows of a relation that this package returned, or of catalog.Rejections. A column that is not
// wanted may be NULL.
func Rows(relation *catalog.Object, wanted []int, s Subject) (*batch.Batch, error) {
	s.wanted, s.unlisted = relation.NamesOf(wanted), s.unlistedBy(relation)
	d := registered().definitions[relation.ID]
	if relation.Sequencing != nil {
		d = sequenceRelation(relation)
	}
	if d.cached {
		s.wanted = relation.ColumnNames()
		return s.Activity.cache.get(s, relation, func() (*batch.Batch, error) { return s.build(d) })
	}
	return s.build(d)
}

// unlistedBy keeps mr_catalog out of pg_catalog for a session that does not search it. Clients know system schemas
// only by PostgreSQL's names for them, and would list it among the user's.
func (s Subject) unlistedBy(relation *catalog.Object) OID {
	return choose(OID(relation.Parent) == PGCatalogOID && !slices.Contains(s.Session.Schemas(false), Schema), SchemaOID, 0)
}

// systemObjects returns the system's schemas and relations that are listed.
func (s Subject) systemObjects() []*catalog.Object {
	return slices.DeleteFunc(slices.Clone(registered().objects), func(o *catalog.Object) bool {
		return s.unlisted != 0 && (OIDOf(o) == s.unlisted || OID(o.Parent) == s.unlisted)
	})
}

func (s Subject) build(d definition) (*batch.Batch, error) {
	if d.list != nil {
		rows := d.list(s)
		return s.gather(d, len(rows), func(i, position int) any { return rows[i][d.columns[position].Name] })
	}
	var all [][]any
	for _, o := range s.objects(d.kinds...) {
		rows, err := d.rows(s, o)
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
	}
	return s.gather(d, len(all), func(i, position int) any { return all[i][position] })
}

// objects returns the system's and the database's objects of some kinds.
func (s Subject) objects(kinds ...catalog.Kind) []*catalog.Object {
	return slices.DeleteFunc(append(s.systemObjects(), s.Catalog.All()...), func(o *catalog.Object) bool {
		return !slices.Contains(kinds, o.Kind) || s.directory().Object(OIDOf(o)) == nil || s.isAnotherSessions(o)
	})
}

func (s Subject) directory() Directory { return Directory{s.Catalog, s.Database} }

func (s Subject) temporarySchema() *catalog.Object {
	return s.Catalog.Find(s.Database.ID, catalog.TemporarySchemaOf(s.Session.ProcessID()))
}

func (s Subject) isAnotherSessions(o *catalog.Object) bool {
	return s.Catalog.IsTemporary(o) && s.directory().SchemaOf(o) != s.temporarySchema()
}

func (s Subject) isPaused(o *catalog.Object) bool {
	return endpoint.Resolver{Catalog: s.Catalog, Key: s.Key}.IsPaused(o)
}

func (s Subject) schemaOf(o *catalog.Object) string { return s.directory().SchemaOf(o).Name }

func (s Subject) nameOf(o *catalog.Object) string { return o.NameIn(s.Catalog.Object(o.Parent)) }

func (s Subject) ownerOf(o *catalog.Object) OID { return OID(s.Catalog.Whole(o).Owner) }

func (s Subject) ownerName(o *catalog.Object) string { return s.RoleName(s.ownerOf(o)) }
