package engine

import (
	"context"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/pgerr"
)

func (s *Session) temporarySchema() string { return catalog.TemporarySchemaOf(s.processID) }

func (s *Session) isAnotherSessions(schema string) bool {
	return catalog.IsTemporarySchema(schema) && schema != s.temporarySchema()
}

// realSchema returns the name in the catalog of a schema that a statement names.
func (s *Session) realSchema(name string) string {
	if name == catalog.TemporarySchema {
		return s.temporarySchema()
	}
	return name
}

// schemaToCreateIn is that of names, except that it creates the session's temporary schema when that is first needed.
func (x *execution) schemaToCreateIn(name *pg.RangeVar) (*catalog.Object, error) {
	own, asked := x.temporarySchema(), name.Schemaname
	if path := x.searched(false); asked == "" && name.Relpersistence == "t" {
		asked = own
	} else if asked == "" && len(path) > 0 {
		asked = path[0]
	}
	switch {
	case x.realSchema(asked) == own:
	case name.Relpersistence == "t":
		return nil, pgerr.New(pgerr.InvalidTableDefinition, "cannot create temporary relation in non-temporary schema").
			At(name.Location)
	default:
		return x.names.schemaToCreateIn(name)
	}
	if _, err := x.schemasFor(name); err != nil {
		return nil, err
	}
	if !x.actor().Has(x.ownDatabase(), catalog.Temporary) {
		return nil, pgerr.New(pgerr.InsufficientPrivilege, "permission denied to create temporary tables in database %q",
			x.database.Name).At(name.Location)
	}
	if schema := x.catalog.Find(x.database.ID, own); schema != nil {
		return schema, nil
	}
	schema := x.newObjectOf(catalog.FirstSuperuser, catalog.Schema, x.database.ID, own)
	return schema, x.add(schema)
}

func dropping(c *catalog.Catalog, objects ...*catalog.Object) catalog.Change {
	return catalog.Change{Dropped: slices.Concat(objects, c.Dependents(objects...))}
}

// dropOnCommit takes the tables that say ON COMMIT DROP out of a transaction that is about to commit.
func (s *Session) dropOnCommit() error {
	tables := slices.DeleteFunc(slices.Clone(s.block.Created()), func(o *catalog.Object) bool {
		return o.OnCommit != catalog.DropTable
	})
	if len(tables) == 0 {
		return nil
	}
	now, err := s.block.Now()
	if err != nil {
		return err
	}
	defer now.Release()
	change := dropping(now.Catalog, tables...)
	s.block.Define(severing(strandedBy(now.Catalog, change.Dropped)).Then(change))
	return nil
}

// discardTemporary drops the session's temporary objects in its transaction.
func (x *execution) discardTemporary() {
	if schema := x.catalog.Find(x.database.ID, x.temporarySchema()); schema != nil {
		x.block.Define(dropping(x.catalog, schema))
	}
}

// closeTemporary drops what a session that is ending has left. Should that fail, the next start does it.
func (s *Session) closeTemporary() {
	now := s.engine.clock.Now()
	defer now.Release()
	if schema := now.Catalog.Find(s.database.ID, s.temporarySchema()); schema != nil {
		if err := s.engine.clock.Commit(context.Background(), dropping(now.Catalog, schema), nil); err != nil {
			s.engine.options.Logger.Warn("cannot drop a session's temporary tables", "cause", err)
		}
	}
}

// sweepTemporary drops what the sessions of the last run left, before new ones take their numbers.
func (e *Engine) sweepTemporary() error {
	now := e.clock.Now()
	defer now.Release()
	schemas := slices.DeleteFunc(now.Catalog.All(), func(o *catalog.Object) bool {
		return o.Kind != catalog.Schema || !catalog.IsTemporarySchema(o.Name)
	})
	if len(schemas) == 0 {
		return nil
	}
	return e.clock.Commit(context.Background(), dropping(now.Catalog, schemas...), nil)
}
