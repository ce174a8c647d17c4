package engine

import (
	"fmt"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/planner/physical"
)

// planTableAs plans CREATE TABLE AS, which is CREATE TABLE and INSERT in one statement.
func (p *planning) planTableAs(stmt *pg.CreateTableAsStmt) (plan, error) {
	const command = "CREATE TABLE AS"
	var shape catalog.Object
	q, err := p.TableAs(stmt, &shape)
	if err != nil {
		return plan{}, err
	}
	if shape.Plan, err = physical.Encode(physical.Table(&shape)); err != nil {
		return plan{}, err
	}
	root := p.oneShot(q)
	return plan{run: func(x *execution) (string, error) {
		table, err := x.newRelation(command, head{catalog.Table, stmt.Into.Rel, stmt.IfNotExists})
		if table == nil {
			return command, err
		}
		table.SQL, table.Zone = x.statement.Text, x.Zone().String()
		table.Columns, table.Keys, table.Layout, table.Plan = shape.Columns, shape.Keys, shape.Layout, shape.Plan
		table.OnCommit = shape.OnCommit
		if err := x.add(table); err != nil || stmt.Into.SkipData {
			return command, err
		}
		insert := &bind.Write{Table: table, Adds: true}
		rows, err := x.write(insert, root)
		if err != nil {
			return "", err
		}
		count, err := x.returning(insert, rows)
		return fmt.Sprint("SELECT ", count), err
	}}, nil
}
