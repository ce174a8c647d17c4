package engine

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/system"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// names looks names up in one catalog, by a session's database and search path.
type names struct {
	*Session
	catalog *catalog.Catalog
}

// path returns the schemas of the search path that exist, but not the temporary one, which is only for relations.
func (n names) path() (schemas []*catalog.Object) {
	for _, name := range n.searched(false) {
		if schema := n.catalog.Find(n.database.ID, name); schema != nil && !catalog.IsTemporarySchema(name) {
			schemas = append(schemas, schema)
		}
	}
	return schemas
}

// schemasFor returns the schemas in which to look for a name.
func (n names) schemasFor(name *pg.RangeVar) ([]*catalog.Object, error) {
	switch {
	case name.Catalogname != "" && name.Catalogname != n.database.Name:
		return nil, pgerr.Unsupported("a reference to another database").At(name.Location)
	case name.Schemaname == "":
		return n.path(), nil
	case n.isAnotherSessions(name.Schemaname):
		return nil, pgerr.New(pgerr.FeatureNotSupported, "cannot access temporary tables of other sessions").At(name.Location)
	}
	if schema := n.catalog.Find(n.database.ID, n.realSchema(name.Schemaname)); schema != nil {
		if err := n.mayEnter(schema); err != nil {
			return nil, pgerr.From(err).At(name.Location)
		}
		return []*catalog.Object{schema}, nil
	}
	return nil, nil
}

// mayEnter fails unless names may be looked up in a schema, which may be nil.
func (n names) mayEnter(schema *catalog.Object) error {
	if schema == nil || schema.Name == n.temporarySchema() {
		return nil
	}
	return n.actor().Need(schema, catalog.Usage)
}

// Relation implements bind.Names.
func (n names) Relation(name *pg.RangeVar) (*catalog.Object, string, error) {
	o, schema, err := n.lookup(name)
	if err == nil && o.Kind == catalog.Index {
		return nil, "", pgerr.New(pgerr.WrongObjectType, "%q is an index", o.Name).At(name.Location)
	}
	if err == nil && o.Kind == catalog.Sequence {
		o = system.OfSequence(o)
	}
	return o, schema, err
}

// lookup returns the relation or index with a name, and the name of its schema.
func (n names) lookup(name *pg.RangeVar) (*catalog.Object, string, error) {
	schemas, err := n.schemasFor(name)
	if err != nil {
		return nil, "", err
	}
	for _, schema := range n.placesOf(name) {
		if o := n.relationIn(schema, name.Relname); o != nil {
			return o, schema, nil
		}
	}
	return nil, "", n.undefined(name, schemas)
}

// placesOf names the schemas, the system's among them, in which to look for a relation.
func (n names) placesOf(name *pg.RangeVar) []string {
	if name.Schemaname != "" {
		return []string{n.realSchema(name.Schemaname)}
	}
	return n.searched(true)
}

// searched returns the names on the search path. If implicit is set, the session's temporary schema and pg_catalog come
// first, unless they are among them.
func (n names) searched(implicit bool) []string {
	var path, first []string
	for _, name := range n.settings.SearchPath {
		if name == "$user" {
			name = n.roleName(n.settings.Role)
		}
		if schema := n.catalog.Find(n.database.ID, name); !n.isAnotherSessions(name) && n.mayEnter(schema) == nil {
			path = append(path, n.realSchema(name))
		}
	}
	if !implicit {
		return path
	}
	for _, name := range []string{n.temporarySchema(), system.PGCatalog} {
		if !slices.Contains(path, name) {
			first = append(first, name)
		}
	}
	return append(first, path...)
}

// Schemas is current_schemas().
func (s sessionInfo) Schemas(implicit bool) (found []string) {
	for _, name := range s.searched(implicit) {
		exists := slices.Contains(system.Schemas, name) || s.catalog.Find(s.database.ID, name) != nil
		if exists && !slices.Contains(found, name) {
			found = append(found, name)
		}
	}
	return found
}

func (n names) relationIn(schema, name string) *catalog.Object {
	if s := n.catalog.Find(n.database.ID, schema); s != nil {
		return n.catalog.Find(s.ID, name)
	}
	return system.FindIn(schema, name)
}

func (n names) undefined(name *pg.RangeVar, searched []*catalog.Object) error {
	written := strings.TrimPrefix(name.Schemaname+"."+name.Relname, ".")
	err := pgerr.New(pgerr.UndefinedTable, "relation %q does not exist", written).At(name.Location)
	if name.Schemaname == system.PGCatalog || name.Schemaname == system.InformationSchema {
		return err.Hintf("Only some of PostgreSQL's system relations are provided. information_schema.tables lists them.")
	}
	isRelation := func(kind catalog.Kind) bool { return kind != catalog.Function && !kind.HasOwnNames() }
	return err.Suggest(name.Relname, n.namesIn(searched, isRelation))
}

// namesIn lists the objects of some kinds in some schemas.
func (n names) namesIn(schemas []*catalog.Object, wanted func(catalog.Kind) bool) (found []string) {
	for _, schema := range schemas {
		for _, o := range n.catalog.Children(schema.ID) {
			if wanted(o.Kind) {
				found = append(found, o.Name)
			}
		}
	}
	return found
}

// relationOfKind is lookup for a statement that says what kind it expects.
func (n names) relationOfKind(name *pg.RangeVar, kind catalog.Kind) (*catalog.Object, error) {
	if kind.HasOwnNames() {
		return n.named(name, kind)
	}
	o, _, err := n.lookup(name)
	if err == nil && o.Kind != kind && !n.standsIn(o, kind) {
		err = pgerr.New(pgerr.WrongObjectType, "%q is not %s", o.Name, kind.WithArticle()).At(name.Location).
			Hintf("It is %s.", o.Kind.WithArticle())
	}
	return o, err
}

// schemaToCreateIn returns the schema that a new relation goes in.
func (n names) schemaToCreateIn(name *pg.RangeVar) (*catalog.Object, error) {
	schemas, err := n.schemasFor(name)
	switch {
	case err != nil:
		return nil, err
	case len(schemas) > 0:
		if err := n.actor().Need(schemas[0], catalog.Create); err != nil {
			return nil, pgerr.From(err).At(name.Location)
		}
		return schemas[0], nil
	case isSystemSchema(name.Schemaname):
		return nil, pgerr.New(pgerr.InsufficientPrivilege, "permission denied for schema %s", name.Schemaname).
			At(name.Location)
	case name.Schemaname != "":
		return nil, pgerr.New(pgerr.InvalidSchemaName, "schema %q does not exist", name.Schemaname).At(name.Location)
	}
	return nil, pgerr.New(pgerr.InvalidSchemaName, "no schema has been selected to create in").At(name.Location)
}

func isSystemSchema(name string) bool {
	return slices.Contains(system.Schemas, name) || strings.HasPrefix(name, "pg_")
}
