package access

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// Give runs ALTER ... OWNER TO, on an object that the current role owns.
func (e Editor) Give(o *catalog.Object, spec *pg.RoleSpec) error {
	owner, err := e.Role(spec)
	switch c := e.Catalog(); {
	case err != nil:
		return err
	case owner.ID == c.Whole(o).Owner:
		return e.eachPart(o, e.adopt)
	case o.Kind == catalog.Index:
		e.Warn(pgerr.New(pgerr.WrongObjectType, "cannot change owner of index %q", o.Name).
			Hintf("Change the ownership of the index's table, instead."))
		return nil
	case o.Sequencing != nil && o.Sequencing.Table != catalog.Root:
		return pgerr.New(pgerr.FeatureNotSupported, "cannot change owner of sequence %q", o.Name).
			Detailf("Sequence %q is linked to table %q.", o.Name, c.Object(o.Sequencing.Table).Name)
	}
	if err := e.mayGive(o, owner); err != nil {
		return err
	}
	return e.eachPart(o, func(part *catalog.Object) error { return e.transfer(part, owner.ID) })
}

// eachPart visits an object and those that always have its owner.
func (e Editor) eachPart(o *catalog.Object, visit func(*catalog.Object) error) (err error) {
	for _, part := range e.Catalog().All() {
		if part.ID == o.ID || part.Feeds == o.ID || part.Sequencing != nil && part.Sequencing.Table == o.ID {
			err = cmp.Or(err, visit(part))
		}
	}
	return err
}

// adopt makes an object's owner its author, unless that would stop it.
func (e Editor) adopt(o *catalog.Object) error {
	if o.Author == o.Owner || !o.HasAuthor() || !e.Catalog().As(o.Owner).CouldAuthor(o) {
		return nil
	}
	return e.amend(o.ID, func(o *catalog.Object) { o.Author = o.Owner })
}

// mayGive lets a role do only what it could by creating the object again as the other.
func (e Editor) mayGive(o, owner *catalog.Object) error {
	c, actor := e.Catalog(), e.actor()
	switch err := e.NeedMembership(owner); {
	case err != nil || actor.IsSuperuser():
		return err
	case o.Kind == catalog.Database && !actor.Account().CreateDB:
		return denied("permission denied to change owner of database")
	case o.Kind == catalog.Database:
		return nil
	case o.Kind == catalog.Schema:
		return actor.Need(c.Object(o.Parent), catalog.Create)
	}
	return c.As(owner.ID).Need(c.Object(o.Parent), catalog.Create)
}

func (e Editor) transfer(o *catalog.Object, owner catalog.ID) error {
	heir := func(role catalog.ID) catalog.ID {
		if role == o.Owner {
			return owner
		}
		return role
	}
	var grants []catalog.Grant
	if o.Grants != nil {
		grants = []catalog.Grant{}
	}
	for _, g := range o.Grants {
		g.Grantee, g.Grantor = heir(g.Grantee), heir(g.Grantor)
		grants = catalog.Granting(grants, g)
	}
	if err := e.amend(o.ID, func(o *catalog.Object) { o.Owner, o.Grants = owner, grants }); err != nil {
		return err
	}
	return e.adopt(e.Catalog().Object(o.ID))
}

// holders returns the roles that REASSIGN OWNED or DROP OWNED names.
func (e Editor) holders(specs []*pg.Node, verb string) (ids []catalog.ID, _ error) {
	roles, err := e.roles(specs)
	for _, role := range roles {
		switch {
		case !e.actor().ActsAs(role.ID):
			return nil, denied("permission denied to %s objects", verb)
		case role.ID < catalog.FirstID:
			return nil, pgerr.New(pgerr.DependentObjectsStillExist,
				"cannot %s objects owned by %s because they are required by the database system", verb, role)
		}
		ids = append(ids, role.ID)
	}
	return ids, err
}

// within returns the objects of a database, and all databases.
func (e Editor) within(database *catalog.Object) []*catalog.Object {
	return append(e.Catalog().Dependents(database), e.Catalog().Children(catalog.Root)...)
}

// Reassign runs REASSIGN OWNED.
func (e Editor) Reassign(stmt *pg.ReassignOwnedStmt, database *catalog.Object) error {
	from, err := e.holders(stmt.Roles, "reassign")
	if err != nil {
		return err
	}
	heir, err := e.Role(stmt.Newrole)
	if err != nil {
		return err
	}
	if !e.actor().ActsAs(heir.ID) {
		return denied("permission denied to reassign objects")
	}
	for _, o := range e.within(database) {
		if slices.Contains(from, o.Owner) {
			if err := cmp.Or(e.mayGive(o, heir), e.transfer(o, heir.ID)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Disown does the part of DROP OWNED that takes privileges away, and returns the objects that are to be dropped.
func (e Editor) Disown(stmt *pg.DropOwnedStmt, database *catalog.Object) (owned []*catalog.Object, _ error) {
	roles, err := e.holders(stmt.Roles, "drop")
	if err != nil {
		return nil, err
	}
	isTheirs := func(role catalog.ID) bool { return slices.Contains(roles, role) }
	for _, o := range e.within(database) {
		switch {
		case o.Kind == catalog.Role || o.Feeds != 0:
		case isTheirs(o.Owner) && o.Kind != catalog.Database:
			owned = append(owned, o)
		case slices.ContainsFunc(o.RolesNamed(), isTheirs):
			err = cmp.Or(err, e.amend(o.ID, func(o *catalog.Object) { e.strike(o, database, isTheirs) }))
		}
	}
	return owned, err
}

// strike takes some roles out of an object's privileges.
func (e Editor) strike(o, database *catalog.Object, isTheirs func(catalog.ID) bool) {
	without := func(grants []catalog.Grant) []catalog.Grant {
		return slices.DeleteFunc(append([]catalog.Grant{}, grants...), func(g catalog.Grant) bool {
			return isTheirs(g.Grantee) && g.Grantee != o.Owner
		})
	}
	if o.Grants != nil {
		o.Grants = e.supported(o, without(o.Grants))
	}
	if o.Kind == catalog.Database && o.ID != database.ID {
		return
	}
	o.Defaults = slices.DeleteFunc(slices.Clone(o.Defaults), func(d catalog.DefaultGrants) bool {
		return isTheirs(d.Role)
	})
	for _, d := range o.Defaults {
		editDefaults(o, d, without)
	}
}
