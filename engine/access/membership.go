package access

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// GrantRoles runs GRANT or REVOKE of roles.
func (e Editor) GrantRoles(stmt *pg.GrantRoleStmt) error {
	admin := false
	for _, n := range stmt.Opt {
		option := n.GetDefElem()
		if option.Defname != "admin" {
			return pgerr.Unsupported("this option of a membership").At(option.Location).Hintf("There is only ADMIN OPTION.")
		}
		admin = option.Arg.GetBoolean().GetBoolval() || !stmt.IsGrant
	}
	if err := e.checkGrantor(stmt.Grantor); err != nil {
		return err
	}
	for _, n := range stmt.GrantedRoles {
		granted := n.GetAccessPriv()
		var err error
		switch role := e.Catalog().RoleNamed(granted.PrivName); {
		case granted.Cols != nil:
			err = pgerr.New(pgerr.InvalidGrantOperation, "column names cannot be included in GRANT/REVOKE ROLE")
		case role == nil:
			err = NoSuchRole(granted.PrivName)
		case stmt.IsGrant:
			err = e.addMembers(role, stmt.GranteeRoles, admin)
		default:
			err = e.removeMembers(role, stmt.GranteeRoles, admin)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e Editor) checkGrantor(spec *pg.RoleSpec) error {
	if spec == nil {
		return nil
	}
	grantor, err := e.Role(spec)
	if err == nil && grantor.ID != e.actor().Role {
		return pgerr.New(pgerr.FeatureNotSupported, "grantor must be current user")
	}
	return err
}

func (e Editor) mayAdminister(role *catalog.Object) error {
	if role.Account.Superuser {
		return e.actor().NeedSuperuser("alter superusers")
	}
	if e.managesRoles() || e.actor().Administers(role.ID) {
		return nil
	}
	return denied("must have admin option on role %q", role.Name)
}

func membership(member *catalog.Object, role catalog.ID) *catalog.Membership {
	for _, m := range member.Account.MemberOf {
		if m.Role == role {
			return &m
		}
	}
	return nil
}

func (e Editor) addMembers(role *catalog.Object, specs []*pg.Node, admin bool) error {
	members, err := e.roles(specs)
	for i := 0; i < len(members) && err == nil; i++ {
		err = e.addMember(role, e.Catalog().Role(members[i].ID), admin)
	}
	return err
}

func (e Editor) addMember(role, member *catalog.Object, admin bool) error {
	switch old, err := membership(member, role.ID), e.mayAdminister(role); {
	case err != nil:
		return err
	case role.ID == catalog.DatabaseOwner:
		return pgerr.New(pgerr.InvalidGrantOperation, "role %q cannot have explicit members", role.Name)
	case isPredefined(member):
		return pgerr.Unsupported("granting a role to a predefined one")
	case e.Catalog().IsMember(role.ID, member.ID):
		return pgerr.New(pgerr.InvalidGrantOperation, "role %q is a member of role %q", role.Name, member.Name)
	case old != nil && (old.Admin || !admin):
		e.Notice(pgerr.New(pgerr.SuccessfulCompletion, "role %q is already a member of role %q", member.Name, role.Name))
		return nil
	}
	return e.setMembership(member, role.ID, &catalog.Membership{Role: role.ID, Grantor: e.actor().Role, Admin: admin})
}

// removeMembers takes away a role, or only the right to grant it.
func (e Editor) removeMembers(role *catalog.Object, specs []*pg.Node, onlyAdmin bool) error {
	members, err := e.roles(specs)
	err = cmp.Or(err, e.mayAdminister(role))
	for i := 0; i < len(members) && err == nil; i++ {
		switch m := membership(members[i], role.ID); {
		case m == nil:
			e.Warn(pgerr.New(pgerr.Warning, "role %q is not a member of role %q", members[i].Name, role.Name))
		case onlyAdmin:
			err = e.setMembership(members[i], role.ID, &catalog.Membership{Role: m.Role, Grantor: m.Grantor})
		default:
			err = e.setMembership(members[i], role.ID, nil)
		}
	}
	return err
}

// setMembership ends it if m is nil.
func (e Editor) setMembership(member *catalog.Object, role catalog.ID, m *catalog.Membership) error {
	return e.amend(member.ID, func(o *catalog.Object) {
		account := *o.Account
		account.MemberOf = slices.DeleteFunc(slices.Clone(account.MemberOf), func(old catalog.Membership) bool {
			return old.Role == role
		})
		if o.Account = &account; m != nil {
			account.MemberOf = append(account.MemberOf, *m)
		}
	})
}
