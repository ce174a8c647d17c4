// Package access runs the statements about roles and privileges. What a role may then do is for catalog.Actor to say.
//
// The rules, SQLSTATEs and messages are those of PostgreSQL 15.
package access

import (
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// Session is the statement's, and each change shows in its Catalog at once.
type Session interface {
	Catalog() *catalog.Catalog
	// Roles returns the role that logged in, the session's, and that whose rights apply.
	Roles() (login, session, current catalog.ID)
	Zone() *time.Location
	NewID() catalog.ID
	Define(catalog.Change) error
	Notice(*pgerr.Error)
	Warn(*pgerr.Error)
}

// Editor changes roles and privileges in a session's transaction.
type Editor struct{ Session }

func (e Editor) actor() catalog.Actor {
	_, _, current := e.Roles()
	return e.Catalog().As(current)
}

// amend changes a copy of an object as it now is.
func (e Editor) amend(id catalog.ID, edit func(*catalog.Object)) error {
	old := e.Catalog().Object(id)
	o := *old
	edit(&o)
	return e.Define(catalog.Change{Altered: []catalog.Alteration{{From: old, To: &o}}})
}

// Role returns the role that a statement names.
func (e Editor) Role(spec *pg.RoleSpec) (*catalog.Object, error) {
	c, name := e.Catalog(), spec.Rolename
	_, session, current := e.Roles()
	role := c.RoleNamed(name)
	switch spec.Roletype {
	case pg.RoleSpecType_ROLESPEC_CURRENT_ROLE, pg.RoleSpecType_ROLESPEC_CURRENT_USER:
		role = c.Role(current)
	case pg.RoleSpecType_ROLESPEC_SESSION_USER:
		role = c.Role(session)
	case pg.RoleSpecType_ROLESPEC_PUBLIC:
		name = "public"
	}
	if role == nil {
		return nil, NoSuchRole(name)
	}
	return role, nil
}

// NoSuchRole returns the error of a name that no role has.
func NoSuchRole(name string) *pgerr.Error {
	return pgerr.New(pgerr.UndefinedObject, "role %q does not exist", name)
}

func (e Editor) roles(specs []*pg.Node) (roles []*catalog.Object, _ error) {
	for _, n := range specs {
		role, err := e.Role(n.GetRoleSpec())
		if err != nil {
			return nil, err
		}
		roles = append(roles, role)
	}
	return roles, nil
}

func denied(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerr.InsufficientPrivilege, format, args...)
}

// NeedMembership fails unless the current role can become another.
func (e Editor) NeedMembership(role *catalog.Object) error {
	if e.actor().MayBecome(role.ID) {
		return nil
	}
	return denied("must be member of role %q", role.Name)
}
