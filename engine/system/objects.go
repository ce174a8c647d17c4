package system

import (
	"slices"

	"github.com/millrace-db/millrace/catalog"
)

// grantable lists the kinds of a database's objects that have privileges, with PostgreSQL's and ours side by side.
var grantable = []catalog.Kind{
	catalog.Schema, catalog.Table, catalog.Source, catalog.PlainView, catalog.View, catalog.Sink, catalog.Sequence,
	catalog.Function, catalog.Type, catalog.Secret, catalog.Connection, catalog.Job, catalog.Pipeline,
}

var objectList = describe("objects", "id:int8 schema name kind identity owner connector needs:_int8 comment",
	oneEach(objectRow, grantable...))

func objectRow(s Subject, o *catalog.Object) row {
	if o.ID < catalog.FirstID || o.Kind == catalog.Schema && catalog.IsTemporarySchema(o.Name) {
		return nil
	}
	connected := o
	if o.Kind == catalog.Table && o.IsDerived() {
		connected = s.Catalog.Object(o.Inputs[0])
	}
	needs := slices.DeleteFunc(connected.Needs(), func(id catalog.ID) bool { return id == o.Parent })
	slices.Sort(needs)
	r := row{
		"id": o.ID, "schema": s.schemaOf(o), "name": o.Name, "kind": o.Kind, "owner": s.ownerName(o),
		"identity": s.printer(false).Identity(o), "needs": slices.Compact(needs), "comment": orNull(o.Comment),
	}
	if o.Kind == catalog.Schema {
		r["schema"] = o.Name
	}
	if connected.Connector != nil {
		r["connector"] = connected.Connector.Name
	}
	return r
}

var grantList = describe("grants", "object:int8 grantee privilege grantor grantable:bool",
	each(grantRows, grantable...))

func grantRows(s Subject, o *catalog.Object) (rows []row) {
	if o.ID < catalog.FirstID {
		return nil
	}
	for _, g := range o.AllGrants() {
		for one := range g.Privileges.Each {
			rows = append(rows, row{
				"object": o.ID, "grantee": choose(g.Grantee == catalog.Public, "public", s.RoleName(OID(g.Grantee))),
				"privilege": one.String(), "grantor": s.RoleName(OID(g.Grantor)), "grantable": g.Grantable&one != 0,
			})
		}
	}
	return rows
}
