package access

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// request is what a GRANT or REVOKE asks, of whichever objects.
type request struct {
	*pg.GrantStmt
	grantees []catalog.ID
	// privileges is empty for ALL.
	privileges catalog.Privileges
}

func (e Editor) request(stmt *pg.GrantStmt) (r request, _ error) {
	r.GrantStmt = stmt
	for _, n := range stmt.Grantees {
		if spec := n.GetRoleSpec(); spec.Roletype != pg.RoleSpecType_ROLESPEC_PUBLIC {
			role, err := e.Role(spec)
			if err != nil {
				return r, err
			}
			r.grantees = append(r.grantees, role.ID)
		} else if r.grantees = append(r.grantees, catalog.Public); stmt.IsGrant && stmt.GrantOption {
			return r, pgerr.New(pgerr.InvalidGrantOperation, "grant options can only be granted to roles")
		}
	}
	for _, n := range stmt.Privileges {
		asked := n.GetAccessPriv()
		one := catalog.PrivilegeNamed(asked.PrivName)
		switch {
		case asked.Cols != nil:
			return r, pgerr.Unsupported("a privilege on columns").Hintf("Grant it on a view that has those columns.")
		case one == 0:
			return r, pgerr.New(pgerr.SyntaxError, "unrecognized privilege type %q", asked.PrivName)
		}
		r.privileges |= one
	}
	return r, e.checkGrantor(stmt.Grantor)
}

// on returns the privileges that are asked of an object of a kind.
func (r request) on(kind catalog.Kind) (catalog.Privileges, error) {
	for invalid := range (r.privileges &^ kind.Privileges()).Each {
		return 0, pgerr.New(pgerr.InvalidGrantOperation, "invalid privilege type %s for %s", invalid, kind)
	}
	return cmp.Or(r.privileges, kind.Privileges()), nil
}

// apply returns a list of grants after the request.
func (r request) apply(grants []catalog.Grant, grantor catalog.ID, privileges catalog.Privileges) []catalog.Grant {
	for _, grantee := range r.grantees {
		g := catalog.Grant{Grantee: grantee, Grantor: grantor, Privileges: privileges}
		if r.GrantOption {
			g.Grantable = privileges
		}
		if r.IsGrant {
			grants = catalog.Granting(grants, g)
		} else {
			g.Privileges &^= g.Grantable
			grants = catalog.Revoking(grants, g)
		}
	}
	return grants
}

// Grant runs GRANT or REVOKE on the objects that it names.
func (e Editor) Grant(stmt *pg.GrantStmt, objects []*catalog.Object) error {
	r, err := e.request(stmt)
	for i := 0; i < len(objects) && err == nil; i++ {
		err = e.grantOn(e.Catalog().Object(objects[i].ID), r)
	}
	return err
}

func (e Editor) grantOn(o *catalog.Object, r request) error {
	asked, err := r.on(o.Kind)
	if err != nil {
		return err
	}
	grantor, allowed := e.bestGrantor(o, asked)
	if allowed == 0 && !e.actor().Knows(o) {
		return e.actor().Need(o, asked)
	}
	if allowed == 0 || allowed != asked && r.privileges != 0 {
		e.Warn(shortfall(o, r.IsGrant, allowed != 0))
	}
	if allowed == 0 {
		return nil
	}
	grants := r.apply(o.AllGrants(), grantor, allowed)
	supported := e.supported(o, grants)
	if !slices.Equal(grants, supported) && r.Behavior != pg.DropBehavior_DROP_CASCADE {
		return pgerr.New(pgerr.DependentObjectsStillExist, "dependent privileges exist").
			Hintf("Use CASCADE to revoke them too.")
	}
	return e.amend(o.ID, func(o *catalog.Object) { o.Grants = supported })
}

func shortfall(o *catalog.Object, granting, partly bool) *pgerr.Error {
	amount := "no"
	if partly {
		amount = "not all"
	}
	if granting {
		return pgerr.New(pgerr.PrivilegeNotGranted, "%s privileges were granted for %q", amount, o.Name)
	}
	return pgerr.New(pgerr.PrivilegeNotRevoked, "%s privileges could be revoked for %q", amount, o.Name)
}

// bestGrantor returns the role, of those that the current one acts as, that may grant the most of some privileges.
func (e Editor) bestGrantor(
	o *catalog.Object, asked catalog.Privileges,
) (grantor catalog.ID, allowed catalog.Privileges) {
	if e.actor().Owns(o) {
		return o.Owner, asked
	}
	options := map[catalog.ID]catalog.Privileges{}
	for _, g := range o.AllGrants() {
		if g.Grantable == 0 || !e.actor().Inherits(g.Grantee, o) {
			continue
		}
		if options[g.Grantee] |= g.Grantable & asked; options[g.Grantee] > allowed {
			grantor, allowed = g.Grantee, options[g.Grantee]
		}
	}
	return grantor, allowed
}

// supported returns what remains of some grants if each must go back, by a chain of grant options, to the owner.
func (e Editor) supported(o *catalog.Object, grants []catalog.Grant) []catalog.Grant {
	options := map[catalog.ID]catalog.Privileges{o.Owner: o.Kind.Privileges()}
	for grew := true; grew; {
		grew = false
		for _, g := range grants {
			more := g.Grantable & options[g.Grantor] &^ options[g.Grantee]
			options[g.Grantee], grew = options[g.Grantee]|more, grew || more != 0
		}
	}
	left := grants
	for _, g := range grants {
		g.Privileges, g.Grantable = g.Privileges&^options[g.Grantor], 0
		left = catalog.Revoking(left, g)
	}
	return left
}
