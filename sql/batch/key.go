package batch

import (
	"encoding/binary"
	"slices"

	"github.com/millrace-db/millrace/sql/types"
)

// Packed holds a byte string for each row: its key or its row encoding. It is reused from batch to batch.
type Packed struct {
	Offsets []int
	Data    []byte
	// cursors are where each row's next column goes while encoding.
	cursors []int
}

// Len returns the number of rows.
func (p *Packed) Len() int { return max(len(p.Offsets)-1, 0) }

// At returns a row's bytes, good until the next encoding.
func (p *Packed) At(row int) []byte { return p.Data[p.Offsets[row]:p.Offsets[row+1]:p.Offsets[row+1]] }

// lay makes room for some rows and returns where each starts. Measure adds to their sizes, and returns what is still to
// be added to all alike.
func (p *Packed) lay(rows int, measure func(sizes []int) (shared int)) []int {
	p.cursors, p.Offsets = slices.Grow(p.cursors[:0], rows)[:rows], slices.Grow(p.Offsets[:0], rows+1)[:rows+1]
	clear(p.cursors)
	shared, total := measure(p.cursors), 0
	cursors, offsets := p.cursors, p.Offsets[:rows]
	for i, size := range cursors {
		cursors[i], offsets[i] = total, total
		total += size + shared
	}
	p.Offsets[rows], p.Data = total, slices.Grow(p.Data[:0], total)[:total]
	return cursors
}

// Order is a sort direction. The zero value is SQL's default: ascending, NULLs last.
type Order struct {
	Descending bool `json:"descending,omitempty"`
	NullsFirst bool `json:"nulls_first,omitempty"`
}

// A key is, for each column, one of these markers and then, unless NULL, the value.
const (
	keyNullFirst = iota
	keyValue
	keyNullLast
)

// EncodeKeys packs keys whose byte order is the SQL order of the columns, and which are equal exactly
// when SQL finds the rows not distinct: −0 = 0, NaN = NaN and 2.5 = 2.500. No key is a prefix of
// another. Orders is nil for the default order. Keys are a stored format.
func (p *Packed) EncodeKeys(columns []*Vector, orders []Order, rows int) {
	var few [4]*Vector
	sortable := few[:0]
	for _, v := range columns {
		sortable = append(sortable, sortableForm(v))
	}
	cursors := p.lay(rows, func(sizes []int) (shared int) {
		for _, v := range sortable {
			shared += measureKeys(v, sizes)
		}
		return shared
	})
	for c, v := range sortable {
		var order Order
		if orders != nil {
			order = orders[c]
		}
		writeKeys(p.Data, cursors, v, order)
	}
}

// sortableForm turns a column into integers, text or ready-made keys with the same order and equality.
func sortableForm(v *Vector) *Vector {
	switch v.Kind {
	case types.Float4:
		return sortableFloats[float32](v)
	case types.Float8:
		return sortableFloats[float64](v)
	case types.NumericKind:
		return ownKeys[types.Numeric](v)
	case types.IntervalKind:
		return ownKeys[types.Interval](v)
	case types.JSONBKind:
		return ownKeys[types.JSONB](v)
	case types.Char:
		return ownKeys[types.Bpchar](v)
	case types.OIDKind, types.XID:
		return ownKeys[types.OID](v)
	case types.ByteaKind, types.InetKind:
		return ownKeys[types.Bytea](v)
	case types.UUIDKind:
		return ownKeys[types.UUID](v)
	case types.RecordKind:
		return ownKeys[types.Record](v)
	}
	switch {
	case v.Kind.IsArray() || v.Kind.IsVector():
		return ownKeys[types.Array](v)
	case v.Kind.IsReg():
		return ownKeys[types.Reg](v)
	}
	return v
}

func sortableFloats[F float32 | float64](v *Vector) *Vector {
	ordered := make([]int64, v.Len)
	for i, value := range Fixed[F](v) {
		ordered[i] = types.FloatRank(float64(value))
	}
	return FromValues(ordered, v.Valid)
}

type selfKeying interface {
	types.Value
	AppendKey(dst []byte) []byte
}

func ownKeys[T selfKeying](v *Vector) *Vector {
	keys := NewBuilder(types.Opaque, v.Len)
	keys.Grow(typicalWidth * v.Len)
	for i, value := range Values(v, new([]T)) {
		if v.IsNull(i) {
			keys.AppendNull()
		} else {
			keys.Commit(value.AppendKey(keys.Buffer()))
		}
	}
	return keys.Finish()
}

// terminator returns 1 if a value's key needs a zero byte to end it. Text cannot contain one.
func terminator(kind types.Kind) int {
	if kind == types.Opaque {
		return 0
	}
	return 1
}

// measureKeys adds a column's part to the size of each key, or returns it if it is the same for all.
func measureKeys(v *Vector, sizes []int) (shared int) {
	width, end := v.Kind.Width(), terminator(v.Kind)
	if width > 0 && v.Valid == nil {
		return 1 + width
	}
	for i := range sizes {
		switch {
		case v.IsNull(i):
			sizes[i]++
		case width > 0:
			sizes[i] += 1 + width
		default:
			sizes[i] += 1 + int(v.Offsets[i+1]-v.Offsets[i]) + end
		}
	}
	return 0
}

// writeWordKeys is writeKeys for the commonest column: eight bytes wide, with no NULL.
func writeWordKeys(data []byte, cursors []int, values []uint64, order Order) {
	flip := uint64(1 << 63)
	if order.Descending {
		flip = ^flip
	}
	for i, at := range cursors {
		key := (*[9]byte)(data[at:])
		key[0], cursors[i] = keyValue, at+len(key)
		binary.BigEndian.PutUint64(key[1:], values[i]^flip)
	}
}

func writeKeys(data []byte, cursors []int, v *Vector, order Order) {
	if v.Kind.Width() == 8 && v.Valid == nil {
		writeWordKeys(data, cursors, view[uint64](v.Data), order)
		return
	}
	null := byte(keyNullLast)
	if order.NullsFirst {
		null = keyNullFirst
	}
	width, end := v.Kind.Width(), terminator(v.Kind)
	for i, at := range cursors {
		if v.IsNull(i) {
			data[at] = null
			cursors[i]++
			continue
		}
		data[at] = keyValue
		key, size := data[at+1:], width
		// Integers are big-endian with the sign bit flipped.
		switch width {
		case 8:
			binary.BigEndian.PutUint64(key, binary.LittleEndian.Uint64(v.Data[8*i:])^1<<63)
		case 4:
			binary.BigEndian.PutUint32(key, binary.LittleEndian.Uint32(v.Data[4*i:])^1<<31)
		case 2:
			binary.BigEndian.PutUint16(key, binary.LittleEndian.Uint16(v.Data[2*i:])^1<<15)
		case 1:
			key[0] = v.Data[i]
		default:
			size = copy(key, v.At(i)) + end
			if end > 0 {
				key[size-1] = 0
			}
		}
		if order.Descending {
			for j := range key[:size] {
				key[j] = ^key[j]
			}
		}
		cursors[i] += 1 + size
	}
}

// Int8FromKey returns the value of an ascending key of one bigint that is not NULL.
func Int8FromKey(key []byte) int64 { return int64(binary.BigEndian.Uint64(key[1:]) ^ 1<<63) }
