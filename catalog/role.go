package catalog

import (
	"slices"

	"github.com/millrace-db/millrace/sql/types"
)

// The roles that every store has, under PostgreSQL's identifiers. Only the first superuser is stored.
const (
	// Public stands for every role.
	Public         ID = 0
	FirstSuperuser ID = 10
	ReadAllStats   ID = 3375
	SignalBackend  ID = 4200
	// DatabaseOwner has one member in each database, the owner of that.
	DatabaseOwner ID = 6171
	ReadAllData   ID = 6181
	WriteAllData  ID = 6182
)

var predefinedRoles = []*Object{
	predefined(ReadAllStats, "pg_read_all_stats"), predefined(SignalBackend, "pg_signal_backend"),
	predefined(DatabaseOwner, "pg_database_owner"),
	predefined(ReadAllData, "pg_read_all_data"), predefined(WriteAllData, "pg_write_all_data"),
}

func predefined(id ID, name string) *Object {
	return &Object{ID: id, Kind: Role, Name: name, Account: NewAccount()}
}

// Account is the attributes of a role.
type Account struct {
	Superuser   bool `json:"superuser,omitempty"`
	Inherit     bool `json:"inherit,omitempty"`
	CreateRole  bool `json:"create_role,omitempty"`
	CreateDB    bool `json:"create_db,omitempty"`
	Login       bool `json:"login,omitempty"`
	Replication bool `json:"replication,omitempty"`
	BypassRLS   bool `json:"bypass_rls,omitempty"`
	// ConnectionLimit is −1 for none.
	ConnectionLimit int32 `json:"connection_limit"`
	// Verifier is what SCRAM checks the password against, or empty if there is no password.
	Verifier   string             `json:"verifier,omitempty"`
	ValidUntil *types.Timestamptz `json:"valid_until,omitempty"`
	MemberOf   []Membership       `json:"member_of,omitempty"`
}

// NewAccount returns the attributes that CREATE ROLE starts from.
func NewAccount() *Account { return &Account{Inherit: true, ConnectionLimit: -1} }

// Membership is a role that another has been granted.
type Membership struct {
	Role    ID   `json:"role"`
	Grantor ID   `json:"grantor"`
	Admin   bool `json:"admin,omitempty"`
}

// Role returns the role with an identifier, stored or predefined, or nil.
func (c *Catalog) Role(id ID) *Object {
	if o := c.objects[id]; o != nil && o.Kind == Role {
		return o
	}
	if i := slices.IndexFunc(predefinedRoles, func(o *Object) bool { return o.ID == id }); i >= 0 {
		return predefinedRoles[i]
	}
	return nil
}

// RoleNamed is Role by name.
func (c *Catalog) RoleNamed(name string) *Object {
	if i := slices.IndexFunc(predefinedRoles, func(o *Object) bool { return o.Name == name }); i >= 0 {
		return predefinedRoles[i]
	}
	return c.FindNamed(Role, Root, name)
}

// Roles returns them all, the predefined ones first.
func (c *Catalog) Roles() []*Object {
	return slices.Concat(predefinedRoles, c.matching(func(o *Object) bool { return o.Kind == Role }))
}

// IsMember reports whether a role is another, or has been granted it, directly or not.
func (c *Catalog) IsMember(member, role ID) bool { return c.reaches(member, role, false) }

func (c *Catalog) reaches(member, role ID, byInheritance bool) bool {
	if member == role {
		return true
	}
	o := c.Role(member)
	if o == nil || byInheritance && !o.Account.Inherit {
		return false
	}
	return slices.ContainsFunc(o.Account.MemberOf, func(m Membership) bool {
		return c.reaches(m.Role, role, byInheritance)
	})
}

// RolesNamed returns the roles that an object cannot do without: its owner, and those in its privileges or memberships.
func (o *Object) RolesNamed() []ID {
	roles := []ID{o.Owner}
	note := func(grants []Grant) {
		for _, g := range grants {
			roles = append(roles, g.Grantee, g.Grantor)
		}
	}
	note(o.Grants)
	for _, d := range o.Defaults {
		roles = append(roles, d.Role)
		note(d.Grants)
	}
	if o.Account != nil {
		for _, m := range o.Account.MemberOf {
			roles = append(roles, m.Role)
		}
	}
	return slices.DeleteFunc(roles, func(id ID) bool { return id == Public })
}

// checkRoles fails if two transactions have between them left an object without a role, or made a role its own member.
func (c *Catalog) checkRoles(ch Change) error {
	suspects := ch.Defined()
	if slices.ContainsFunc(ch.Dropped, func(o *Object) bool { return o.Kind == Role }) {
		suspects = c.All()
	}
	for _, o := range suspects {
		if slices.ContainsFunc(o.RolesNamed(), func(id ID) bool { return c.Role(id) == nil }) {
			return Conflict("a role that %s names was dropped, or came to be named by it", o)
		}
		if o.Kind == Role && c.leadsTo(o, o.ID, map[ID]bool{}) {
			return Conflict("%s was granted to a role that it is a member of", o)
		}
	}
	return nil
}

// leadsTo is reaches for a catalog whose memberships may go round in a circle.
func (c *Catalog) leadsTo(from *Object, role ID, seen map[ID]bool) bool {
	if from == nil || seen[from.ID] {
		return false
	}
	seen[from.ID] = true
	return slices.ContainsFunc(from.Account.MemberOf, func(m Membership) bool {
		return m.Role == role || c.leadsTo(c.Role(m.Role), role, seen)
	})
}
