package batch

import (
	"encoding/binary"
	"math/bits"
)

// EncodeRows packs each row's values so that DecodeRows gives them back exactly. Rows cancel only when
// these bytes are equal. It is a stored format, a column after another:
//
//	NULL            0
//	fixed width     1, then the value's bytes, little-endian
//	varying width   uvarint(length + 1), then the bytes
//
// Both directions work a column at a time, so the layout is chosen once for each column.
func (p *Packed) EncodeRows(columns []*Vector, rows int) { p.EncodeChosen(columns, AllRows(rows)) }

// EncodeChosen is EncodeRows for some of the rows, in the order given.
func (p *Packed) EncodeChosen(columns []*Vector, rows []int32) {
	cursors := p.lay(len(rows), func(sizes []int) (shared int) {
		for _, v := range columns {
			shared += measureValues(v, rows, sizes)
		}
		return shared
	})
	for _, v := range columns {
		switch {
		case v.Offsets != nil:
			writeVarying(p.Data, cursors, v, rows)
		case v.Kind.Width() == 8 && v.Valid == nil:
			writeWords(p.Data, cursors, view[[8]byte](v.Data), rows)
		default:
			writeFixed(p.Data, cursors, v, rows)
		}
	}
}

// measureValues is like measureKeys.
func measureValues(v *Vector, rows []int32, sizes []int) (shared int) {
	switch width := v.Kind.Width(); {
	case v.Offsets != nil:
		for i, row := range rows {
			length := int(v.Offsets[row+1] - v.Offsets[row])
			sizes[i] += (bits.Len(uint(length+1))+6)/7 + length
		}
		return 0
	case v.Valid == nil:
		return 1 + width
	default:
		for i, row := range rows {
			if !v.IsNull(int(row)) {
				sizes[i] += width
			}
		}
		return 1
	}
}

func writeVarying(data []byte, cursors []int, v *Vector, rows []int32) {
	for i, row := range rows {
		at := cursors[i]
		if v.IsNull(int(row)) {
			data[at], cursors[i] = 0, at+1
			continue
		}
		value := v.At(int(row))
		at += binary.PutUvarint(data[at:], uint64(len(value)+1))
		cursors[i] = at + copy(data[at:], value)
	}
}

func writeWords(data []byte, cursors []int, values [][8]byte, rows []int32) {
	for i, row := range rows {
		slot := (*[9]byte)(data[cursors[i]:])
		slot[0], *(*[8]byte)(slot[1:]) = 1, values[row]
		cursors[i] += len(slot)
	}
}

func writeFixed(data []byte, cursors []int, v *Vector, rows []int32) {
	width := v.Kind.Width()
	for i, row := range rows {
		at := cursors[i]
		if v.IsNull(int(row)) {
			data[at], cursors[i] = 0, at+1
			continue
		}
		data[at] = 1
		copyFixed(data[at+1:], v.Data[int(row)*width:], width)
		cursors[i] = at + 1 + width
	}
}

// copyFixed spares the commonest width a call to memmove.
func copyFixed(dst, src []byte, width int) {
	if width == 8 {
		*(*[8]byte)(dst) = [8]byte(src)
	} else {
		copy(dst[:width], src)
	}
}
