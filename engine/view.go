package engine

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/system"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/sql/pgerr"
)

func (x *execution) createPlainView(stmt *pg.ViewStmt) (string, error) {
	const tag = "CREATE VIEW"
	view, err := x.newDefinition(tag, catalog.PlainView, stmt.View)
	if err != nil {
		return "", err
	}
	old := x.catalog.Namesake(view)
	switch {
	case !stmt.Replace && x.catalog.Taken(view.Parent, view.Name):
		return "", duplicateRelation(view.Name)
	case old != nil && old.Kind == catalog.PlainView:
		view.ID = old.ID
	case x.catalog.Taken(view.Parent, view.Name):
		return "", pgerr.New(pgerr.WrongObjectType, "%q is not a view", view.Name)
	}
	if err := x.planning(x.catalog, x.statement).PlainView(stmt, view); err != nil {
		return "", err
	}
	if old == nil {
		return tag, x.add(view)
	}
	if err := keepsColumns(old, view); err != nil {
		return "", err
	}
	return tag, x.replace(old, view)
}

// newDefinition starts a plain view or function, with all that is needed to read its SQL again.
func (x *execution) newDefinition(tag string, kind catalog.Kind, name *pg.RangeVar) (*catalog.Object, error) {
	if err := x.mayWrite(tag); err != nil {
		return nil, err
	}
	schema, err := x.schemaToCreateIn(name)
	if err != nil {
		return nil, err
	}
	o := x.engine.newObject(kind, schema.ID, name.Relname)
	o.SQL, o.Zone = x.statement.Text, x.Zone().String()
	for _, schema := range x.path() {
		o.Path = append(o.Path, schema.Name)
	}
	return o, nil
}

func keepsColumns(old, view *catalog.Object) error {
	if len(view.Columns) < len(old.Columns) {
		return pgerr.New(pgerr.InvalidTableDefinition, "cannot drop columns from view")
	}
	for i, was := range old.Columns {
		switch now := view.Columns[i]; {
		case now.Name != was.Name:
			return pgerr.New(pgerr.InvalidTableDefinition, "cannot change name of view column %q to %q", was.Name, now.Name)
		case now.Type != was.Type:
			return pgerr.New(pgerr.InvalidTableDefinition, "cannot change data type of view column %q from %s to %s",
				was.Name, was.Type, now.Type)
		}
	}
	return nil
}

// replace puts a definition in the place of another with the same identifier.
func (x *execution) replace(old, o *catalog.Object) error {
	if planned := x.catalog.PlannedFrom(old); len(planned) > 0 {
		return pgerr.New(pgerr.DependentObjectsStillExist, "cannot replace %s because %s depends on it", old, planned[0]).
			Detailf("A materialized view or sink keeps the plan that it was created with.").
			Hintf("Drop it first, and create it again afterwards. One transaction can do all three.")
	}
	x.block.Define(catalog.Change{Dropped: []*catalog.Object{old}, Added: []*catalog.Object{o}})
	return nil
}

// storedNames looks names up as a definition did when it was created. What it found then was first on its
// path, so is also first among the objects that it uses, and nothing newer is among those.
type storedNames struct {
	catalog    *catalog.Catalog
	definition *catalog.Object
}

// Within implements bind.Names.
func (n names) Within(definition *catalog.Object) bind.Names {
	return storedNames{n.catalog, definition}
}

func (n storedNames) Within(definition *catalog.Object) bind.Names {
	return storedNames{n.catalog, definition}
}

func (n storedNames) Relation(name *pg.RangeVar) (*catalog.Object, string, error) {
	if found := n.used(name, false); len(found) > 0 {
		return found[0], n.catalog.Object(found[0].Parent).Name, nil
	}
	if o := system.Find(name.Relname); o != nil {
		return o, system.Schema, nil
	}
	return nil, "", pgerr.New(pgerr.UndefinedTable, "relation %q does not exist", name.Relname)
}

func (n storedNames) Functions(name *pg.RangeVar) ([]*catalog.Object, error) {
	return n.used(name, true), nil
}

// used returns the functions, or else the relations, that a name can mean, in the order of the path.
func (n storedNames) used(name *pg.RangeVar, functions bool) (found []*catalog.Object) {
	path := n.definition.Path
	if name.Schemaname != "" {
		path = []string{name.Schemaname}
	}
	for i, schema := range path {
		for _, use := range n.definition.Uses {
			o := n.catalog.Object(use.ID)
			if o.Name == name.Relname && (o.Kind == catalog.Function) == functions &&
				n.catalog.Object(o.Parent).Name == schema && !slices.Contains(path[:i], schema) {
				found = append(found, asUsed(o, use))
			}
		}
	}
	return found
}

// asUsed hides the columns that a plain view has gained since a definition named it.
func asUsed(o *catalog.Object, use catalog.Use) *catalog.Object {
	if o.Kind != catalog.PlainView || len(o.Columns) == use.Columns {
		return o
	}
	narrower := *o
	narrower.Columns = o.Columns[:use.Columns]
	return &narrower
}
