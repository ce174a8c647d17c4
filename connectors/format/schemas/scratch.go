package schemas

import (
	"unsafe"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/types"
)

// Scratch holds one value at a time in its stored form (see types.Datum), which is how a scalar that has been read
// goes on to a column, an array or a document without being boxed. Each result is good until the next.
type Scratch struct {
	fixed   [2]uint64
	bytes   []byte
	vector  batch.Vector
	offsets [2]int64
}

// Store returns the stored form of a fixed-width value.
func Store[T types.Fixed](s *Scratch, value T) string {
	*(*T)(unsafe.Pointer(&s.fixed)) = value
	return unsafe.String((*byte)(unsafe.Pointer(&s.fixed)), unsafe.Sizeof(value))
}

// Numeric returns the stored form of a numeric.
func (s *Scratch) Numeric(value types.Numeric) string {
	s.bytes = value.AppendStored(s.bytes[:0])
	return Borrow(s.bytes)
}

// JSONB returns the stored form of a document.
func (s *Scratch) JSONB(text []byte) (stored string, err error) {
	if err := types.CheckText(Borrow(text)); err != nil {
		return "", err
	}
	s.bytes, err = types.AppendJSONB(s.bytes[:0], Borrow(text))
	return Borrow(s.bytes), err
}

// Print appends a value that is not NULL, with a printer of columns.
func (s *Scratch) Print(dst []byte, printer codec.Printer, value types.Datum) []byte {
	data := unsafe.Slice(unsafe.StringData(value.Stored), len(value.Stored))
	s.vector = batch.Vector{Kind: value.Kind, Len: 1, Data: data}
	if value.Kind.Width() == 0 {
		s.offsets[1] = int64(len(value.Stored))
		s.vector.Offsets = s.offsets[:]
	}
	return printer(dst, &s.vector, 0)
}

// Borrow returns bytes as a string that shares their memory.
func Borrow(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// EndList closes a JSON array or object in which a comma has been put after every item.
func EndList(dst []byte, bracket byte) []byte {
	if dst[len(dst)-1] == ',' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, bracket)
}
