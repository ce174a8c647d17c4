package encode

import (
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// debeziumValues returns the columns of the values of FORMAT DEBEZIUM's messages, and what fills them.
func debeziumValues(config connectors.SinkConfig, encoding *format.Encoding) ([]types.Column, valuer, error) {
	switch encoding {
	case &format.Bytes:
		return nil, nil, pgerr.Unsupported("FORMAT DEBEZIUM ENCODE BYTES").Hintf("Use ENCODE JSON.")
	case &format.CSV:
		columns, err := flatColumns(config)
		return columns, flatEvents, err
	}
	row := types.RecordOf(config.Columns)
	columns := []types.Column{
		{Name: "before", Type: row}, {Name: "after", Type: row}, {Name: opColumn, Type: types.Text.Type()},
		{Name: "source", Type: types.RecordOf(sourceColumns)},
	}
	return columns, func(changes []change, use func(change, *batch.Batch, int) error) error {
		events := nestedEvents(config.Columns, changes)
		for i, c := range changes {
			if err := use(c, events, i); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

var sourceColumns = []types.Column{{Name: "epoch", Type: types.Int8.Type()}}

// nestedEvents returns a row of before, after, op and source for each change.
func nestedEvents(columns []types.Column, changes []change) *batch.Batch {
	n := len(changes)
	before, after := batch.NewBuilder(types.RecordKind, n), batch.NewBuilder(types.RecordKind, n)
	op, source := batch.NewBuilder(types.Text, n), batch.NewBuilder(types.RecordKind, n)
	var epoch int64
	for _, c := range changes {
		appendRecord(before, columns, c.rows, c.before)
		appendRecord(after, columns, c.rows, c.after)
		op.Commit(append(op.Buffer(), debeziumOp(c)))
		epoch = int64(c.epoch)
		source.Commit(types.AppendField(source.Buffer(), sourceColumns[0].Name, types.DatumOf(&epoch)))
	}
	return batch.New(n, before.Finish(), after.Finish(), op.Finish(), source.Finish())
}

func appendRecord(to *batch.Builder, columns []types.Column, rows *batch.Batch, row int) {
	if row == none {
		to.AppendNull()
		return
	}
	record := to.Buffer()
	for i, column := range columns {
		record = types.AppendField(record, column.Name, rows.Columns[i].Datum(row))
	}
	to.Commit(record)
}

// flatEvents gives the rows of a Table, in which an update takes two.
func flatEvents(changes []change, use func(change, *batch.Batch, int) error) error {
	if len(changes) == 0 {
		return nil
	}
	var owners []change
	var table flattener
	for _, c := range changes {
		flatten(debezium, c, func(op string, row int) {
			table.add(op, row)
			owners = append(owners, c)
		})
	}
	rows := table.take(changes[0].rows)
	for i, c := range owners {
		if err := use(c, rows, i); err != nil {
			return err
		}
	}
	return nil
}
