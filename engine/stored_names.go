package engine

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/system"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// storedNames looks names up as a definition did when it was created. What it found then was first on its
// path, so is also first among the objects that it uses, and nothing newer is among those.
type storedNames struct {
	catalog    *catalog.Catalog
	definition *catalog.Object
	// Each of the rights must suffice. There are none for a definition that is only being planned again.
	rights []catalog.Rights
	// settled says that the rights apply only within the plain views and functions that the definition names.
	settled bool
	// Within the one of those that is being replaced, the rights of the role that replaces it must suffice too.
	replaced catalog.ID
	replacer catalog.Actor
}

// Within implements bind.Names.
func (n names) Within(definition *catalog.Object) bind.Names {
	rights := []catalog.Rights{n.actor().Rights().Within(definition)}
	return storedNames{catalog: n.catalog, definition: definition, rights: rights}
}

// Use implements bind.Names.
func (n names) Use(o *catalog.Object) catalog.Use { return presentUse(n.catalog, o) }

func presentUse(c *catalog.Catalog, o *catalog.Object) catalog.Use {
	if schema := c.Object(o.Parent); schema != nil {
		return catalog.UseOf(o, schema.Name)
	}
	return catalog.UseOf(o, "")
}

func (n storedNames) Within(definition *catalog.Object) bind.Names {
	n.definition, n.settled, n.rights = definition, false, slices.Clone(n.rights)
	if n.rights != nil && definition.ID == n.replaced {
		n.rights = append(n.rights, n.replacer.Rights())
	}
	for i, rights := range n.rights {
		n.rights[i] = rights.Within(definition)
	}
	return n
}

func (n storedNames) Allow(o *catalog.Object, wanted catalog.Privileges) error {
	if n.settled {
		return nil
	}
	for _, rights := range n.rights {
		if err := allow(rights, o, wanted); err != nil {
			return err
		}
	}
	return nil
}

func (n storedNames) Use(o *catalog.Object) catalog.Use {
	if i := slices.IndexFunc(n.definition.Uses, func(u catalog.Use) bool { return u.ID == o.ID }); i >= 0 {
		return n.definition.Uses[i]
	}
	return presentUse(n.catalog, o)
}

func (n storedNames) Relation(name *pg.RangeVar) (*catalog.Object, string, error) {
	if found := n.used(name, catalog.Table); len(found) > 0 {
		return found[0], n.Use(found[0]).Schema, nil
	}
	for _, schema := range system.Schemas {
		if o := system.FindIn(schema, name.Relname); o != nil && (name.Schemaname == "" || name.Schemaname == schema) {
			return o, schema, nil
		}
	}
	return nil, "", pgerr.New(pgerr.UndefinedTable, "relation %q does not exist", name.Relname)
}

func (n storedNames) Functions(name *pg.RangeVar) ([]*catalog.Object, error) {
	return n.used(name, catalog.Function), nil
}

func (n storedNames) Type(name *pg.RangeVar) (*catalog.Object, error) {
	if found := n.used(name, catalog.Type); len(found) > 0 {
		return found[0], nil
	}
	return nil, undefinedType(name)
}

func (n storedNames) TypeName(k types.Kind) string {
	return typeName(n.catalog, k, func(*catalog.Object) bool { return true })
}

func (n storedNames) EnumValues(k types.Kind) *types.EnumValues { return enumValues(n.catalog, k) }

// CheckEnumValue lets all pass, as they did when the definition was created.
func (storedNames) CheckEnumValue(types.Kind, types.Enum) error { return nil }

// sharesNames reports whether two kinds are both of functions, of types or of relations.
func sharesNames(a, b catalog.Kind) bool {
	return (a == catalog.Function) == (b == catalog.Function) && (a == catalog.Type) == (b == catalog.Type)
}

// used returns the functions, the types or else the relations that a name can mean, in the order of the path.
func (n storedNames) used(name *pg.RangeVar, kind catalog.Kind) (found []*catalog.Object) {
	path := n.definition.Path
	if name.Schemaname != "" {
		path = []string{name.Schemaname}
	}
	for i, schema := range path {
		for _, use := range n.definition.Uses {
			o := n.catalog.Object(use.ID)
			if use.Name == name.Relname && sharesNames(o.Kind, kind) && use.Schema == schema &&
				!slices.Contains(path[:i], schema) {
				found = append(found, o)
			}
		}
	}
	return found
}
