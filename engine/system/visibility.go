package system

import (
	"cmp"
	"slices"
	"sync"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// IsVisible implements sqlsystem.Catalog.
func (s Subject) IsVisible(catalogName string, oid OID) (bool, error) {
	d := s.directory()
	switch catalogName {
	case "pg_class":
		if c, ok := d.Class(oid); ok {
			return s.reaches(s.schemaOf(c.Object), func(schema string) bool {
				_, hidden := d.ClassNamed(schema, c.Name())
				return hidden
			}), nil
		}
	case "pg_type":
		return s.isTypeVisible(oid)
	case "pg_proc":
		if p, ok := d.Procedure(oid); ok {
			isSame := func(other Procedure) bool { return slices.Equal(other.Arguments, p.Arguments) }
			return s.reaches(d.Object(p.Schema()).Name, func(schema string) bool {
				return slices.ContainsFunc(d.ProceduresNamed(schema, p.Name), isSame)
			}), nil
		}
	default:
		// No user can define anything else, so nothing hides it.
		if onlyBuiltIn()[in(catalogName, oid)] {
			return true, nil
		}
	}
	return false, kernel.ErrNull
}

// reaches reports whether the search path comes to a schema before any that hides a name.
func (s Subject) reaches(own string, hides func(schema string) bool) bool {
	for _, schema := range s.Session.Schemas(true) {
		if schema == own || hides(schema) {
			return schema == own
		}
	}
	return false
}

func (s Subject) isTypeVisible(oid OID) (bool, error) {
	d := s.directory()
	o := cmp.Or(d.ObjectOfKind(oid, catalog.Type), d.ObjectOfKind(oid-definedArrays, catalog.Type), d.RowTypeOf(oid))
	if o == nil {
		isBuiltIn := func(k types.Kind) bool { return k.OID() == oid }
		if slices.ContainsFunc(builtinKinds(), isBuiltIn) || functions.PseudoTypes[oid] != "" {
			return true, nil
		}
		return false, kernel.ErrNull
	}
	return s.reaches(s.schemaOf(o), func(schema string) bool {
		_, isBuiltIn := types.KindNamed(o.Name)
		c, isClass := d.ClassNamed(schema, o.Name)
		return isBuiltIn && schema == PGCatalog || isClass && hasRowType(c) ||
			s.Catalog.FindNamed(catalog.Type, d.SchemaNamed(schema).ID, o.Name) != nil
	}), nil
}

// IsPublishable implements sqlsystem.Catalog.
func (s Subject) IsPublishable(oid OID) (bool, error) {
	c, ok := s.directory().Class(oid)
	if !ok {
		return false, kernel.ErrNull
	}
	return !c.PrimaryKey && c.Object.Kind == catalog.Table && !s.Catalog.IsTemporary(c.Object), nil
}

// TemporarySchema implements sqlsystem.Catalog.
func (s Subject) TemporarySchema() OID {
	if schema := s.temporarySchema(); schema != nil {
		return OIDOf(schema)
	}
	return 0
}

// IsOtherTemporarySchema implements sqlsystem.Catalog.
func (s Subject) IsOtherTemporarySchema(oid OID) bool {
	schema := s.directory().ObjectOfKind(oid, catalog.Schema)
	return schema != nil && catalog.IsTemporarySchema(schema.Name) && oid != s.TemporarySchema()
}

// onlyBuiltIn holds the operators and the collations.
var onlyBuiltIn = sync.OnceValue(func() map[address]bool {
	all := map[address]bool{}
	for name, list := range map[string]listing{"pg_operator": operatorListRows, "pg_collation": collationRows} {
		for _, r := range list(Subject{}) {
			all[in(name, r["oid"].(OID))] = true
		}
	}
	return all
})
