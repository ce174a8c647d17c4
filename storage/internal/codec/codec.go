// Package codec reads and writes the two fields that stored metadata is made of: varints, and byte strings preceded
// by their length.
package codec

import (
	"encoding/binary"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// AppendInt appends a non-negative integer.
func AppendInt[T int | int64 | uint64](dst []byte, n T) []byte {
	return binary.AppendUvarint(dst, uint64(n))
}

// AppendBytes appends a byte string.
func AppendBytes(dst, b []byte) []byte {
	return append(AppendInt(dst, len(b)), b...)
}

// Decoder reads fields in the order they were appended. Past a malformed one it yields zeros, and Err says so.
type Decoder struct {
	rest   []byte
	failed bool
}

// NewDecoder returns a decoder whose byte strings alias data.
func NewDecoder(data []byte) *Decoder { return &Decoder{rest: data} }

// More reports whether a field is left.
func (d *Decoder) More() bool { return len(d.rest) > 0 }

// Uint64 reads an integer.
func (d *Decoder) Uint64() uint64 {
	n, width := binary.Uvarint(d.rest)
	if width <= 0 {
		d.rest, d.failed = nil, true
		return 0
	}
	d.rest = d.rest[width:]
	return n
}

// Int reads an integer that is a size or a count.
func (d *Decoder) Int() int { return int(d.Uint64()) }

// Bytes reads a byte string.
func (d *Decoder) Bytes() []byte {
	n := d.Uint64()
	if n > uint64(len(d.rest)) {
		d.rest, d.failed = nil, true
		return nil
	}
	b := d.rest[:n:n]
	d.rest = d.rest[n:]
	return b
}

// Err reports a malformed field as corruption.
func (d *Decoder) Err() error {
	if d.failed {
		return pgerr.New(pgerr.DataCorrupted, "stored metadata is malformed")
	}
	return nil
}
