package system

import (
	"maps"

	"github.com/millrace-db/millrace/catalog"
)

// privilegeRows lists, among some privileges on an object, those that the role gave or was given. If public is set, it
// adds those of PUBLIC.
func (s Subject) privilegeRows(o *catalog.Object, among catalog.Privileges, public bool, naming row) (rows []row) {
	grants := grantsOf(o)
	if grants == nil {
		grants = o.AllGrants()
	}
	for _, g := range grants {
		isPublic := g.Grantee == catalog.Public
		if !s.isEnabled(g.Grantor) && !choose(isPublic, public, s.isEnabled(g.Grantee)) {
			continue
		}
		owns := !isPublic && s.Catalog.As(g.Grantee).Owns(o)
		for one := range (g.Privileges & among).Each {
			rows = append(rows, maps.Clone(naming).with(row{
				"grantor": s.RoleName(OID(g.Grantor)), "grantee": choose(isPublic, "PUBLIC", s.RoleName(OID(g.Grantee))),
				"privilege_type": one.String(), "is_grantable": yesOrNo(owns || g.Grantable&one != 0),
				"with_hierarchy": yesOrNo(one == catalog.Select),
			}))
		}
	}
	return rows
}

func tablePrivilegeRows(public bool) func(Subject, *catalog.Object) []row {
	return func(s Subject, o *catalog.Object) []row {
		return s.privilegeRows(o, catalog.Table.Privileges(), public, s.named("table", o))
	}
}

func columnPrivilegeRows(public bool) func(Subject, *catalog.Object) []row {
	const ofColumns = catalog.Insert | catalog.Select | catalog.Update | catalog.References
	return func(s Subject, o *catalog.Object) (rows []row) {
		for _, name := range o.ColumnNames() {
			rows = append(rows, s.privilegeRows(o, ofColumns, public, s.named("table", o).with(row{"column_name": name}))...)
		}
		return rows
	}
}

func routinePrivilegeRows(public bool) func(Subject, *catalog.Object) []row {
	return func(s Subject, o *catalog.Object) []row {
		return s.privilegeRows(o, catalog.Execute, public, s.routineNamed(procedureOf(o)))
	}
}
