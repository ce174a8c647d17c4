package batch

import (
	"encoding/binary"
	"math/bits"

	"github.com/millrace-db/millrace/sql/types"
)

// EncodeRows packs each row's values so that DecodeRows gives them back exactly. Rows cancel only when
// these bytes are equal. It is a stored format, a column after another:
//
//	NULL            0
//	fixed width     1, then the value's bytes, little-endian
//	varying width   uvarint(length + 1), then the bytes
//
// Both directions work a column at a time, so the layout is chosen once for each column.
func (p *Packed) EncodeRows(columns []*Vector, rows int) {
	sizes := p.measure(rows)
	for _, v := range columns {
		measureValues(v, sizes)
	}
	cursors := p.lay()
	for _, v := range columns {
		if v.Offsets != nil {
			writeVarying(p.Data, cursors, v)
		} else {
			writeFixed(p.Data, cursors, v)
		}
	}
}

func measureValues(v *Vector, sizes []int) {
	if v.Offsets != nil {
		for i := range sizes {
			length := int(v.Offsets[i+1] - v.Offsets[i])
			sizes[i] += (bits.Len(uint(length+1))+6)/7 + length
		}
		return
	}
	width := v.Kind.Width()
	for i := range sizes {
		if sizes[i]++; !v.IsNull(i) {
			sizes[i] += width
		}
	}
}

func writeVarying(data []byte, cursors []int, v *Vector) {
	for i, at := range cursors {
		if v.IsNull(i) {
			data[at] = 0
			cursors[i]++
			continue
		}
		value := v.At(i)
		at += binary.PutUvarint(data[at:], uint64(len(value)+1))
		cursors[i] = at + copy(data[at:], value)
	}
}

func writeFixed(data []byte, cursors []int, v *Vector) {
	width := v.Kind.Width()
	for i, at := range cursors {
		if v.IsNull(i) {
			data[at] = 0
			cursors[i]++
			continue
		}
		data[at] = 1
		copyFixed(data[at+1:], v.Data[i*width:], width)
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

// DecodeRows reads encoded rows into columns, leaving nil those that wanted, unless it is nil, does not
// mark. It advances each element of rows past the columns it went through.
func DecodeRows(rows [][]byte, kinds []types.Kind, wanted []bool) []*Vector {
	columns := make([]*Vector, len(kinds))
	for wanted != nil && len(kinds) > 0 && !wanted[len(kinds)-1] {
		kinds = kinds[:len(kinds)-1]
	}
	for c, kind := range kinds {
		switch {
		case wanted != nil && !wanted[c]:
			skipValues(rows, kind.Width())
		case kind.Width() == 0:
			columns[c] = readVarying(rows, kind)
		default:
			columns[c] = readFixed(rows, kind)
		}
	}
	return columns
}

func skipValues(rows [][]byte, width int) {
	for i, row := range rows {
		switch {
		case row[0] == 0:
			rows[i] = row[1:]
		case width > 0:
			rows[i] = row[1+width:]
		default:
			size, n := binary.Uvarint(row)
			rows[i] = row[n+int(size)-1:]
		}
	}
}

func readFixed(rows [][]byte, kind types.Kind) *Vector {
	width := kind.Width()
	column := Builder{kind: kind, data: make([]byte, len(rows)*width)}
	for i, row := range rows {
		if row[0] == 0 {
			column.nulls, rows[i] = append(column.nulls, int32(i)), row[1:]
			continue
		}
		copyFixed(column.data[i*width:], row[1:], width)
		rows[i] = row[1+width:]
	}
	return column.Finish()
}

func readVarying(rows [][]byte, kind types.Kind) *Vector {
	column := Builder{kind: kind, offsets: make([]int64, len(rows)+1)}
	for i, row := range rows {
		size, n := binary.Uvarint(row)
		if size == 0 {
			column.nulls, size = append(column.nulls, int32(i)), 1
		}
		column.offsets[i+1], rows[i] = column.offsets[i]+int64(size)-1, row[n:]
	}
	column.data = make([]byte, column.offsets[len(rows)])
	for i, row := range rows {
		rows[i] = row[copy(column.data[column.offsets[i]:column.offsets[i+1]], row):]
	}
	return column.Finish()
}
