package system

import (
	"slices"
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

// registered is set by init, since the relations in the registry also read it.
var registered func() *registry

func init() { registered = sync.OnceValue(newRegistry) }

func newRegistry() *registry {
	r := &registry{}
	r.byID, r.named = map[catalog.ID]*catalog.Object{}, map[[2]string]*catalog.Object{}
	r.definitions = map[catalog.ID]definition{catalog.Rejections.ID: rejections}
	own := slices.Clone(definitions)
	for i := range own {
		own[i].oid = SchemaOID + 1 + OID(i)
	}
	r.addSchema(PGCatalog, PGCatalogOID, declared(pgCatalogColumns, pgCatalog()))
	r.addSchema(Schema, SchemaOID, own)
	r.addSchema(InformationSchema, InformationSchemaOID, declared(informationSchemaColumns, informationSchema()))
	return r
}

func (r *registry) addSchema(name string, oid OID, contents []definition) {
	schema := r.add("", &catalog.Object{ID: catalog.ID(oid), Kind: catalog.Schema, Name: name})
	for _, d := range contents {
		o := r.add(name, &catalog.Object{
			ID: catalog.ID(d.oid), Kind: catalog.System, Parent: schema.ID, Name: d.name, Columns: plain(d.columns),
		})
		for i := range d.required {
			o.Columns[i].NotNull = d.required[i]
		}
		if slices.Contains(privateRelations, d.name) {
			o.Grants = catalog.Table.InitialGrants(o.Owner)
		}
		r.definitions[o.ID] = d
	}
}

func (r *registry) add(schema string, o *catalog.Object) *catalog.Object {
	o.Owner = catalog.FirstSuperuser
	r.objects, r.byID[o.ID], r.named[[2]string{schema, o.Name}] = append(r.objects, o), o, o
	return o
}

func plain(columns []types.Column) (all []catalog.Column) {
	for _, c := range columns {
		all = append(all, catalog.Column{Column: c})
	}
	return all
}

// FindIn returns the relation with a name in one of the Schemas, or nil.
func FindIn(schema, name string) *catalog.Object { return registered().named[[2]string{schema, name}] }

// NamesIn lists the tables or the plain views of one of the Schemas, as pg_class tells them apart.
func NamesIn(schema string, kind catalog.Kind) (names []string) {
	for key, o := range registered().named {
		if key[0] == schema && (Class{Object: o}).kind() == relationKinds[kind] {
			names = append(names, o.Name)
		}
	}
	return slices.Sorted(slices.Values(names))
}

// catalogOID returns the OID of a relation of pg_catalog, by which pg_depend and others say what an OID is of.
func catalogOID(name string) OID { return OIDOf(FindIn(PGCatalog, name)) }
