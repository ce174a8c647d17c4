package catalog

import (
	"math/bits"
	"slices"
	"strings"
)

// Privileges is a set of them. The bits are PostgreSQL's, and a stored format.
type Privileges uint16

// The privileges.
const (
	Insert Privileges = 1 << iota
	Select
	Update
	Delete
	Truncate
	References
	Trigger
	Execute
	Usage
	Create
	Temporary
	Connect
)

var privilegeNames = []string{
	"INSERT", "SELECT", "UPDATE", "DELETE", "TRUNCATE", "REFERENCES", "TRIGGER", "EXECUTE", "USAGE", "CREATE", "TEMPORARY",
	"CONNECT",
}

// PrivilegeNamed returns the privilege with a name in any case, or none.
func PrivilegeNamed(name string) Privileges {
	if name = strings.ToUpper(name); name == "TEMP" {
		return Temporary
	}
	if i := slices.Index(privilegeNames, name); i >= 0 {
		return 1 << i
	}
	return 0
}

// Each yields the privileges one at a time.
func (p Privileges) Each(yield func(Privileges) bool) {
	for ; p != 0 && yield(p&-p); p &= p - 1 {
	}
}

// Letter returns what stands for one privilege in an aclitem.
func (p Privileges) Letter() byte { return "arwdDxtXUCTc"[bits.TrailingZeros16(uint16(p))] }

// String lists the privileges as GRANT does.
func (p Privileges) String() string {
	var names []string
	for one := range p.Each {
		names = append(names, privilegeNames[bits.TrailingZeros16(uint16(one))])
	}
	return strings.Join(names, ", ")
}

// Privileges returns those that can be had on an object of the kind.
func (k Kind) Privileges() Privileges {
	switch k {
	case Table, PlainView, View, Source:
		return Insert | Select | Update | Delete | Truncate | References | Trigger
	case Sink:
		return Select
	case Sequence:
		return Select | Update | Usage
	case Database:
		return Create | Temporary | Connect
	case Schema:
		return Usage | Create
	case Function, Job:
		return Execute
	case Type, Secret, Connection, Pipeline:
		return Usage
	}
	return 0
}

// Access is who may do what with an object. It passes from each version to the next. An index has its relation's.
type Access struct {
	Owner ID `json:"owner,omitempty"`
	// Author is the role with whose rights it reads and connects: who defined it, or a later owner who could have.
	Author ID `json:"author,omitempty"`
	// Grants is nil until something is granted or revoked. An empty list gives nothing even to the owner.
	Grants []Grant `json:"grants,omitzero"`
	// Defaults are those of a database or a schema.
	Defaults []DefaultGrants `json:"default_grants,omitempty"`
}

// Grant is the privileges that one role has given another on an object.
type Grant struct {
	Grantee    ID         `json:"grantee"`
	Grantor    ID         `json:"grantor"`
	Privileges Privileges `json:"privileges"`
	// Grantable is those that were given WITH GRANT OPTION.
	Grantable Privileges `json:"grantable,omitempty"`
}

// InitialGrants returns what an object of the kind has until something is granted or revoked.
func (k Kind) InitialGrants(owner ID) []Grant {
	grants := []Grant{{Grantee: owner, Grantor: owner, Privileges: k.Privileges()}}
	if k == Database || k == Function || k == Type {
		return slices.Insert(grants, 0, Grant{Grantee: Public, Grantor: owner, Privileges: k.Privileges() &^ Create})
	}
	return grants
}

// AllGrants returns the object's Grants or, if it has none of its own, the initial ones.
func (o *Object) AllGrants() []Grant {
	if o.Grants == nil {
		return o.Kind.InitialGrants(o.Owner)
	}
	return o.Grants
}

// Granting returns a list of grants with one more.
func Granting(grants []Grant, g Grant) []Grant {
	grants = append([]Grant{}, grants...)
	for i, old := range grants {
		if old.Grantee == g.Grantee && old.Grantor == g.Grantor {
			grants[i].Privileges, grants[i].Grantable = old.Privileges|g.Privileges, old.Grantable|g.Grantable
			return grants
		}
	}
	return append(grants, g)
}

// Revoking returns a list of grants without the privileges and the grant options that one names.
func Revoking(grants []Grant, g Grant) []Grant {
	left := []Grant{}
	for _, old := range grants {
		if old.Grantee == g.Grantee && old.Grantor == g.Grantor {
			old.Privileges, old.Grantable = old.Privileges&^g.Privileges, old.Grantable&^(g.Privileges|g.Grantable)
		}
		if old.Privileges != 0 {
			left = append(left, old)
		}
	}
	return left
}

// DefaultGrants is what the objects of a kind get that a role creates. That of a database takes the place of the
// initial grants, and that of a schema adds to them.
type DefaultGrants struct {
	Role ID `json:"role"`
	// Kind is Table for all the kinds that have a table's privileges. An entry for one of the others adds to that.
	Kind   Kind    `json:"kind"`
	Grants []Grant `json:"grants"`
}

// IsAllOf reports whether the entry of an object stands for all of a new object's grants, or only adds to them.
func (d DefaultGrants) IsAllOf(holder *Object) bool {
	return holder.Kind == Database && (d.Kind == Table || d.Kind.Privileges() != Table.Privileges())
}

// GrantsFor returns the Grants of a new object, by the defaults of its schema and its database.
func (c *Catalog) GrantsFor(o *Object) (grants []Grant) {
	var added []Grant
	for holder := c.objects[o.Parent]; holder != nil; holder = c.objects[holder.Parent] {
		for _, d := range holder.Defaults {
			switch {
			case d.Role != o.Owner || d.Kind != o.Kind && (d.Kind != Table || o.Kind.Privileges() != Table.Privileges()):
			case d.IsAllOf(holder):
				grants = d.Grants
			default:
				added = append(added, d.Grants...)
			}
		}
	}
	if grants == nil && added != nil {
		grants = o.Kind.InitialGrants(o.Owner)
	}
	for _, g := range added {
		grants = Granting(grants, g)
	}
	return grants
}
