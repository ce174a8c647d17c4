package system

import (
	"sync"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/types"
)

// The names of the schemas. Schema is Millrace's own.
const (
	Schema            = "mr_catalog"
	PGCatalog         = "pg_catalog"
	InformationSchema = "information_schema"
)

// Schemas lists the names of the schemas.
var Schemas = []string{PGCatalog, Schema, InformationSchema}

// registry holds the system's schemas and relations. Their identifiers are their OIDs, and nothing stores them.
type registry struct {
	objects     []*catalog.Object
	byID        map[catalog.ID]*catalog.Object
	named       map[[2]string]*catalog.Object
	definitions map[catalog.ID]definition
}

var (
	theRegistry  registry
	registration sync.Once
)

func registered() *registry {
	registration.Do(theRegistry.fill)
	return &theRegistry
}

func (r *registry) fill() {
	r.byID, r.named = map[catalog.ID]*catalog.Object{}, map[[2]string]*catalog.Object{}
	r.definitions = map[catalog.ID]definition{catalog.Rejections.ID: rejections}
	contents := map[string][]definition{PGCatalog: pgCatalog, Schema: definitions, InformationSchema: informationSchema}
	for i, oid := range []OID{PGCatalogOID, SchemaOID, InformationSchemaOID} {
		name := Schemas[i]
		schema := r.add("", &catalog.Object{ID: catalog.ID(oid), Kind: catalog.Schema, Name: name})
		for j, d := range contents[name] {
			o := r.add(name, &catalog.Object{
				ID: schema.ID + 1 + catalog.ID(j), Kind: catalog.System, Parent: schema.ID, Name: d.name,
				Columns: plain(d.columns),
			})
			r.definitions[o.ID] = d
		}
	}
}

func (r *registry) add(schema string, o *catalog.Object) *catalog.Object {
	o.Owner = catalog.FirstSuperuser
	r.objects, r.byID[o.ID], r.named[[2]string{schema, o.Name}] = append(r.objects, o), o, o
	return o
}

func (r *registry) object(id catalog.ID) *catalog.Object { return r.byID[id] }

func plain(columns []types.Column) (all []catalog.Column) {
	for _, c := range columns {
		all = append(all, catalog.Column{Column: c})
	}
	return all
}

// FindIn returns the relation with a name in one of the Schemas, or nil.
func FindIn(schema, name string) *catalog.Object { return registered().named[[2]string{schema, name}] }
