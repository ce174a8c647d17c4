package system

import (
	"slices"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// CatalogSession is what CatalogFuncs and CatalogSets need of a kernel.Session.
type CatalogSession interface {
	Describer() Catalog
}

// Catalog describes the objects that a statement sees. A method fails with kernel.ErrNull if an OID is nothing's.
type Catalog interface {
	// Description takes the name of the relation of pg_catalog that lists the object, or else looks in all.
	Description(oid uint32, catalog string, column int32) (string, error)
	SharedDescription(oid uint32, catalog string) (string, error)
	// IsVisible reports whether the search path finds by its name an object that a relation of pg_catalog lists.
	IsVisible(catalog string, oid uint32) (bool, error)
	IsPublishable(relation uint32) (bool, error)
	// TemporarySchema returns the session's, or 0.
	TemporarySchema() uint32
	IsOtherTemporarySchema(oid uint32) bool
	RoleName(oid uint32) string

	Expression(node string, pretty bool) (string, error)
	ConstraintDefinition(oid uint32, pretty bool) (string, error)
	IndexDefinition(oid uint32, column int32, pretty bool) (string, error)
	ViewDefinition(oid uint32, pretty bool) (string, error)
	RuleDefinition(oid uint32, pretty bool) (string, error)
	FunctionText(oid uint32, part FunctionPart) (string, error)

	RelationSize(oid uint32, parts Parts) (int64, error)
	DatabaseSize(oid uint32) (int64, error)
	DatabaseNamed(name string) (uint32, bool)

	DefaultACL(kind string, owner uint32) ([]string, error)
	ExplodeACL(item string) ([]Privilege, error)
}

// CatalogFuncs lists the functions that describe objects.
var CatalogFuncs = slices.Concat(descriptionFuncs, visibilityFuncs, definitionFuncs, sizeFuncs, serverFuncs, aclFuncs)

func catalogOf(call kernel.Call) (Catalog, error) {
	if s, ok := call.Session.(CatalogSession); ok {
		return s.Describer(), nil
	}
	return nil, pgerr.Unsupported("reading the catalog outside a session's own statement")
}

func describing(name, doc, example, result string, overloads ...kernel.Overload) kernel.Func {
	return kernel.Func{
		Name: name, Volatility: kernel.Stable, Doc: doc, Examples: []kernel.Example{{SQL: example, Result: result}},
		Overloads: overloads,
	}
}

// asking runs a body with the catalog of a call.
func asking[R any](call kernel.Call, body func(Catalog) (R, error)) (none R, _ error) {
	c, err := catalogOf(call)
	if err != nil {
		return none, err
	}
	return body(c)
}

func ask1[A, R types.Value](body func(Catalog, A) (R, error)) kernel.Overload {
	return kernel.PerCall(func(call kernel.Call) kernel.Overload {
		return kernel.Strict1(func(a A) (R, error) {
			return asking(call, func(c Catalog) (R, error) { return body(c, a) })
		})
	})
}

func ask2[A, B, R types.Value](body func(Catalog, A, B) (R, error)) kernel.Overload {
	return kernel.PerCall(func(call kernel.Call) kernel.Overload {
		return kernel.Strict2(func(a A, b B) (R, error) {
			return asking(call, func(c Catalog) (R, error) { return body(c, a, b) })
		})
	})
}

func ask3[A, B, C, R types.Value](body func(Catalog, A, B, C) (R, error)) kernel.Overload {
	return kernel.PerCall(func(call kernel.Call) kernel.Overload {
		return kernel.Strict3(func(a A, b B, third C) (R, error) {
			return asking(call, func(c Catalog) (R, error) { return body(c, a, b, third) })
		})
	})
}

var descriptionFuncs = []kernel.Func{
	describing("obj_description", "The comment on an object, which the named relation of `pg_catalog` lists.",
		"obj_description('mood'::regtype, 'pg_type')", "NULL",
		ask1(func(c Catalog, oid types.OID) (string, error) { return c.Description(uint32(oid), "", 0) }),
		ask2(func(c Catalog, oid types.OID, catalog string) (string, error) {
			return c.Description(uint32(oid), catalog, 0)
		}).Taking(types.OIDKind, types.NameKind)),
	describing("col_description", "The comment on a relation's column, by its number.",
		"col_description(1259, 1)", "NULL",
		ask2(func(c Catalog, oid types.OID, column int32) (string, error) {
			return c.Description(uint32(oid), "pg_class", column)
		})),
	describing("shobj_description", "The comment on a database or a role.",
		"shobj_description(10, 'pg_authid')", "NULL",
		ask2(func(c Catalog, oid types.OID, catalog string) (string, error) {
			return c.SharedDescription(uint32(oid), catalog)
		}).Taking(types.OIDKind, types.NameKind)),
	describing("pg_get_userbyid", "The name of a role.", "pg_get_userbyid(6171)", "pg_database_owner",
		giving(types.NameKind,
			ask1(func(c Catalog, oid types.OID) (string, error) { return c.RoleName(uint32(oid)), nil }))),
	describing("pg_relation_is_publishable", "Whether a relation is a lasting table of a user's.",
		"pg_relation_is_publishable('pg_class')", "f",
		ask1(func(c Catalog, relation types.Reg) (bool, error) { return c.IsPublishable(uint32(relation.OID())) })),
}

var visibilityFuncs = []kernel.Func{
	visibility("table", "pg_class", "1259", "t"),
	visibility("type", "pg_type", "23", "t"),
	visibility("function", "pg_proc", "0", "NULL"),
	visibility("operator", "pg_operator", "0", "NULL"),
	visibility("collation", "pg_collation", "100", "t"),
	visibility("opclass", "pg_opclass", "0", "NULL"),
	visibility("opfamily", "pg_opfamily", "0", "NULL"),
	visibility("conversion", "pg_conversion", "0", "NULL"),
	visibility("statistics_obj", "pg_statistic_ext", "0", "NULL"),
	visibility("ts_config", "pg_ts_config", "0", "NULL"),
	describing("pg_my_temp_schema", "The OID of the session's temporary schema, or 0.", "pg_my_temp_schema()", "0",
		kernel.PerCall(func(call kernel.Call) kernel.Overload {
			return kernel.Nullary(func() (types.OID, error) {
				return asking(call, func(c Catalog) (types.OID, error) { return types.OID(c.TemporarySchema()), nil })
			})
		})),
	describing("pg_is_other_temp_schema", "Whether a schema is the temporary one of another session.",
		"pg_is_other_temp_schema(11)", "f",
		ask1(func(c Catalog, oid types.OID) (bool, error) { return c.IsOtherTemporarySchema(uint32(oid)), nil })),
}

func visibility(noun, catalog, oid, result string) kernel.Func {
	name := "pg_" + noun + "_is_visible"
	return describing(name, "Whether the search path finds a row of `"+catalog+"` by its name.", name+"("+oid+")", result,
		ask1(func(c Catalog, oid types.OID) (bool, error) { return c.IsVisible(catalog, uint32(oid)) }))
}
