package engine

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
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
	o := x.newObject(kind, schema.ID, name.Relname)
	o.SQL, o.Zone, o.Path = x.statement.Text, x.Zone().String(), x.pathNames()
	return o, nil
}

func (n names) pathNames() (path []string) {
	for _, schema := range n.path() {
		path = append(path, schema.Name)
	}
	return path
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
