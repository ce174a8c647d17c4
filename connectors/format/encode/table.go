package encode

import (
	"slices"
	"strings"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// opColumn leads a flat record of any envelope but PLAIN, and says what happened to the row.
const opColumn = "op"

// Table turns changes into the rows that ENCODE CSV would spell, for an encoding that writes columns. It is not safe
// for concurrent use.
type Table struct {
	// Columns are the sink's, after op unless the envelope is PLAIN.
	Columns []types.Column

	envelope *envelope
}

// NewTable checks a sink's envelope and returns its table.
func NewTable(config connectors.SinkConfig) (*Table, error) {
	envelope, err := newEnvelope(config)
	if err != nil {
		return nil, err
	}
	columns, err := flatColumns(config)
	if err != nil {
		return nil, err
	}
	return &Table{Columns: columns, envelope: envelope}, nil
}

// Rows returns the rows for changes ordered as connectors.Sink promises.
func (t *Table) Rows(changes *batch.Batch) *batch.Batch {
	if t.envelope.name == plain {
		return changes
	}
	var table flattener
	// Only PLAIN refuses a change.
	_ = t.envelope.each(0, changes, func(c change) error {
		flatten(t.envelope.name, c, table.add)
		return nil
	})
	return table.take(changes)
}

// flattener gathers rows of a batch in ascending order, and puts an op before each.
type flattener struct {
	ops  []string
	rows []int32
}

func (f *flattener) add(op string, row int) {
	f.ops, f.rows = append(f.ops, op), append(f.rows, int32(row))
}

func (f *flattener) take(from *batch.Batch) *batch.Batch {
	return batch.New(len(f.rows), slices.Concat([]*batch.Vector{batch.Of(f.ops...)}, from.Keep(f.rows).Columns)...)
}

func flatColumns(config connectors.SinkConfig) ([]types.Column, error) {
	if config.Format.Envelope == plain {
		return config.Columns, nil
	}
	if slices.ContainsFunc(config.Columns, func(c types.Column) bool { return c.Name == opColumn }) {
		return nil, pgerr.New(pgerr.DuplicateColumn, "column %q conflicts with the column that FORMAT %s adds",
			opColumn, strings.ToUpper(config.Format.Envelope)).Hintf("Give it another name with AS.")
	}
	return slices.Concat([]types.Column{{Name: opColumn, Type: types.Text.Type()}}, config.Columns), nil
}

// flatten emits the rows that stand for a change where records do not nest, each with its op.
func flatten(envelope string, c change, emit func(op string, row int)) {
	switch {
	case envelope == plain:
		emit("", c.after)
	case envelope == upsert && c.after == none:
		emit("delete", c.before)
	case envelope == upsert:
		emit("upsert", c.after)
	default:
		if c.before != none {
			emit("d", c.before)
		}
		if c.after != none {
			emit("c", c.after)
		}
	}
}
