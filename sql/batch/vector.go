package batch

import (
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/millrace-db/millrace/sql/types"
)

// Vector is one column: the three buffers of an Arrow array, held as Go slices so that loops index
// them directly and the garbage collector, not a reference count, frees them. None holds a pointer.
type Vector struct {
	Kind types.Kind
	Len  int
	// Valid has a bit set for each value that is not NULL. It is nil if all are.
	Valid []byte
	// Offsets bounds each value in Data, for kinds of varying width. The first is 0.
	Offsets []int64
	// Data holds the values. The slot of a NULL is zero or empty.
	Data []byte
}

// IsNull reports whether the value in a row is NULL.
func (v *Vector) IsNull(row int) bool {
	return v.Valid != nil && bitutil.BitIsNotSet(v.Valid, row)
}

// At returns the bytes of a value of varying width.
func (v *Vector) At(row int) []byte {
	return v.Data[v.Offsets[row]:v.Offsets[row+1]]
}

// StringAt returns a value of varying width. It shares the vector's memory: clone it to keep it long.
func (v *Vector) StringAt(row int) string {
	value := v.At(row)
	return unsafe.String(unsafe.SliceData(value), len(value))
}

// Datum returns the value in a row, whatever its kind. It shares the vector's memory.
func (v *Vector) Datum(row int) types.Datum {
	switch width := v.Kind.Width(); {
	case v.IsNull(row):
		return types.Datum{Kind: v.Kind, Null: true}
	case width > 0:
		return types.Datum{Kind: v.Kind, Stored: unsafe.String(&v.Data[row*width], width)}
	}
	return types.Datum{Kind: v.Kind, Stored: v.StringAt(row)}
}

// Fixed returns the values of a fixed-width vector without copying them.
func Fixed[T types.Fixed](v *Vector) []T { return view[T](v.Data) }

// Values returns the values of any vector. Those of varying width are unpacked into *scratch, which a
// caller reuses from batch to batch.
func Values[T types.Value](v *Vector, scratch *[]T) []T {
	if v.Offsets == nil {
		return view[T](v.Data)
	}
	if cap(*scratch) < v.Len {
		*scratch = make([]T, v.Len)
	}
	*scratch = (*scratch)[:v.Len]
	if numbers, ok := any(scratch).(*[]types.Numeric); ok {
		for i := range *numbers {
			(*numbers)[i] = types.StoredNumeric(v.At(i))
		}
		return *scratch
	}
	values := asStrings(*scratch)
	for i := range values {
		values[i] = v.StringAt(i)
	}
	return *scratch
}

// asStrings views values whose type is one of types.Verbatim.
func asStrings[T types.Value](values []T) []string {
	return unsafe.Slice((*string)(unsafe.Pointer(unsafe.SliceData(values))), len(values))
}

// FromValues returns a vector of the values, with NULL where valid, unless it is nil, has a clear bit.
// The values there must be zero. A slice of fixed-width values becomes the vector's own memory. Arrays
// tell their kind unless all are NULL, so a caller that knows it should set it.
func FromValues[T types.Value](values []T, valid []byte) *Vector {
	v := &Vector{Kind: types.KindFor[T](), Len: len(values), Valid: valid}
	switch values := any(values).(type) {
	case []types.Numeric:
		v.Offsets, v.Data = make([]int64, v.Len+1), make([]byte, 0, typicalWidth*v.Len)
		for i, value := range values {
			if !v.IsNull(i) {
				v.Data = value.AppendStored(v.Data)
			}
			v.Offsets[i+1] = int64(len(v.Data))
		}
	case []T:
		if v.Kind.Width() > 0 {
			v.Data = bytesOf(values)
		} else {
			packStrings(v, asStrings(values))
		}
	}
	if arrays, ok := any(values).([]types.Array); ok {
		if i := slices.IndexFunc(arrays, func(a types.Array) bool { return a != "" }); i >= 0 {
			v.Kind = types.ArrayOf(arrays[i].Element())
		}
	}
	return v
}

// Of returns a vector of the values, none of them NULL.
func Of[T types.Value](values ...T) *Vector { return FromValues(values, nil) }

func packStrings(v *Vector, values []string) {
	total := 0
	for _, value := range values {
		total += len(value)
	}
	v.Offsets, v.Data = make([]int64, v.Len+1), make([]byte, 0, total)
	for i, value := range values {
		v.Data = append(v.Data, value...)
		v.Offsets[i+1] = int64(len(v.Data))
	}
}

// Nulls returns a vector of n NULLs.
func Nulls(kind types.Kind, n int) *Vector {
	v := &Vector{Kind: kind, Len: n, Valid: make([]byte, bitmapBytes(n)), Data: make([]byte, n*kind.Width())}
	if kind.Width() == 0 {
		v.Offsets = make([]int64, n+1)
	}
	return v
}

// AllValid returns a validity bitmap of n set bits.
func AllValid(n int) []byte {
	valid := make([]byte, bitmapBytes(n))
	bitutil.SetBitsTo(valid, 0, int64(n), true)
	return valid
}

func bitmapBytes(n int) int { return (n + 7) / 8 }

// Take returns a copy of the chosen rows, in the order given.
func (v *Vector) Take(rows []int32) *Vector {
	taken := &Vector{Kind: v.Kind, Len: len(rows)}
	switch v.Kind.Width() {
	case 0:
		taken.Offsets, taken.Data = v.gatherVarying(rows)
	case 1:
		taken.Data = gather(v.Data, rows)
	case 2:
		taken.Data = bytesOf(gather(view[uint16](v.Data), rows))
	case 4:
		taken.Data = bytesOf(gather(view[uint32](v.Data), rows))
	case 8:
		taken.Data = bytesOf(gather(view[uint64](v.Data), rows))
	default:
		taken.Data = bytesOf(gather(view[[2]uint64](v.Data), rows))
	}
	if v.Valid != nil {
		taken.Valid = make([]byte, bitmapBytes(len(rows)))
		for i, row := range rows {
			if bitutil.BitIsSet(v.Valid, int(row)) {
				bitutil.SetBit(taken.Valid, i)
			}
		}
	}
	return taken
}

func (v *Vector) gatherVarying(rows []int32) ([]int64, []byte) {
	offsets := make([]int64, len(rows)+1)
	for i, row := range rows {
		offsets[i+1] = offsets[i] + v.Offsets[row+1] - v.Offsets[row]
	}
	data := make([]byte, offsets[len(rows)])
	for i, row := range rows {
		copy(data[offsets[i]:], v.At(int(row)))
	}
	return offsets, data
}

// BytesOf returns the size of the values in some rows.
func (v *Vector) BytesOf(rows []int32) (bytes int) {
	if v.Offsets == nil {
		return len(rows) * v.Kind.Width()
	}
	for _, row := range rows {
		bytes += int(v.Offsets[row+1] - v.Offsets[row])
	}
	return bytes
}

// Repeat returns n copies of the vector's first value.
func (v *Vector) Repeat(n int) *Vector {
	if n == 1 && v.Len == 1 {
		return v
	}
	return v.Take(make([]int32, n))
}

// As returns the same values under another kind with the same layout, such as varchar for text.
func (v Vector) As(kind types.Kind) *Vector {
	v.Kind = kind
	return &v
}

func view[T any](data []byte) []T {
	var zero T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(zero)))
}

func bytesOf[T any](values []T) []byte {
	var zero T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(zero)))
}

// AppendTrue appends those of rows for which a boolean vector, with a value for each, is true.
func AppendTrue(dst, rows []int32, condition *Vector) []int32 {
	n := len(dst)
	dst = slices.Grow(dst, len(rows))[:n+len(rows)]
	// The slot of a NULL holds false, so no branch is needed.
	for i, truth := range condition.Data {
		dst[n] = rows[i]
		n += int(truth)
	}
	return dst[:n]
}
