package system

import (
	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/types"
)

var pgEnum = describe("pg_enum", "oid:int8 enumtypid:int8 enumsortorder:float4 enumlabel", labelRows, catalog.Type)

func labelRows(_ Subject, o *catalog.Object) (rows []row, _ error) {
	for _, m := range o.Enum.Members {
		rows = append(rows, row{
			"oid": int64(m.OID), "enumtypid": int64(o.ID), "enumsortorder": m.Order, "enumlabel": m.Value.Label(),
		})
	}
	return rows, nil
}

// describeEnum is describeType for an enum type or an array of one.
func (s Subject) describeEnum(r row, k types.Kind) {
	o := s.Catalog.Object(k.TypeID())
	r["data_type"], r["udt_schema"], r["udt_name"] = "USER-DEFINED", s.schemaOf(o), o.Name
	if k.IsArray() {
		r["data_type"], r["udt_name"] = "ARRAY", "_"+o.Name
	}
}
