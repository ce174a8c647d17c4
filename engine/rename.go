package engine

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// Nothing that depends on an object changes when that is renamed. Plans know it by its identifier, and a definition
// that is stored as SQL by the catalog.Use that it made of it.

func (x *execution) renameOwn(stmt *parser.Rename) (string, error) {
	s := subject{kind: catalog.Kind(stmt.Kind), ifExists: stmt.IfExists, name: stmt.Name}
	if stmt.Owner != nil {
		return x.give(s, stmt.Owner)
	}
	return x.move(s, stmt.Schema, stmt.NewName)
}

func (x *execution) setSchema(stmt *pg.AlterObjectSchemaStmt) (string, error) {
	s, err := x.subjectOf(stmt.ObjectType, stmt.Relation, stmt.Object)
	if err != nil {
		return "", err
	}
	s.ifExists, s.lenient = stmt.MissingOk, s.kind == catalog.Table
	return x.move(s, stmt.Newschema, "")
}

func (x *execution) rename(stmt *pg.RenameStmt) (string, error) {
	kind, name := stmt.RenameType, stmt.Relation
	switch kind {
	case pg.ObjectType_OBJECT_ROLE:
		rename := func(x *execution) error { return x.editor().RenameRole(stmt.Subname, stmt.Newname) }
		return editing("ALTER ROLE", rename).run(x)
	case pg.ObjectType_OBJECT_COLUMN:
		kind = stmt.RelationType
	case pg.ObjectType_OBJECT_TABCONSTRAINT:
		kind = pg.ObjectType_OBJECT_TABLE
	case pg.ObjectType_OBJECT_SCHEMA, pg.ObjectType_OBJECT_DATABASE:
		name = &pg.RangeVar{Relname: stmt.Subname}
	}
	s, err := x.subjectOf(kind, name, stmt.Object)
	if err != nil {
		return "", err
	}
	s.ifExists, s.lenient = stmt.MissingOk, s.kind == catalog.Table || s.kind == catalog.Index
	switch stmt.RenameType {
	case pg.ObjectType_OBJECT_COLUMN:
		return x.alterSubject(s, func(o *catalog.Object) error { return x.renameColumn(o, stmt.Subname, stmt.Newname) })
	case pg.ObjectType_OBJECT_TABCONSTRAINT:
		return x.alterSubject(s, func(o *catalog.Object) error { return x.renameConstraint(o, stmt.Subname, stmt.Newname) })
	}
	if table := x.keyOwnerNamed(s); table != nil {
		if err := cmp.Or(x.mayWrite("ALTER INDEX"), x.actor().NeedOwner(table)); err != nil {
			return "", err
		}
		return "ALTER INDEX", x.renameConstraint(table, table.KeyName, stmt.Newname)
	}
	return x.move(s, "", stmt.Newname)
}

// keyOwnerNamed returns the table whose primary key an ALTER INDEX names, or nil.
func (x *execution) keyOwnerNamed(s subject) *catalog.Object {
	if s.kind != catalog.Index {
		return nil
	}
	schemas, _ := x.schemasFor(s.name) // the search for an index will fail alike
	for _, schema := range schemas {
		if table := x.catalog.KeyOwner(schema.ID, s.name.Relname); table != nil {
			return table
		}
	}
	return nil
}

func (x *execution) alterSubject(s subject, alter func(*catalog.Object) error) (tag string, _ error) {
	tag = "ALTER " + strings.ToUpper(string(s.kind))
	if err := x.mayWrite(tag); err != nil {
		return "", err
	}
	o, err := x.find(s)
	if o == nil {
		return tag, err
	}
	return tag, alter(o)
}

// move gives an object another schema or another name, whichever is not empty.
func (x *execution) move(s subject, schemaName, name string) (string, error) {
	return x.alterSubject(s, func(o *catalog.Object) error {
		if name != "" {
			return x.place(o, o.Parent, name)
		}
		schema, err := x.schemaNamed(schemaName)
		switch {
		case err != nil || schema.ID == o.Parent:
			return err
		case isPartOfAnother(o):
			return pgerr.Unsupported("moving %s to another schema than its table's", o).Hintf("Move the table.")
		case o.KeyName != "" && x.catalog.Taken(schema.ID, o.KeyName):
			return duplicateRelation(o.KeyName)
		}
		for _, part := range x.catalog.Dependents(o) {
			if isPartOfAnother(part) && ownerOf(part) == o.ID {
				if err := x.place(part, schema.ID, part.Name); err != nil {
					return err
				}
			}
		}
		return x.place(o, schema.ID, o.Name)
	})
}

// ownerOf returns the relation that an index or sequence belongs to, or the root.
func ownerOf(o *catalog.Object) catalog.ID {
	switch o.Kind {
	case catalog.Index:
		return o.Inputs[0]
	case catalog.Sequence:
		return o.Sequencing.Table
	}
	return catalog.Root
}

func isPartOfAnother(o *catalog.Object) bool { return ownerOf(o) != catalog.Root }

func (x *execution) place(o *catalog.Object, parent catalog.ID, name string) error {
	if err := x.checkVacant(o, parent, name); err != nil {
		return err
	}
	edit := func(o *catalog.Object) {
		if o.Kind == catalog.Sink {
			o.Connector = o.Connector.Clone()
			o.Connector.Title = cmp.Or(o.Connector.Title, o.Name)
		}
		o.Parent, o.Name = parent, name
	}
	if o.Kind == catalog.Table && o.IsDerived() {
		if err := x.amend(x.catalog.Object(o.Inputs[0]), edit); err != nil {
			return err
		}
	}
	return x.amend(o, edit)
}

// checkVacant fails unless an object may have a name.
func (x *execution) checkVacant(o *catalog.Object, parent catalog.ID, name string) error {
	wanted := *o
	wanted.Parent, wanted.Name = parent, name
	switch other, holder := x.catalog.Namesake(&wanted), x.catalog.Object(parent); {
	case holder != nil && !x.catalog.IsTemporary(o) && !x.actor().Has(holder, catalog.Create):
		return x.actor().Need(holder, catalog.Create)
	case o.Kind == catalog.Database:
		return x.mayRenameDatabase(o, other)
	case o.Kind == catalog.Schema && isSystemSchema(name):
		return reservedSchemaName(name)
	case o.Kind == catalog.Schema && other != nil:
		return pgerr.New(pgerr.DuplicateSchema, "schema %q already exists", name)
	case o.Kind == catalog.Function && other != nil:
		return pgerr.New(pgerr.DuplicateFunction, "%s already exists in schema %q", other, x.catalog.Object(parent).Name)
	case o.Kind.HasOwnNames() && other != nil:
		return pgerr.New(pgerr.DuplicateObject, "%s %q already exists", o.Kind, name)
	case o.Kind == catalog.Function || o.Kind.HasOwnNames():
	case x.catalog.Taken(parent, name):
		return duplicateRelation(name)
	}
	return nil
}

func (x *execution) mayRenameDatabase(database, namesake *catalog.Object) error {
	x.engine.mu.Lock()
	defer x.engine.mu.Unlock()
	switch {
	case !x.actor().IsSuperuser() && !x.actor().Account().CreateDB:
		return pgerr.New(pgerr.InsufficientPrivilege, "permission denied to rename database")
	case namesake != nil:
		return pgerr.New(pgerr.DuplicateDatabase, "database %q already exists", namesake.Name)
	case database.ID == x.database.ID:
		return pgerr.New(pgerr.FeatureNotSupported, "current database cannot be renamed")
	case x.engine.sessions[database.ID] > 0:
		return pgerr.New(pgerr.ObjectInUse, "database %q is being accessed by other users", database.Name)
	}
	return nil
}

func (x *execution) renameColumn(relation *catalog.Object, name, newName string) error {
	if relation.Kind != catalog.Table && relation.Kind != catalog.View && relation.Kind != catalog.PlainView {
		return pgerr.Unsupported("renaming a column of %s", relation.Kind.WithArticle()).
			Hintf("Rename it in a view that reads it, or that it reads.")
	}
	position, err := columnNamed(relation, name)
	if err != nil {
		return err
	}
	if _, taken := relation.ColumnNamed(newName); taken {
		return pgerr.New(pgerr.DuplicateColumn, "column %q of relation %q already exists", newName, relation.Name)
	}
	for _, copied := range append([]*catalog.Object{relation}, x.catalog.Indexes(relation)...) {
		if err := x.amend(copied, func(o *catalog.Object) {
			o.Columns = slices.Clone(o.Columns)
			o.Columns[position].Name = newName
		}); err != nil {
			return err
		}
	}
	return nil
}

func (x *execution) renameConstraint(table *catalog.Object, name, newName string) (err error) {
	check, index := x.constraintNamed(table, name)
	switch key := table.ForeignKeyNamed(name); {
	case !x.hasConstraint(table, name):
		return pgerr.New(pgerr.UndefinedObject, "constraint %q for table %q does not exist", name, table.Name)
	case check < 0 && key < 0 && x.catalog.Taken(table.Parent, newName):
		return duplicateRelation(newName)
	case x.hasConstraint(table, newName):
		return duplicateConstraint(table, newName)
	case key >= 0:
		err = x.amend(table, func(o *catalog.Object) {
			o.ForeignKeys = slices.Clone(o.ForeignKeys)
			o.ForeignKeys[key].Name = newName
		})
	case index != nil:
		err = x.amend(index, func(o *catalog.Object) { o.Name = newName })
	case check >= 0:
		err = x.amend(table, func(o *catalog.Object) {
			o.Checks = slices.Clone(o.Checks)
			o.Checks[check].Name = newName
		})
	default:
		err = x.amend(table, func(o *catalog.Object) { o.KeyName = newName })
	}
	return err
}

// constraintNamed returns the place of a table's CHECK with a name, or −1, and the index of such a UNIQUE, or nil.
func (n names) constraintNamed(table *catalog.Object, name string) (check int, index *catalog.Object) {
	for _, o := range n.catalog.Indexes(table) {
		if o.Indexing.Constraint && o.Name == name {
			index = o
		}
	}
	return slices.IndexFunc(table.Checks, func(c catalog.Check) bool { return c.Name == name }), index
}
