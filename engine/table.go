package engine

import (
	"cmp"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/checkpoint"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

func (p *planning) defineTable(stmt *parser.CreateTable, table *catalog.Object) (*physical.Node, error) {
	if stmt.Source != nil {
		return nil, pgerr.Unsupported("EXPLAIN of a table with a connector").At(stmt.Source.Name.Location)
	}
	if err := p.Table(stmt, table); err != nil {
		return nil, err
	}
	if err := setTableOptions(table, optionValues(stmt.Options)); err != nil {
		return nil, atOption(err, stmt.Options)
	}
	if stmt.Webhook {
		if len(table.Visible()) == 0 {
			return nil, pgerr.New(pgerr.InvalidTableDefinition, "a webhook table needs a list of columns").
				At(stmt.Definition.Relation.Location)
		}
		table.Webhook = &catalog.Webhook{}
	}
	return physical.Table(table), nil
}

const futureOption = "max_future"

var tableOptions = []connectors.Option{
	{Name: retentionOption}, {Name: historyOption}, {Name: futureOption},
	// Blocks are always filled, so this is the only value that could be true.
	{Name: "fillfactor", OneOf: []string{"100"}},
}

func setTableOptions(table *catalog.Object, given map[string]string) error {
	options, err := connectors.Resolve(tableOptions, given)
	if err != nil {
		return err
	}
	for _, name := range []string{futureOption, retentionOption} {
		if _, given := options[name]; given && table.Watermark == nil {
			missing := pgerr.New(pgerr.InvalidTableDefinition, "option %q needs a watermark", name)
			return &connectors.OptionError{Name: name, Err: missing.Hintf("Add WATERMARK FOR and APPEND ONLY.")}
		}
	}
	if value, given := options[futureOption]; given {
		table.Watermark.MaxFuture = new(types.Interval)
		*table.Watermark.MaxFuture, err = intervalOption(futureOption, value)
	}
	return cmp.Or(err, setKeeping(table, options))
}

// addTable is add for a table, its sequences, the indexes of its constraints and its foreign keys.
func (x *execution) addTable(stmt *parser.CreateTable, table *catalog.Object) error {
	indexes, err := bind.UniqueConstraints(stmt.Definition, table)
	if err == nil {
		indexes = append(indexPrimaryKey(table), indexes...)
		err = x.addWithSequences(stmt.Definition, table)
	}
	for i := 0; err == nil && i < len(indexes); i++ {
		_, err = x.addIndex(table, indexes[i])
	}
	if err != nil {
		return err
	}
	return x.addForeignKeys(stmt.Definition, table.ID, true)
}

// generator returns a function that computes the generated columns of rows that begin with a table's visible columns.
// It works in the table's time zone, so that a row's values do not depend on who wrote it.
func (x *execution) generator(table *catalog.Object) (func(*batch.Batch) (*batch.Batch, error), error) {
	var positions []int
	var formulas []*expr.Expr
	for i, c := range table.Columns {
		if c.Generated != nil {
			positions, formulas = append(positions, i), append(formulas, c.Generated)
		}
	}
	if formulas == nil {
		return func(rows *batch.Batch) (*batch.Batch, error) { return rows, nil }, nil
	}
	env := *x.env
	zone, err := types.LoadZone(table.Zone)
	if err != nil {
		return nil, err
	}
	// proctime() is when the statement brought the row, however old its transaction.
	env.Zone, env.TransactionTime = zone, env.StatementTime
	program, err := expr.Compile(&env, formulas...)
	return func(rows *batch.Batch) (*batch.Batch, error) {
		generated, err := program.Project(rows)
		if err != nil {
			return nil, err
		}
		columns := slices.Clone(rows.Columns)
		for i, position := range positions {
			columns[position] = generated.Columns[i]
		}
		return batch.New(rows.Len(), columns...), nil
	}, err
}

// warnRejected tells the client of the rows that a table left out of a transaction that has committed.
func (s *Session) warnRejected(w checkpoint.Write) {
	if v := w.Verdict; v.Rejected > 0 {
		s.warn(pgerr.New(pgerr.Warning, "%s rejected %d of %d rows", w.Table, v.Rejected, v.Rows).
			Detailf("The first is %s: %s.", v.First.Position, v.First.Message).Hintf("mr_catalog.rejected_rows lists them."))
	}
}
