package engine

import (
	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/parser"
)

func (p *planning) defineTable(stmt *parser.CreateTable, table *catalog.Object) (*physical.Node, error) {
	if err := p.Table(stmt, table); err != nil {
		return nil, err
	}
	return physical.Table(table), nil
}

// addTable is add for a table and the indexes of its constraints.
func (x *execution) addTable(stmt *parser.CreateTable, table *catalog.Object) error {
	indexes, err := bind.UniqueConstraints(stmt.Definition, table)
	if err == nil {
		err = x.add(table)
	}
	for i := 0; err == nil && i < len(indexes); i++ {
		_, err = x.addIndex(table, indexes[i])
	}
	return err
}
