package system

import (
	"fmt"
	"slices"

	"github.com/millrace-db/millrace/catalog"
)

// RoleName implements sqlsystem.Catalog.
func (s Subject) RoleName(oid OID) string {
	if role := s.Catalog.Role(catalog.ID(oid)); role != nil {
		return role.Name
	}
	return fmt.Sprintf("unknown (OID=%d)", oid)
}

// password returns what stands for a role's. A view that a superuser owns shows nobody else a verifier.
func (s Subject) password(a *catalog.Account, revealed bool) any {
	if revealed && s.Actor.IsSuperuser() {
		return orNull(a.Verifier)
	}
	return "********"
}

func expiry(a *catalog.Account) any {
	if a.ValidUntil == nil {
		return nil
	}
	return *a.ValidUntil
}

func roleRows(revealed bool) listing {
	return func(s Subject) (rows []row) {
		for _, o := range s.Catalog.Roles() {
			a := o.Account
			rows = append(rows, row{
				"oid": o.ID, "rolname": o.Name, "rolsuper": a.Superuser, "rolinherit": a.Inherit, "rolcreaterole": a.CreateRole,
				"rolcreatedb": a.CreateDB, "rolcanlogin": a.Login, "rolreplication": a.Replication, "rolbypassrls": a.BypassRLS,
				"rolconnlimit": a.ConnectionLimit, "rolpassword": s.password(a, revealed), "rolvaliduntil": expiry(a),
				"rolconfig": assignments(o.Settings),
			})
		}
		return rows
	}
}

func userRows(revealed bool) listing {
	return oneEach(func(s Subject, o *catalog.Object) row {
		a := o.Account
		if !a.Login {
			return nil
		}
		return row{
			"usename": o.Name, "usesysid": o.ID, "usecreatedb": a.CreateDB, "usesuper": a.Superuser, "userepl": a.Replication,
			"usebypassrls": a.BypassRLS, "passwd": s.password(a, revealed), "valuntil": expiry(a),
			"useconfig": assignments(o.Settings),
		}
	}, catalog.Role)
}

func groupRows(s Subject) (rows []row) {
	roles := s.Catalog.Roles()
	for _, group := range roles {
		if group.Account.Login {
			continue
		}
		members := []OID{}
		for _, o := range roles {
			if slices.ContainsFunc(o.Account.MemberOf, func(m catalog.Membership) bool { return m.Role == group.ID }) {
				members = append(members, OIDOf(o))
			}
		}
		rows = append(rows, row{"groname": group.Name, "grosysid": group.ID, "grolist": members})
	}
	return rows
}

func membershipRows(s Subject) (rows []row) {
	for _, o := range s.Catalog.Roles() {
		for _, m := range o.Account.MemberOf {
			rows = append(rows, row{"roleid": m.Role, "member": o.ID, "grantor": m.Grantor, "admin_option": m.Admin})
		}
	}
	return rows
}

// isEnabled reports whether the role that asks has the privileges of another.
func (s Subject) isEnabled(role catalog.ID) bool {
	return s.Actor.IsSuperuser() || s.Actor.Inherits(role, s.Database)
}

func enabledRoleRows(s Subject) (rows []row) {
	for _, o := range s.Catalog.Roles() {
		if s.isEnabled(o.ID) {
			rows = append(rows, row{"role_name": o.Name})
		}
	}
	return rows
}

func applicableRoleRows(s Subject, o *catalog.Object) (rows []row) {
	if !s.isEnabled(o.ID) {
		return nil
	}
	memberships := o.Account.MemberOf
	if o.ID == s.Database.Owner {
		memberships = append(slices.Clip(memberships), catalog.Membership{Role: catalog.DatabaseOwner})
	}
	for _, m := range memberships {
		rows = append(rows, row{"grantee": o.Name, "role_name": s.RoleName(OID(m.Role)), "is_grantable": yesOrNo(m.Admin)})
	}
	return rows
}
