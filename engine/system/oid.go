package system

import (
	"hash/crc32"
	"slices"

	"github.com/millrace-db/millrace/catalog"
)

// OID is what PostgreSQL's catalogs know an object by. Clients remember them, so the scheme is as fixed as a stored
// format. What PostgreSQL has too keeps its number there, an object's is its ID, and a part that is no object has one
// that is derived from its object's. A role's, a schema's, a foreign key's and an enum type's are their IDs.
type OID = uint32

// The system's schemas.
const (
	PGCatalogOID         OID = 11
	InformationSchemaOID OID = 13000
	SchemaOID            OID = 15000
)

// The ranges of derived OIDs.
const (
	rangeSize OID = 1 << 27

	primaryKeyIndexes = 1 * rangeSize
	keyConstraints    = 2 * rangeSize
	rules             = 3 * rangeSize
	rowTypes          = 4 * rangeSize
	builtins          = 5 * rangeSize
	defaultGrantSets  = 6 * rangeSize
	// definedArrays is as package types has it.
	definedArrays = 8 * rangeSize
	// A table has a block in tableParts. Its defaults count up from the start of that, and its checks down from the end.
	tableParts    OID = 1 << 31
	tablePartBits     = 11
)

// OIDOf returns the OID of any object, the system's too.
func OIDOf(o *catalog.Object) OID { return OID(o.ID) }

// PrimaryKeyOID returns the OID of the index that a table's primary key would be in PostgreSQL.
func PrimaryKeyOID(table *catalog.Object) OID { return primaryKeyIndexes + OIDOf(table) }

// KeyConstraintOID returns the OID of a table's primary key constraint, or of an index's unique constraint.
func KeyConstraintOID(store *catalog.Object) OID { return keyConstraints + OIDOf(store) }

// RuleOID returns the OID of the rule that holds a view's query.
func RuleOID(view *catalog.Object) OID { return rules + OIDOf(view) }

// RowTypeOID returns the OID of the type of a relation's rows.
func RowTypeOID(relation *catalog.Object) OID { return rowTypes + OIDOf(relation) }

// DefaultOID returns the OID of the default or formula of the column at a position.
func DefaultOID(table *catalog.Object, position int) OID {
	return tableParts | OIDOf(table)<<tablePartBits | OID(AttributeNumber(position))
}

// CheckOID returns the OID of the check at a place in a table's list.
func CheckOID(table *catalog.Object, place int) OID {
	return tableParts | OIDOf(table)<<tablePartBits | OID(1<<tablePartBits-1-place)
}

// builtinOID returns the OID of something built in that has no number in PostgreSQL's source, from what identifies it.
func builtinOID(identity string) OID {
	return builtins + crc32.ChecksumIEEE([]byte(identity))%rangeSize
}

// AttributeNumber returns the attnum of the column at a position. A hidden column is the last, and has none.
func AttributeNumber(position int) int16 { return int16(position + 1) }

// Directory finds the objects of one database, and the system's, by their OIDs.
type Directory struct {
	Catalog  *catalog.Catalog
	Database *catalog.Object
}

// Object returns the object that has an OID of its own, or nil. It may be a role or another database, but nothing
// that is in another database.
func (d Directory) Object(oid OID) *catalog.Object {
	id := catalog.ID(oid)
	if o := registered().byID[id]; o != nil {
		return o
	}
	if o := d.Catalog.Role(id); o != nil || id < catalog.FirstID {
		return o
	}
	o := d.Catalog.Object(id)
	if o == nil || o.Kind == catalog.Database {
		return o
	}
	if schema := d.SchemaOf(o); o.Parent == d.Database.ID || schema != nil && schema.Parent == d.Database.ID {
		return o
	}
	return nil
}

// ObjectOfKind is Object for a schema, role, database, defined type or defined function.
func (d Directory) ObjectOfKind(oid OID, kind catalog.Kind) *catalog.Object {
	if o := d.Object(oid); o != nil && o.Kind == kind {
		return o
	}
	return nil
}

// SchemaOf returns the parent of a relation, function or type.
func (d Directory) SchemaOf(o *catalog.Object) *catalog.Object {
	if o.Parent < catalog.FirstID {
		return registered().byID[o.Parent]
	}
	return d.Catalog.Object(o.Parent)
}

// SchemaNamed returns a schema of the database or of the system, or nil.
func (d Directory) SchemaNamed(name string) *catalog.Object {
	if o := FindIn("", name); o != nil {
		return o
	}
	return d.Catalog.Find(d.Database.ID, name)
}

// Class is what has a row in pg_class: a relation or an index, or else the primary key of the table that Object is.
type Class struct {
	Object     *catalog.Object
	PrimaryKey bool
}

// OID returns the class's.
func (c Class) OID() OID {
	if c.PrimaryKey {
		return PrimaryKeyOID(c.Object)
	}
	return OIDOf(c.Object)
}

// Name returns the class's, without its schema.
func (c Class) Name() string {
	if c.PrimaryKey {
		return c.Object.KeyName
	}
	return c.Object.Name
}

// classKinds leaves out sinks, which no query can read.
var classKinds = []catalog.Kind{
	catalog.Table, catalog.Source, catalog.View, catalog.PlainView, catalog.Index, catalog.Sequence, catalog.System,
}

// Class returns the class with an OID. A sink is found too, though pg_class does not list it.
func (d Directory) Class(oid OID) (Class, bool) {
	if o := d.Object(oid); o != nil {
		return Class{Object: o}, o.Kind == catalog.Sink || slices.Contains(classKinds, o.Kind) && o.Feeds == 0
	}
	o := d.Object(oid - primaryKeyIndexes)
	return Class{o, true}, o != nil && o.KeyName != ""
}

// ClassNamed returns the class with a name in a schema.
func (d Directory) ClassNamed(schema, name string) (Class, bool) {
	if o := FindIn(schema, name); o != nil && o.Kind == catalog.System {
		return Class{Object: o}, true
	}
	parent := d.Catalog.Find(d.Database.ID, schema)
	if parent == nil || name == "" {
		return Class{}, false
	}
	if o := d.Catalog.Find(parent.ID, name); o != nil {
		return Class{Object: o}, true
	}
	table := d.Catalog.KeyOwner(parent.ID, name)
	return Class{table, true}, table != nil
}

// RowTypeOf returns the relation whose rows have the type with an OID, or nil.
func (d Directory) RowTypeOf(oid OID) *catalog.Object {
	if c, ok := d.Class(oid - rowTypes); ok && hasRowType(c) {
		return c.Object
	}
	return nil
}

func hasRowType(c Class) bool {
	return !c.PrimaryKey && !slices.Contains([]catalog.Kind{catalog.Index, catalog.Sequence, catalog.Sink}, c.Object.Kind)
}
