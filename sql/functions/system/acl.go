package system

import (
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Privilege is a row of aclexplode.
type Privilege struct {
	Grantor, Grantee uint32
	Name             string
	Grantable        bool
}

var aclFuncs = []kernel.Func{
	describing("acldefault", "The privileges that a kind of object starts with, for an owner.",
		"acldefault('n', 6171)", "{pg_database_owner=UC/pg_database_owner}",
		giving(types.ArrayOf(types.ACLItem), ask2(func(c Catalog, kind string, owner types.OID) (types.Array, error) {
			items, err := c.DefaultACL(kind, uint32(owner))
			acl := types.BeginArray(nil, types.ACLItem)
			for _, item := range items {
				acl.AppendString(item)
			}
			return types.Array(acl.End()), err
		}).Taking(types.ByteChar, types.OIDKind))),
}

var aclExplode = kernel.SetFunc{
	Name: "aclexplode", Doc: "A row for each privilege in a list.",
	Examples: []kernel.Example{{SQL: "aclexplode(acldefault('f', 10))", Result: "10|0|EXECUTE|f; 10|10|EXECUTE|f"}},
	Overloads: []kernel.SetOverload{{
		Args: []types.Kind{types.ArrayOf(types.ACLItem)},
		Columns: []types.Column{
			column("grantor", types.OIDKind), column("grantee", types.OIDKind), column("privilege_type", types.Text),
			column("is_grantable", types.Bool),
		},
		Bind: func(call kernel.Call) kernel.Generator {
			return kernel.Listed(func(dst []Privilege, args []*batch.Vector, row int) ([]Privilege, error) {
				acl := types.Array(kernel.DatumAt(args[0], row).Stored)
				return asking(call, func(c Catalog) ([]Privilege, error) { return appendPrivileges(dst, c, acl) })
			}, func(columns []*batch.Builder, p Privilege) {
				batch.Append(columns[0], types.OID(p.Grantor))
				batch.Append(columns[1], types.OID(p.Grantee))
				columns[2].AppendString(p.Name)
				batch.Append(columns[3], p.Grantable)
			})
		},
	}},
}

func appendPrivileges(dst []Privilege, c Catalog, acl types.Array) ([]Privilege, error) {
	for item := range acl.Elements() {
		if item.Null {
			return nil, pgerr.New(pgerr.NullValueNotAllowed, "ACL arrays must not contain null values")
		}
		privileges, err := c.ExplodeACL(item.Stored)
		if err != nil {
			return nil, err
		}
		dst = append(dst, privileges...)
	}
	return dst, nil
}
