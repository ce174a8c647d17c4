package engine

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

var kindsOfSubject = map[pg.ObjectType]catalog.Kind{
	pg.ObjectType_OBJECT_TABLE:     catalog.Table,
	pg.ObjectType_OBJECT_MATVIEW:   catalog.View,
	pg.ObjectType_OBJECT_VIEW:      catalog.PlainView,
	pg.ObjectType_OBJECT_INDEX:     catalog.Index,
	pg.ObjectType_OBJECT_SEQUENCE:  catalog.Sequence,
	pg.ObjectType_OBJECT_FUNCTION:  catalog.Function,
	pg.ObjectType_OBJECT_AGGREGATE: catalog.Function,
	pg.ObjectType_OBJECT_TYPE:      catalog.Type,
	pg.ObjectType_OBJECT_SCHEMA:    catalog.Schema,
	pg.ObjectType_OBJECT_DATABASE:  catalog.Database,
	pg.ObjectType_OBJECT_ROLE:      catalog.Role,
}

// subject is the object that an ALTER or a COMMENT is about.
type subject struct {
	kind     catalog.Kind
	ifExists bool
	// A function is named by written, and anything else by name.
	name    *pg.RangeVar
	written *pg.ObjectWithArgs
	// lenient lets the kind stand for any relation, as ALTER TABLE does.
	lenient bool
}

// subjectOf takes the name from whichever of relation and object the statement has.
func (x *execution) subjectOf(kind pg.ObjectType, relation *pg.RangeVar, object *pg.Node) (subject, error) {
	s := subject{kind: kindsOfSubject[kind], name: relation, written: object.GetObjectWithArgs()}
	switch {
	case s.kind == "":
		return s, pgerr.Unsupported("renaming, moving or commenting on this kind of object").At(x.statement.Offset)
	case object.GetList() != nil:
		s.name = bind.RelationName(object.GetList().Items)
	case object.GetTypeName() != nil:
		s.name = bind.DottedName(object.GetTypeName().Names, -1)
	case object.GetString_() != nil:
		s.name = &pg.RangeVar{Relname: object.GetString_().Sval, Location: -1}
	}
	return s, nil
}

// find is locate for a statement that only the subject's owner may run.
func (x *execution) find(s subject) (*catalog.Object, error) {
	if s.kind == catalog.Role {
		return x.roleToComment(s.name.Relname)
	}
	o, err := x.locate(s)
	if o == nil || x.actor().Owns(o) {
		return o, err
	}
	return nil, x.actor().NeedOwner(o)
}

// locate returns nil if there is an error, or the statement is to be skipped.
func (x *execution) locate(s subject) (*catalog.Object, error) {
	switch s.kind {
	case catalog.Function:
		return x.functionToDrop(s.written, s.ifExists)
	case catalog.Type:
		return x.typeToChange(s.name)
	case catalog.Schema:
		return x.schemaNamed(s.name.Relname)
	case catalog.Database:
		if database := x.catalog.Find(catalog.Root, s.name.Relname); database != nil {
			return database, nil
		}
		return nil, pgerr.New(pgerr.InvalidCatalogName, "database %q does not exist", s.name.Relname)
	}
	o, err := x.relationOfKind(s.name, s.kind)
	switch {
	case o == nil:
		return nil, x.skipIfMissing(s.ifExists, parser.ObjectKind("relation"), err)
	case o.Kind == catalog.System:
		return nil, pgerr.New(pgerr.InsufficientPrivilege, "permission denied: %q is a system catalog", o.Name)
	case err != nil && !s.lenient:
		return nil, err
	}
	return o, nil
}

func (n names) schemaNamed(name string) (*catalog.Object, error) {
	if schema := n.catalog.Find(n.database.ID, name); schema != nil {
		return schema, nil
	}
	if isSystemSchema(name) {
		return nil, pgerr.New(pgerr.InsufficientPrivilege, "permission denied for schema %s", name)
	}
	return nil, pgerr.New(pgerr.InvalidSchemaName, "schema %q does not exist", name)
}

// amend gives the transaction a changed copy of an object, which the rest of the statement sees.
func (x *execution) amend(old *catalog.Object, edit func(*catalog.Object)) error {
	o := *old
	edit(&o)
	return x.apply(catalog.Change{Altered: []catalog.Alteration{{From: old, To: &o}}})
}

func columnNamed(relation *catalog.Object, name string) (int, error) {
	position, ok := relation.ColumnNamed(name)
	if !ok {
		return 0, pgerr.New(pgerr.UndefinedColumn, "column %q of relation %q does not exist", name, relation.Name).
			Suggest(name, relation.ColumnNames())
	}
	return position, nil
}
