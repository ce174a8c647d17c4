package wasm

import (
	"encoding/binary"
	"errors"
)

var errTruncated = errors.New("a length or count goes beyond the end")

// reader consumes the binary format. After an error it is empty, and gives zeros.
type reader struct {
	rest []byte
	err  error
}

func (r *reader) fail(err error) {
	if r.rest = nil; r.err == nil {
		r.err = err
	}
}

func (r *reader) bytes(n uint64) []byte {
	if n > uint64(len(r.rest)) {
		r.fail(errTruncated)
		return nil
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *reader) byte() byte {
	if b := r.bytes(1); b != nil {
		return b[0]
	}
	return 0
}

func (r *reader) number() uint64 {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 {
		r.fail(errTruncated)
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

// skipNumbers passes numbers, signed or not.
func (r *reader) skipNumbers(count uint64) {
	for ; count > 0 && r.err == nil; count-- {
		for r.byte()&0x80 != 0 {
		}
	}
}

// count reads the length of a list, each of whose items takes a byte at least.
func (r *reader) count() uint64 {
	n := r.number()
	if n > uint64(len(r.rest)) {
		r.fail(errTruncated)
		return 0
	}
	return n
}

func (r *reader) sized() []byte { return r.bytes(r.number()) }

func appendSized(dst, content []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(content))), content...)
}
