// Package encode turns a sink's changes into records. The envelope (PLAIN, UPSERT or DEBEZIUM) decides
// which records the changes become, and the encoding how each is spelled. An Encoder gives lines of JSON
// or CSV, a Table gives rows for a container such as Parquet, and Messages gives keys and values.
//
// The records depend on nothing but the epoch and the rows, not on the clock or on where batches are
// cut, so a sink that replays an epoch writes the same bytes again.
package encode

import (
	"strings"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// speller appends the record of a change, with its line end.
type speller func(dst []byte, c change) []byte

// Encoder encodes the changes of one sink. It is not safe for concurrent use.
type Encoder struct {
	// Extension ends the name of a file of these records, and Header begins its contents.
	Extension string
	Header    []byte

	envelope *envelope
	spell    speller
	record   []byte
}

// New checks a sink's format and returns its encoder.
func New(config connectors.SinkConfig) (*Encoder, error) {
	envelope, err := newEnvelope(config)
	if err != nil {
		return nil, err
	}
	e := &Encoder{envelope: envelope}
	switch config.Format.Encoding {
	case "json":
		e.Extension = ".jsonl"
		e.spell, err = jsonSpeller(config)
	case "csv":
		e.Extension = ".csv"
		e.spell, e.Header, err = csvSpeller(config)
	default:
		err = pgerr.Unsupported("ENCODE %s for a sink", strings.ToUpper(config.Format.Encoding)).
			Hintf("Use ENCODE JSON, CSV or AVRO, or for files PARQUET.")
	}
	if err != nil {
		return nil, err
	}
	return e, nil
}

// Encode passes emit the records for changes ordered as connectors.Sink promises. A record is good
// until emit returns.
func (e *Encoder) Encode(epoch uint64, rows *batch.Batch, emit func(record []byte) error) error {
	return e.envelope.each(epoch, rows, func(c change) error {
		e.record = e.spell(e.record[:0], c)
		return emit(e.record)
	})
}
