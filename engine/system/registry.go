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

// registry holds the system's schemas and relations. Their identifiers count from 1, and nothing stores them.
type registry struct {
	objects     []*catalog.Object
	named       map[[2]string]*catalog.Object
	definitions map[catalog.ID]definition
}

var registered = sync.OnceValue(func() *registry {
	r := &registry{
		named:       map[[2]string]*catalog.Object{},
		definitions: map[catalog.ID]definition{catalog.Rejections.ID: rejections},
	}
	contents := map[string][]definition{PGCatalog: pgCatalog, Schema: definitions, InformationSchema: informationSchema}
	for _, name := range Schemas {
		schema := r.add(&catalog.Object{Kind: catalog.Schema, Name: name})
		for _, d := range contents[name] {
			o := r.add(&catalog.Object{Kind: catalog.System, Parent: schema.ID, Name: d.name, Columns: plain(d.columns)})
			r.named[[2]string{name, d.name}], r.definitions[o.ID] = o, d
		}
	}
	return r
})

func (r *registry) add(o *catalog.Object) *catalog.Object {
	r.objects = append(r.objects, o)
	o.ID = catalog.ID(len(r.objects))
	return o
}

func (r *registry) object(id catalog.ID) *catalog.Object { return r.objects[id-1] }

func plain(columns []types.Column) (all []catalog.Column) {
	for _, c := range columns {
		all = append(all, catalog.Column{Column: c})
	}
	return all
}

// FindIn returns the relation with a name in one of the Schemas, or nil.
func FindIn(schema, name string) *catalog.Object { return registered().named[[2]string{schema, name}] }
