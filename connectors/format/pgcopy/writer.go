package pgcopy

import (
	"encoding/binary"
	"io"
	"strings"
	"time"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/types"
)

// Writer turns batches into the data of a COPY TO. It writes each row, the header and the trailer with one
// call each, because clients expect a CopyData message to be one row.
type Writer struct {
	options  Options
	out      io.Writer
	columns  []types.Column
	printers []codec.Printer
	// special marks the bytes that need an escape in text, or quotes in csv.
	special      [256]bool
	started      bool
	row, scratch []byte
}

// NewWriter returns a writer of rows of the given columns. Nothing is written before Start, Write or Close.
func NewWriter(w io.Writer, columns []types.Column, o Options, zone *time.Location) *Writer {
	writer := &Writer{options: o, out: w, columns: columns}
	if o.csv {
		writer.special = byteSet('\r', '\n', o.delimiter, o.quote)
	} else {
		writer.special = byteSet(append([]byte(controls), '\\', o.delimiter)...)
	}
	for _, column := range columns {
		if o.Binary {
			writer.printers = append(writer.printers, codec.BinaryPrinter(column.Type.Kind))
		} else {
			writer.printers = append(writer.printers, codec.TextPrinter(column.Type.Kind, zone))
		}
	}
	return writer
}

// Write writes each row as often as its weight, which is not negative, says.
func (w *Writer) Write(b *batch.Batch) error {
	if err := w.Start(); err != nil {
		return err
	}
	for row, weight := range b.Weights {
		if w.options.Binary {
			w.row = w.appendBinaryRow(w.row[:0], b, row)
		} else {
			w.row = w.appendTextRow(w.row[:0], b, row)
		}
		for range weight {
			if _, err := w.out.Write(w.row); err != nil {
				return err
			}
		}
	}
	return nil
}

// Close completes the data. It does not close the underlying writer.
func (w *Writer) Close() error {
	if err := w.Start(); err != nil || !w.options.Binary {
		return err
	}
	_, err := w.out.Write([]byte(trailer))
	return err
}

// Start writes the header, if there is one, without waiting for the first row.
func (w *Writer) Start() error {
	if w.started || !w.options.Binary && !w.options.header {
		return nil
	}
	w.started = true
	_, err := w.out.Write(w.header())
	return err
}

func (w *Writer) header() (header []byte) {
	if w.options.Binary {
		const noFlags, noExtension = "\x00\x00\x00\x00", "\x00\x00\x00\x00"
		return []byte(signature + noFlags + noExtension)
	}
	for c, column := range w.columns {
		if c > 0 {
			header = append(header, w.options.delimiter)
		}
		header = w.protect(append(header, column.Name...), len(header), false)
	}
	return append(header, '\n')
}

func (w *Writer) appendBinaryRow(dst []byte, b *batch.Batch, row int) []byte {
	dst = binary.BigEndian.AppendUint16(dst, uint16(len(w.printers)))
	for c, printer := range w.printers {
		dst = append(dst, nullLength...)
		if v, start := b.Columns[c], len(dst); !v.IsNull(row) {
			dst = printer(dst, v, row)
			binary.BigEndian.PutUint32(dst[start-len(nullLength):], uint32(len(dst)-start))
		}
	}
	return dst
}

func (w *Writer) appendTextRow(dst []byte, b *batch.Batch, row int) []byte {
	for c, printer := range w.printers {
		if c > 0 {
			dst = append(dst, w.options.delimiter)
		}
		if v := b.Columns[c]; v.IsNull(row) {
			dst = append(dst, w.options.null...)
		} else {
			dst = w.protect(printer(dst, v, row), len(dst), w.options.forceQuote[c])
		}
	}
	return append(dst, '\n')
}

// protect escapes or quotes the value at dst[start:], if it would otherwise be read as something else.
func (w *Writer) protect(dst []byte, start int, forceQuote bool) []byte {
	value := dst[start:]
	ambiguous := w.options.csv && (view(value) == w.options.null || len(w.columns) == 1 && view(value) == endMarker)
	if !forceQuote && !ambiguous && indexIn(&w.special, value, 0) == len(value) {
		return dst
	}
	w.scratch = append(w.scratch[:0], value...)
	if w.options.csv {
		return w.appendQuoted(dst[:start], w.scratch)
	}
	return w.appendEscaped(dst[:start], w.scratch)
}

func (w *Writer) appendQuoted(dst, value []byte) []byte {
	dst = append(dst, w.options.quote)
	for _, c := range value {
		if c == w.options.quote || c == w.options.escape {
			dst = append(dst, w.options.escape)
		}
		dst = append(dst, c)
	}
	return append(dst, w.options.quote)
}

func (w *Writer) appendEscaped(dst, value []byte) []byte {
	for _, c := range value {
		if w.special[c] {
			dst = append(dst, '\\')
			if i := strings.IndexByte(controls, c); i >= 0 {
				c = controlLetters[i]
			}
		}
		dst = append(dst, c)
	}
	return dst
}
