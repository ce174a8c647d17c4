package engine

import (
	"slices"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/system"
	"github.com/millrace-db/millrace/sql/functions/catalogtype"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var _ catalogtype.Session = sessionInfo{}

// RegNamed implements catalogtype.Session.
func (n names) RegNamed(kind types.Kind, text string) (types.Reg, error) {
	oid, err := n.oidNamed(kind, text)
	if err != nil {
		return "", err
	}
	return n.RegOf(kind, types.OID(oid)), nil
}

func (n names) oidNamed(kind types.Kind, text string) (system.OID, error) {
	switch kind {
	case types.Regtype:
		return n.typeOIDNamed(text)
	case types.Regprocedure:
		return n.overloadNamed(text)
	}
	name, err := n.splitName(text)
	switch {
	case err != nil:
		return 0, err
	case kind == types.Regclass:
		return n.classOIDNamed(name)
	case kind == types.Regproc:
		return n.soleProcedureNamed(name, text)
	case kind == types.Regcollation:
		return collationNamed(name)
	case kind != types.Regnamespace && kind != types.Regrole:
		return 0, pgerr.Unsupported("a name as input for the type %s", kind)
	case name.schema != "":
		return 0, errNameSyntax
	case kind == types.Regrole:
		return n.roleOIDNamed(name.name)
	}
	if schema := n.oids().SchemaNamed(name.name); schema != nil {
		return system.OIDOf(schema), nil
	}
	return 0, pgerr.New(pgerr.InvalidSchemaName, "schema %q does not exist", name.name)
}

// RegOf implements catalogtype.Session.
func (n names) RegOf(kind types.Kind, oid types.OID) types.Reg {
	return types.NewReg(oid, n.nameOfOID(kind, system.OID(oid)))
}

func (n names) nameOfOID(kind types.Kind, oid system.OID) string {
	var o *catalog.Object
	switch kind {
	case types.Regclass:
		return n.classText(oid)
	case types.Regtype:
		return n.typeText(oid)
	case types.Regproc, types.Regprocedure:
		return n.procedureText(oid, kind == types.Regprocedure)
	case types.Regcollation:
		if name, ok := system.Collations[oid]; ok {
			return parser.QuoteIdentifier(name)
		}
	case types.Regnamespace:
		o = n.oids().ObjectOfKind(oid, catalog.Schema)
	case types.Regrole:
		o = n.catalog.Role(catalog.ID(oid))
	}
	if o == nil {
		return ""
	}
	return parser.QuoteIdentifier(o.Name)
}

func (n names) oids() system.Directory {
	return system.Directory{Catalog: n.catalog, Database: n.database}
}

// dottedName is a name from a value. Unlike one in a statement, it may be a keyword.
type dottedName struct{ schema, name string }

func (d dottedName) String() string { return strings.TrimPrefix(d.schema+"."+d.name, ".") }

// sql writes the name, with its schema unless the search path finds it.
func (d dottedName) sql(isVisible bool) string {
	if isVisible {
		return parser.QuoteIdentifier(d.name)
	}
	return parser.QuoteIdentifier(d.schema) + "." + parser.QuoteIdentifier(d.name)
}

var (
	errNameSyntax    = pgerr.New(pgerr.InvalidName, "invalid name syntax")
	errOtherDatabase = pgerr.Unsupported("a reference to another database")
)

func (n names) splitName(text string) (dottedName, error) {
	parts, ok := types.SplitDottedName(text)
	switch {
	case !ok:
		return dottedName{}, errNameSyntax
	case len(parts) == 1:
		return dottedName{name: parts[0]}, nil
	case len(parts) > 3:
		return dottedName{}, pgerr.New(pgerr.SyntaxError, "improper qualified name (too many dotted names): %s", text)
	case len(parts) == 3 && parts[0] != n.database.Name:
		return dottedName{}, errOtherDatabase
	}
	return dottedName{parts[len(parts)-2], parts[len(parts)-1]}, nil
}

// placesFor names the schemas in which to look for a name, if the role may.
func (n names) placesFor(name dottedName) ([]string, error) {
	if name.schema == "" {
		return n.searched(true), nil
	}
	schema := n.realSchema(name.schema)
	if name.schema != "pg_temp" && n.oids().SchemaNamed(schema) == nil {
		return nil, pgerr.New(pgerr.InvalidSchemaName, "schema %q does not exist", name.schema)
	}
	return []string{schema}, n.mayEnter(n.catalog.Find(n.database.ID, schema))
}

func (n names) classOIDNamed(name dottedName) (system.OID, error) {
	places, err := n.placesFor(name)
	if err != nil {
		return 0, err
	}
	if class, ok := n.firstClass(places, name.name); ok {
		return class.OID(), nil
	}
	return 0, pgerr.New(pgerr.UndefinedTable, "relation %q does not exist", name)
}

func (n names) firstClass(places []string, name string) (system.Class, bool) {
	for _, schema := range places {
		if class, ok := n.oids().ClassNamed(schema, name); ok {
			return class, true
		}
	}
	return system.Class{}, false
}

func (n names) classText(oid system.OID) string {
	class, ok := n.oids().Class(oid)
	if !ok {
		return ""
	}
	first, found := n.firstClass(n.searched(true), class.Name())
	return dottedName{n.oids().SchemaOf(class.Object).Name, class.Name()}.sql(found && first.OID() == oid)
}

func (n names) roleOIDNamed(name string) (system.OID, error) {
	if role := n.catalog.RoleNamed(name); role != nil {
		return system.OIDOf(role), nil
	}
	return 0, pgerr.New(pgerr.UndefinedObject, "role %q does not exist", name)
}

func collationNamed(name dottedName) (system.OID, error) {
	for oid, known := range system.Collations {
		if known == name.name && slices.Contains([]string{"", system.PGCatalog}, name.schema) {
			return oid, nil
		}
	}
	return 0, pgerr.New(pgerr.UndefinedObject, `collation %q for encoding "UTF8" does not exist`, name)
}
