package engine

import (
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/sql/pgerr"
)

func (x *execution) dropTypes(stmt *pg.DropStmt) (string, error) {
	var targets []*catalog.Object
	for _, n := range stmt.Objects {
		o, err := x.typeToChange(bind.DottedName(n.GetTypeName().Names, -1))
		switch {
		case pgerr.Is(err, pgerr.UndefinedObject) || pgerr.Is(err, pgerr.InvalidSchemaName):
			err = x.skipIf(stmt.MissingOk, pgerr.From(err))
		case err == nil && n.GetTypeName().ArrayBounds != nil:
			err = pgerr.New(pgerr.DependentObjectsStillExist, "cannot drop %s[] because %[1]s requires it", o).
				Hintf("You can drop %s instead.", o)
		case err == nil:
			targets = append(targets, o)
		}
		if err != nil {
			return "", err
		}
	}
	return x.drop(catalog.Type, targets, stmt.Behavior == pg.DropBehavior_DROP_CASCADE)
}

// typedPart is a column, default or check of a table, which goes with a type while the table stays.
type typedPart struct {
	subject string
	enum    *catalog.Object
	// removal is the command of ALTER TABLE that takes the part away.
	removal   *pg.AlterTableCmd
	generated bool
}

// dropTypedParts takes from the tables that outlive a DROP all that has a type which does not. Otherwise the whole
// table would count as a dependent.
func (x *execution) dropTypedParts(targets []*catalog.Object, cascade bool) error {
	enums := slices.DeleteFunc(x.catalog.All(), func(o *catalog.Object) bool {
		return o.Enum == nil || !x.goesWith(targets, o)
	})
	if len(enums) == 0 {
		return nil
	}
	stays := func(o *catalog.Object) bool { return !x.goesWith(targets, o) }
	var lines []string
	for _, o := range x.catalog.All() {
		enum := firstOf(enums, o.Needs())
		switch {
		case enum == nil || !stays(o) || o.Feeds != 0:
		case o.Kind == catalog.Table && !o.IsDerived():
			for _, part := range typedParts(o, enums) {
				lines = append(lines, dependency(part.subject, part.enum.String(), cascade))
			}
		case o.Kind == catalog.Table && cascade:
			return pgerr.Unsupported("dropping a column of a table with a connector").
				Detailf("%s depends on %s", o, enum).Hintf("Drop the table first.")
		case !cascade:
			lines = append(lines, dependency(o.String(), enum.String(), false))
		}
	}
	// Without CASCADE, a schema's own objects are the first reason to refuse.
	if !cascade && targets[0].Kind != catalog.Type {
		return nil
	}
	if err := x.reportDefaults(targets, lines, cascade); err != nil {
		return err
	}
	if err := x.releaseTypes(enums); err != nil {
		return err
	}
	tables, err := x.lockTablesWith(enums, stays)
	for i := 0; i < len(tables) && err == nil; i++ {
		err = x.removeTypedParts(tables[i], enums)
	}
	return err
}

// removeTypedParts looks afresh after each, since a column takes its checks along.
func (x *execution) removeTypedParts(table catalog.ID, enums []*catalog.Object) error {
	for {
		parts := typedParts(x.catalog.Object(table), enums)
		if len(parts) == 0 {
			return nil
		}
		// A generated column must go before those that it reads.
		part := parts[max(slices.IndexFunc(parts, func(p typedPart) bool { return p.generated }), 0)]
		if err := x.alterTableBy(x.catalog.Object(table), part.removal); err != nil {
			return err
		}
	}
}

func typedParts(table *catalog.Object, enums []*catalog.Object) (parts []typedPart) {
	add := func(ids []catalog.ID, action pg.AlterTableType, name, subject string) bool {
		enum := firstOf(enums, ids)
		if enum != nil {
			parts = append(parts, typedPart{
				subject: fmt.Sprintf(subject, name, table), enum: enum,
				removal: &pg.AlterTableCmd{Subtype: action, Name: name, Behavior: pg.DropBehavior_DROP_CASCADE},
			})
		}
		return enum != nil
	}
	for _, c := range table.Columns {
		ids := catalog.TypesIn(c.Generated)
		if c.Type.Kind.IsDefined() {
			ids = append(ids, c.Type.Kind.TypeID())
		}
		if add(ids, pg.AlterTableType_AT_DropColumn, c.Name, "column %s of %s") {
			parts[len(parts)-1].generated = c.Generated != nil
		} else {
			add(catalog.TypesIn(c.Default), pg.AlterTableType_AT_ColumnDefault, c.Name, "default value for column %s of %s")
		}
	}
	for _, check := range table.Checks {
		add(catalog.TypesIn(check.Condition), pg.AlterTableType_AT_DropConstraint, check.Name, "constraint %s on %s")
	}
	return parts
}
