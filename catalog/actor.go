package catalog

import (
	"cmp"
	"maps"
	"slices"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// Actor is a role in one catalog, and says what that may do.
type Actor struct {
	catalog *Catalog
	Role    ID
}

// As returns the actor for a role. One that has been dropped has only what is public.
func (c *Catalog) As(role ID) Actor { return Actor{c, role} }

// Account returns the role's attributes.
func (a Actor) Account() Account {
	if o := a.catalog.Role(a.Role); o != nil {
		return *o.Account
	}
	return Account{}
}

// IsSuperuser reports whether nothing is denied to the role.
func (a Actor) IsSuperuser() bool {
	o := a.catalog.objects[a.Role]
	return o != nil && o.Kind == Role && o.Account.Superuser
}

// ActsAs reports whether the role has the privileges of another without SET ROLE.
func (a Actor) ActsAs(role ID) bool { return a.IsSuperuser() || a.catalog.reaches(a.Role, role, true) }

// MayBecome reports whether the role can SET ROLE to another.
func (a Actor) MayBecome(role ID) bool { return a.IsSuperuser() || a.catalog.IsMember(a.Role, role) }

// Administers reports whether the role has another WITH ADMIN OPTION, itself or through one that it is a member of.
func (a Actor) Administers(role ID) bool {
	isAdmin := func(m Membership) bool { return m.Role == role && m.Admin }
	return a.IsSuperuser() || slices.ContainsFunc(a.catalog.Roles(), func(holder *Object) bool {
		return slices.ContainsFunc(holder.Account.MemberOf, isAdmin) && a.catalog.IsMember(a.Role, holder.ID)
	})
}

// Inherits is ActsAs for the sake of an object, and by membership alone.
func (a Actor) Inherits(role ID, on *Object) bool {
	if role == DatabaseOwner && a.Role != role {
		for on.Kind != Database && a.catalog.objects[on.Parent] != nil {
			on = a.catalog.objects[on.Parent]
		}
		role = on.Owner
	}
	return a.catalog.reaches(a.Role, role, true)
}

// Whole returns the object whose owner and privileges are also those of o: the relation of an index, the table of its
// own source, or else o as it is stored.
func (c *Catalog) Whole(o *Object) *Object {
	switch {
	case o.Kind == Index:
		return c.objects[o.Inputs[0]]
	case o.Feeds != 0:
		return cmp.Or(c.objects[o.Feeds], o)
	case o.Kind == System && o.Sequencing != nil:
		return c.objects[o.ID]
	}
	return o
}

// Owns reports whether the role may alter and drop an object.
func (a Actor) Owns(o *Object) bool {
	o = a.catalog.Whole(o)
	return a.IsSuperuser() || a.Inherits(o.Owner, o)
}

// Privileges returns those that the role has on an object, and those of them that it may grant.
func (a Actor) Privileges(o *Object) (held, grantable Privileges) {
	switch o = a.catalog.Whole(o); {
	case a.IsSuperuser() && o.Kind == System:
		return Table.Privileges(), Table.Privileges()
	case a.IsSuperuser():
		return o.Kind.Privileges(), o.Kind.Privileges()
	case o.Kind == System && o.Grants == nil:
		return Select, 0
	case o.Kind == Schema && o.ID < FirstID:
		return Usage, 0
	case a.Inherits(o.Owner, o):
		grantable = o.Kind.Privileges()
	}
	for _, g := range o.AllGrants() {
		if g.Grantee == Public || a.Inherits(g.Grantee, o) {
			held, grantable = held|g.Privileges, grantable|g.Grantable
		}
	}
	return held | a.overAllData(o.Kind), grantable
}

func (a Actor) overAllData(k Kind) (held Privileges) {
	reads, writes := a.ActsAs(ReadAllData), a.ActsAs(WriteAllData)
	if k == Schema && (reads || writes) {
		return Usage
	}
	if reads {
		held |= Select
	}
	if writes {
		held |= Insert | Update | Delete
	}
	return held & k.Privileges()
}

// Has reports whether the role has any of some privileges on an object.
func (a Actor) Has(o *Object, wanted Privileges) bool {
	if a.IsSuperuser() {
		return true
	}
	held, _ := a.Privileges(o)
	return held&wanted != 0
}

// Knows reports whether the role owns an object or has some privilege on it.
func (a Actor) Knows(o *Object) bool { return a.Owns(o) || a.Has(o, ^Privileges(0)) }

// Need fails unless the role has any of some privileges on an object.
func (a Actor) Need(o *Object, wanted Privileges) error {
	if a.Has(o, wanted) {
		return nil
	}
	o = a.catalog.Whole(o)
	kind := o.Kind
	if kind == System {
		kind = Table
	}
	return pgerr.New(pgerr.InsufficientPrivilege, "permission denied for %s %s", kind, o.Name)
}

// NeedOwner fails unless the role owns an object.
func (a Actor) NeedOwner(o *Object) error {
	if a.Owns(o) {
		return nil
	}
	return pgerr.New(pgerr.InsufficientPrivilege, "must be owner of %s %s", o.Kind, o.Name)
}

// NeedSuperuser fails unless the role is one. What follows "to" in the message.
func (a Actor) NeedSuperuser(what string) error {
	if a.IsSuperuser() {
		return nil
	}
	return pgerr.New(pgerr.InsufficientPrivilege, "must be superuser to %s", what)
}

// Rights is whose privileges apply within a definition.
type Rights struct {
	// Reader's count for relations, and Caller's for functions.
	Reader, Caller Actor
}

// Rights returns those of the role's own statements.
func (a Actor) Rights() Rights { return Rights{a, a} }

// Within returns the rights in the query of a plain view or the body of a function.
func (r Rights) Within(definition *Object) Rights {
	owner := r.Caller.catalog.As(definition.Owner)
	switch {
	case definition.Kind != Function:
		return Rights{owner, r.Caller}
	case definition.Routine.Definer:
		return owner.Rights()
	}
	return r.Caller.Rights()
}

// Need is Actor.Need for whichever role counts.
func (r Rights) Need(o *Object, wanted Privileges) error {
	if o.Kind == Function {
		return r.Caller.Need(o, wanted)
	}
	return r.Reader.Need(o, wanted)
}

// mayUse fails unless the rights suffice for all that a definition names, and all that those inline.
func (r Rights) mayUse(definition *Object, seen map[[3]ID]bool) error {
	key := [3]ID{definition.ID, r.Reader.Role, r.Caller.Role}
	if seen[key] {
		return nil
	}
	seen[key] = true
	for _, use := range definition.Uses {
		o := r.Caller.catalog.objects[use.ID]
		if o == nil || o.Kind != Function && o.Kind.Privileges() != Table.Privileges() {
			continue
		}
		err := r.Need(o, Select|Execute)
		if err == nil && (o.Kind == Function || o.Kind == PlainView) {
			err = r.Within(o).mayUse(o, seen)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Author returns the role by whose rights a relation goes on reading its inputs.
func (c *Catalog) Author(o *Object) Actor {
	if c.Role(o.Author) == nil {
		return c.As(o.Owner)
	}
	return c.As(o.Author)
}

// MayFollow fails if a view or sink, or a view that it reads, brings rows which neither its author may still read nor
// the role itself. A REVOKE would otherwise leave them a way to every later change.
func (a Actor) MayFollow(relation *Object) error {
	if a.IsSuperuser() || relation.Origins() == nil {
		return nil
	}
	for _, o := range a.catalog.Upstream(relation) {
		author := a.catalog.Author(o)
		if o.Origins() == nil || author.IsSuperuser() {
			continue
		}
		err := author.Rights().mayUse(o, map[[3]ID]bool{})
		if err != nil && a.Rights().mayUse(o, map[[3]ID]bool{}) != nil {
			return pgerr.From(err).Detailf("The author of %s, %s, no longer has the privilege.", o, a.catalog.Role(author.Role))
		}
	}
	return nil
}

// MayConnect fails unless the author of a source, sink or connection may still use all that it does.
func (c *Catalog) MayConnect(o *Object) error {
	author := c.Author(o)
	for _, i := range []Indirect{o.Connector.Indirect, o.Connector.FormatIndirect} {
		for _, id := range append(slices.Sorted(maps.Values(i.Secrets)), i.Connection) {
			if used := c.objects[id]; used != nil {
				if err := author.Need(used, Usage); err != nil {
					return err
				}
			}
		}
	}
	return author.MayFollow(o)
}

// CouldAuthor reports whether a view, sink, source or connection would go on working with the role as its author.
func (a Actor) CouldAuthor(o *Object) bool {
	theirs := *o
	theirs.Author = a.Role
	if o.Remote != nil && a.catalog.MayDeploy(&theirs) != nil {
		return false
	}
	if o.Connector != nil {
		return a.catalog.MayConnect(&theirs) == nil
	}
	return a.MayFollow(&theirs) == nil
}

// SeesFailures reports whether the role may see the rows that a relation rejects or fails on, and its errors, which can
// quote them. Those of a view are rows of its inputs, with columns that it may not show.
func (a Actor) SeesFailures(o *Object) bool {
	switch o = a.catalog.Whole(o); {
	case a.IsSuperuser() || o.Kind == Table || o.Kind == Source:
		return a.Has(o, Select)
	case a.catalog.objects[o.ID] == nil: // It is newer than the catalog, and so may its inputs be.
		return false
	}
	o = a.catalog.objects[o.ID]
	return a.Knows(o) && a.MayFollow(o) == nil && !slices.ContainsFunc(o.Origins(), func(id ID) bool {
		return id == Rejections.ID || !a.Has(a.catalog.objects[id], Select)
	})
}

// Awaits reports whether a source or sink is one that the role's FLUSH is about: it has some privilege on that, or on
// something that the source feeds.
func (a Actor) Awaits(o *Object) bool {
	return a.Knows(o) || o.Kind == Source && slices.ContainsFunc(a.catalog.Dependents(o), a.Knows)
}
