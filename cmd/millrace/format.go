package main

import (
	"bufio"
	"errors"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format/encode"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

// format makes the printer of one result.
type format func(out *bufio.Writer, columns []types.Column, zone *time.Location) (printer, error)

// printer writes a result. It writes nothing until it is called, so a statement that fails at once leaves
// no header behind.
type printer interface {
	print(*batch.Batch) error
	finish() error
}

func parseFormat(name string) (format, error) {
	switch name {
	case "table":
		return newTable, nil
	case "csv":
		return newCSV, nil
	case "json":
		return newJSON, nil
	}
	return nil, errors.New("use table, csv or json")
}

type csvPrinter struct {
	out     *bufio.Writer
	encoder *encode.Encoder
	// header is nil once it has been written.
	header []byte
}

func newCSV(out *bufio.Writer, columns []types.Column, zone *time.Location) (printer, error) {
	csv := connectors.Format{Envelope: "plain", Encoding: "csv", Options: map[string]string{"escape_formulas": "false"}}
	encoder, err := encode.New(connectors.SinkConfig{Format: csv, Columns: columns, Zone: zone})
	if err != nil {
		return nil, err
	}
	return &csvPrinter{out: out, encoder: encoder, header: encoder.Header}, nil
}

func (p *csvPrinter) print(b *batch.Batch) error { return p.encoder.Encode(0, b, p.write) }
func (p *csvPrinter) finish() error              { return p.write(nil) }

func (p *csvPrinter) write(record []byte) error {
	if p.header != nil {
		record, p.header = append(p.header, record...), nil
	}
	_, err := p.out.Write(record)
	return err
}

type jsonPrinter struct {
	out    *bufio.Writer
	object func(dst []byte, b *batch.Batch, row int) []byte
	line   []byte
}

func newJSON(out *bufio.Writer, columns []types.Column, zone *time.Location) (printer, error) {
	return &jsonPrinter{out: out, object: encode.JSONObject(columns, zone)}, nil
}

func (p *jsonPrinter) print(b *batch.Batch) error {
	for row := range b.Len() {
		p.line = append(p.object(p.line[:0], b, row), '\n')
		if _, err := p.out.Write(p.line); err != nil {
			return err
		}
	}
	return nil
}

func (p *jsonPrinter) finish() error { return nil }
