package batch

import (
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/millrace-db/millrace/sql/types"
)

// typicalWidth is the first guess at the bytes of a value of varying width.
const typicalWidth = 12

// Builder makes a Vector a value at a time. The caller appends only values of the builder's kind.
type Builder struct {
	kind    types.Kind
	offsets []int64
	data    []byte
	// nulls lists the NULL rows. Unlike a bitmap, it costs nothing for the other rows.
	nulls []int32
}

// NewBuilder returns a builder with room for about that many rows.
func NewBuilder(kind types.Kind, rows int) *Builder {
	if width := kind.Width(); width > 0 {
		return &Builder{kind: kind, data: make([]byte, 0, rows*width)}
	}
	return &Builder{kind: kind, offsets: make([]int64, 1, rows+1)}
}

// Reset empties the builder for values of another kind, and keeps its memory. It also readies a zero Builder.
func (b *Builder) Reset(kind types.Kind) {
	b.kind, b.data, b.nulls = kind, b.data[:0], b.nulls[:0]
	if kind.Width() > 0 {
		b.offsets = nil
	} else {
		b.offsets = append(b.offsets[:0], 0)
	}
}

// Kind returns the kind of the values.
func (b *Builder) Kind() types.Kind { return b.kind }

// Len returns the number of values appended.
func (b *Builder) Len() int {
	if b.offsets != nil {
		return len(b.offsets) - 1
	}
	return len(b.data) / b.kind.Width()
}

// Grow makes room for that many more bytes of values.
func (b *Builder) Grow(bytes int) { b.data = slices.Grow(b.data, bytes) }

// Append appends a fixed-width value.
func Append[T types.Fixed](b *Builder, value T) {
	b.data = append(b.data, unsafe.Slice((*byte)(unsafe.Pointer(&value)), unsafe.Sizeof(value))...)
}

// AppendString appends a value of one of the types of types.Verbatim.
func (b *Builder) AppendString(value string) { b.Commit(append(b.data, value...)) }

// AppendBytes appends a value of varying width in its stored form.
func (b *Builder) AppendBytes(value []byte) { b.Commit(append(b.data, value...)) }

// AppendNumeric appends a numeric value.
func (b *Builder) AppendNumeric(value types.Numeric) { b.Commit(value.AppendStored(b.data)) }

// Buffer returns the bytes so far. Append a value of varying width to them and call Commit, or
// abandon it by not calling.
func (b *Builder) Buffer() []byte { return b.data }

// Commit takes what was appended to Buffer as the next value.
func (b *Builder) Commit(buffer []byte) {
	b.data = buffer
	b.offsets = append(b.offsets, int64(len(buffer)))
}

// AppendNull appends NULL.
func (b *Builder) AppendNull() {
	b.nulls = append(b.nulls, int32(b.Len()))
	if b.offsets != nil {
		b.Commit(b.data)
	} else {
		b.data = append(b.data, make([]byte, b.kind.Width())...)
	}
}

// AppendFrom appends one value of another vector.
func (b *Builder) AppendFrom(v *Vector, row int) {
	switch width := b.kind.Width(); {
	case v.IsNull(row):
		b.AppendNull()
	case width == 0:
		b.AppendBytes(v.At(row))
	default:
		b.data = append(b.data, v.Data[row*width:][:width]...)
	}
}

// AppendDatum appends a value, such as an element of an array or a field of a record.
func (b *Builder) AppendDatum(d types.Datum) {
	switch {
	case d.Null:
		b.AppendNull()
	case b.offsets != nil:
		b.AppendString(d.Stored)
	default:
		b.data = append(b.data, d.Stored...)
	}
}

// AppendElements appends every element of an array, for a kernel or a printer to treat as a column.
func (b *Builder) AppendElements(array types.Array) {
	for element := range array.Elements() {
		b.AppendDatum(element)
	}
}

// AppendArray appends a one-dimensional array of the values in some rows of a vector.
func (b *Builder) AppendArray(elements *Vector, from, to int) {
	dst := types.AppendArrayHeader(b.data, elements.Kind, types.ListShape(to-from))
	for row := from; row < to; row++ {
		dst = elements.Datum(row).AppendEncoded(dst)
	}
	b.Commit(dst)
}

// AppendVector appends all the values of another vector.
func (b *Builder) AppendVector(v *Vector) {
	if v.Valid != nil {
		for i, first := 0, b.Len(); i < v.Len; i++ {
			if v.IsNull(i) {
				b.nulls = append(b.nulls, int32(first+i))
			}
		}
	}
	if b.offsets != nil {
		for _, end := range v.Offsets[1:] {
			b.offsets = append(b.offsets, int64(len(b.data))+end)
		}
	}
	b.data = append(b.data, v.Data...)
}

// Truncate forgets all but the first n values.
func (b *Builder) Truncate(n int) {
	for len(b.nulls) > 0 && int(b.nulls[len(b.nulls)-1]) >= n {
		b.nulls = b.nulls[:len(b.nulls)-1]
	}
	if b.offsets != nil {
		b.offsets, b.data = b.offsets[:n+1], b.data[:b.offsets[n]]
	} else {
		b.data = b.data[:n*b.kind.Width()]
	}
}

// Finish returns the vector. The builder must not be used again.
func (b *Builder) Finish() *Vector {
	v := &Vector{Kind: b.kind, Len: b.Len(), Offsets: b.offsets, Data: b.data}
	if len(b.nulls) > 0 {
		v.Valid = AllValid(v.Len)
		for _, row := range b.nulls {
			bitutil.ClearBit(v.Valid, int(row))
		}
	}
	return v
}
