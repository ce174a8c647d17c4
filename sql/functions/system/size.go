package system

import (
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Parts is a set of the things that a relation stores.
type Parts uint8

// The parts. State is all that keeps the rows fresh.
const (
	Rows Parts = 1 << iota
	State
	Indexes
)

var sizeFuncs = []kernel.Func{
	size("pg_relation_size", "The stored bytes of the rows of a table, view or index.", Rows),
	size("pg_table_size", "The stored bytes of a relation, with the state of a view's operators.", Rows|State),
	size("pg_indexes_size", "The stored bytes of a relation's indexes.", Indexes),
	size("pg_total_relation_size", "The stored bytes of a relation, its state and its indexes.", Rows|State|Indexes),
	describing("pg_database_size", "The stored bytes of all that is in a database.",
		"pg_database_size(current_database()) >= 0", "t",
		ask1(func(c Catalog, oid types.OID) (int64, error) { return c.DatabaseSize(uint32(oid)) }),
		ask1(func(c Catalog, name string) (int64, error) {
			oid, ok := c.DatabaseNamed(name)
			if !ok {
				return 0, pgerr.New(pgerr.InvalidCatalogName, "database %q does not exist", name)
			}
			return c.DatabaseSize(oid)
		}).Taking(types.NameKind)),
}

func size(name, doc string, parts Parts) kernel.Func {
	return describing(name, doc, name+"('pg_class')", "0",
		ask1(func(c Catalog, relation types.Reg) (int64, error) {
			return c.RelationSize(uint32(relation.OID()), parts)
		}))
}
