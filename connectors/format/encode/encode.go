// Package encode turns a sink's changes into records. The envelope (PLAIN, UPSERT or DEBEZIUM) decides
// which records the changes become, and the encoding (JSON or CSV) how each is spelled.
//
// The records depend on nothing but the epoch and the rows, not on the clock or on where batches are
// cut, so a sink that replays an epoch writes the same bytes again.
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

// speller appends the record of a change, with its line end.
type speller func(dst []byte, c change) []byte

// Encoder encodes the changes of one sink. It is not safe for concurrent use.
type Encoder struct {
	// Extension ends the name of a file of these records, and Header begins its contents.
	Extension string
	Header    []byte

	envelope string
	key      []int
	spell    speller
	keys     batch.Packed
	record   []byte
}

// New checks a sink's format and returns its encoder.
func New(config connectors.SinkConfig) (*Encoder, error) {
	e := &Encoder{envelope: config.Format.Envelope, key: config.Key}
	switch e.envelope {
	case plain:
		e.key = nil
	case debezium:
	case upsert:
		if e.key == nil {
			return nil, pgerr.New(pgerr.InvalidObjectDefinition, "FORMAT UPSERT needs a key, and the query has none").
				Hintf("Name the columns that identify a row with the option primary_key = 'a, b'.")
		}
	default:
		return nil, pgerr.Unsupported("FORMAT %s for a sink", strings.ToUpper(e.envelope)).
			Hintf("Use FORMAT PLAIN, UPSERT or DEBEZIUM.")
	}
	var err error
	switch config.Format.Encoding {
	case "json":
		e.Extension = ".jsonl"
		e.spell, err = jsonSpeller(config)
	case "csv":
		e.Extension = ".csv"
		e.spell, e.Header, err = csvSpeller(config)
	default:
		err = pgerr.Unsupported("ENCODE %s for a sink", strings.ToUpper(config.Format.Encoding)).
			Hintf("Use ENCODE JSON or CSV.")
	}
	if err != nil {
		return nil, err
	}
	return e, nil
}

// Encode passes emit the records for changes ordered as connectors.Sink promises. A record is good
// until emit returns.
func (e *Encoder) Encode(epoch uint64, rows *batch.Batch, emit func(record []byte) error) error {
	if e.key != nil {
		e.keys.EncodeKeys(rows.Pick(e.key).Columns, nil, rows.Len())
	}
	for row := 0; row < rows.Len(); {
		c := e.changeAt(rows, row)
		if e.envelope == plain && c.after == none {
			return errors.New("a sink with FORMAT PLAIN was given a retraction")
		}
		c.epoch, row = epoch, c.latest()+1
		e.record = e.spell(e.record[:0], c)
		if err := emit(e.record); err != nil {
			return err
		}
	}
	return nil
}

// changeAt returns the change that begins at a row.
func (e *Encoder) changeAt(rows *batch.Batch, row int) change {
	// Retractions come first, so a key's last row is its net effect.
	for e.envelope == upsert && e.sharesKeyWithNext(row) {
		row++
	}
	switch {
	case rows.Weights[row] > 0:
		return change{rows: rows, before: none, after: row}
	case e.sharesKeyWithNext(row) && rows.Weights[row+1] > 0:
		return change{rows: rows, before: row, after: row + 1}
	}
	return change{rows: rows, before: row, after: none}
}

func (e *Encoder) sharesKeyWithNext(row int) bool {
	return row+1 < e.keys.Len() && bytes.Equal(e.keys.At(row), e.keys.At(row+1))
}
