package pgcopy

import (
	"encoding/binary"
	"io"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// The binary format is big-endian throughout:
//
//	header    signature, int32 flags, int32 length of an extension, the extension
//	row       int16 number of fields, then for each an int32 length (−1 for NULL) and that many bytes
//	trailer   int16 −1
const (
	signature  = "PGCOPY\n\xff\r\n\x00"
	trailer    = "\xff\xff"
	nullLength = "\xff\xff\xff\xff"
	// The upper half of the flags marks changes that a reader must understand.
	oidsFlag      = 1 << 16
	criticalShift = 16
)

func (r *Reader) readBinaryHeader() error {
	if start, _ := r.in.take(len(signature)); string(start) != signature {
		return malformed("COPY file signature not recognized")
	}
	switch flags, ok := r.int32(); {
	case !ok:
		return malformed("invalid COPY file header (missing flags)")
	case flags&oidsFlag != 0:
		return malformed("invalid COPY file header (WITH OIDS)")
	case flags>>criticalShift != 0:
		return malformed("unrecognized critical flags in COPY file header")
	}
	extension, ok := r.int32()
	if !ok || extension < 0 {
		return malformed("invalid COPY file header (missing length)")
	}
	if _, ok := r.in.take(int(extension)); !ok {
		return malformed("invalid COPY file header (wrong length)")
	}
	return nil
}

func (r *Reader) readBinaryRow() error {
	if r.line == 0 {
		if err := r.readBinaryHeader(); err != nil {
			return err
		}
	}
	r.line++
	start, ok := r.in.take(2)
	if !ok {
		return io.EOF
	}
	switch count := int(int16(binary.BigEndian.Uint16(start))); {
	case count == -1 && r.in.has(1):
		return r.atLine(malformed("received copy data after EOF marker"))
	case count == -1:
		return io.EOF
	case count != len(r.columns):
		return r.atLine(malformed("row field count is %d, expected %d", count, len(r.columns)))
	}
	for c := range r.columns {
		if err := r.readBinaryField(c); err != nil {
			return pgerr.From(err).Wheref("COPY %s, line %d, column %s", r.table, r.line, r.columns[c].Name)
		}
	}
	return nil
}

var errTruncated = malformed("unexpected EOF in COPY data")

func (r *Reader) readBinaryField(column int) error {
	length, ok := r.int32()
	switch {
	case !ok:
		return errTruncated
	case length == -1:
		r.builders[column].AppendNull()
		return nil
	case length < 0:
		return malformed("invalid field size")
	}
	value, ok := r.in.take(int(length))
	if !ok {
		return errTruncated
	}
	r.batchBytes += len(value)
	return r.parsers[column](r.builders[column], view(value))
}

func (r *Reader) int32() (int32, bool) {
	b, ok := r.in.take(4)
	if !ok {
		return 0, false
	}
	return int32(binary.BigEndian.Uint32(b)), true
}
