package batch

import (
	"encoding/binary"

	"github.com/millrace-db/millrace/sql/types"
)

// DecodeRows reads encoded rows into columns, leaving nil those that wanted, unless it is nil, does not mark. It
// changes the elements of rows: with no wanted, to what follows each one's columns.
func DecodeRows(rows [][]byte, kinds []types.Kind, wanted []bool) []*Vector {
	columns := make([]*Vector, len(kinds))
	for wanted != nil && len(kinds) > 0 && !wanted[len(kinds)-1] {
		kinds = kinds[:len(kinds)-1]
	}
	r := rowReader{rows: rows}
	for c, kind := range kinds {
		switch {
		case wanted != nil && !wanted[c]:
			r.skip(kind.Width())
		case kind.Width() == 0:
			columns[c] = r.readVarying(kind)
		default:
			columns[c] = r.readFixed(kind)
		}
	}
	if wanted == nil {
		r.catchUp()
	}
	return columns
}

// rowReader goes through rows a column at a time. The next value of each row is at the same offset, so that a column of
// fixed width with no NULL is passed without touching the list.
type rowReader struct {
	rows   [][]byte
	offset int
}

// catchUp makes the offset zero.
func (r *rowReader) catchUp() {
	if rows, offset := r.rows, r.offset; offset > 0 {
		for i := range rows {
			rows[i] = rows[i][offset:]
		}
		r.offset = 0
	}
}

func (r *rowReader) noneIsNull() bool {
	offset := r.offset
	for _, row := range r.rows {
		if row[offset] == 0 {
			return false
		}
	}
	return true
}

func (r *rowReader) skip(width int) {
	if width > 0 && r.noneIsNull() {
		r.offset += 1 + width
		return
	}
	for i, row := range r.rows {
		switch row = row[r.offset:]; {
		case row[0] == 0:
			r.rows[i] = row[1:]
		case width > 0:
			r.rows[i] = row[1+width:]
		default:
			size, n := binary.Uvarint(row)
			r.rows[i] = row[n+int(size)-1:]
		}
	}
	r.offset = 0
}

func (r *rowReader) readFixed(kind types.Kind) *Vector {
	width := kind.Width()
	column := Builder{kind: kind, data: make([]byte, len(r.rows)*width)}
	if width == 8 && readWords(view[uint64](column.data), r.rows, r.offset) {
		r.offset += 1 + width
		return column.Finish()
	}
	for i, row := range r.rows {
		if row = row[r.offset:]; row[0] == 0 {
			column.nulls, r.rows[i] = append(column.nulls, int32(i)), row[1:]
			continue
		}
		copyFixed(column.data[i*width:], row[1:], width)
		r.rows[i] = row[1+width:]
	}
	r.offset = 0
	return column.Finish()
}

// readWords gives up at a NULL.
func readWords(words []uint64, rows [][]byte, offset int) bool {
	words = words[:len(rows)]
	for i, row := range rows {
		if row[offset] == 0 {
			return false
		}
		words[i] = binary.NativeEndian.Uint64(row[offset+1 : offset+9])
	}
	return true
}

func (r *rowReader) readVarying(kind types.Kind) *Vector {
	rows := r.rows
	column := Builder{kind: kind, offsets: make([]int64, len(rows)+1)}
	for i, row := range rows {
		size, n := binary.Uvarint(row[r.offset:])
		if size == 0 {
			column.nulls, size = append(column.nulls, int32(i)), 1
		}
		column.offsets[i+1], rows[i] = column.offsets[i]+int64(size)-1, row[r.offset+n:]
	}
	column.data, r.offset = make([]byte, column.offsets[len(rows)]), 0
	for i, row := range rows {
		rows[i] = row[copy(column.data[column.offsets[i]:column.offsets[i+1]], row):]
	}
	return column.Finish()
}
