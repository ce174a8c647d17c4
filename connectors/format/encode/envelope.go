package encode

import (
	"bytes"
	"errors"
	"strings"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// The envelopes.
const (
	plain    = "plain"
	upsert   = "upsert"
	debezium = "debezium"
)

// change is a row retracted, a row inserted, or one of each with the same key.
type change struct {
	epoch uint64
	rows  *batch.Batch
	// before and after are the retracted and the inserted row, or none.
	before, after int
}

const none = -1

// latest returns the inserted row if there is one, and otherwise the retracted one.
func (c change) latest() int { return max(c.before, c.after) }

// envelope groups weighted rows into changes.
type envelope struct {
	name string
	key  []int
	keys batch.Packed
}

func newEnvelope(config connectors.SinkConfig) (*envelope, error) {
	e := &envelope{name: config.Format.Envelope, key: config.Key}
	switch e.name {
	case plain:
		e.key = nil
	case debezium:
	case upsert:
		if e.key == nil {
			return nil, pgerr.New(pgerr.InvalidObjectDefinition, "FORMAT UPSERT needs a key, and the query has none").
				Hintf("Name the columns that identify a row with the option primary_key = 'a, b'.")
		}
	default:
		return nil, pgerr.Unsupported("FORMAT %s for a sink", strings.ToUpper(e.name)).
			Hintf("Use FORMAT PLAIN, UPSERT or DEBEZIUM.")
	}
	return e, nil
}

// each visits the changes in rows that are ordered as connectors.Sink promises.
func (e *envelope) each(epoch uint64, rows *batch.Batch, visit func(change) error) error {
	if e.key != nil {
		e.keys.EncodeKeys(rows.Pick(e.key).Columns, nil, rows.Len())
	}
	for row := 0; row < rows.Len(); {
		c := e.changeAt(rows, row)
		if e.name == plain && c.after == none {
			return errors.New("a sink with FORMAT PLAIN was given a retraction")
		}
		c.epoch, row = epoch, c.latest()+1
		if err := visit(c); err != nil {
			return err
		}
	}
	return nil
}

// changeAt returns the change that begins at a row.
func (e *envelope) changeAt(rows *batch.Batch, row int) change {
	first := row
	// Retractions come first, so a key's last row is its net effect.
	for e.name == upsert && e.sharesKeyWithNext(row) {
		row++
	}
	switch {
	case rows.Weights[row] > 0 && rows.Weights[first] < 0:
		return change{rows: rows, before: first, after: row}
	case rows.Weights[row] > 0:
		return change{rows: rows, before: none, after: row}
	case e.sharesKeyWithNext(row) && rows.Weights[row+1] > 0:
		return change{rows: rows, before: row, after: row + 1}
	}
	return change{rows: rows, before: row, after: none}
}

func (e *envelope) sharesKeyWithNext(row int) bool {
	return row+1 < e.keys.Len() && bytes.Equal(e.keys.At(row), e.keys.At(row+1))
}
