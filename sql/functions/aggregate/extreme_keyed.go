package aggregate

import (
	"bytes"
	"encoding/binary"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// keyedExtremes is min and max of any kind. A group holds the least of its values' entries, each of which
// is the value's sortable key, its encoded row and that row's length.
type keyedExtremes struct {
	varyingExtremes
	order      []batch.Order
	keys, rows batch.Packed
	entry      []byte
}

func keyedExtreme(end Extreme, kind types.Kind) Overload {
	return Overload{Args: []types.Kind{kind}, Result: kind, Extreme: end, New: func(call kernel.Call) Accumulator {
		return &keyedExtremes{
			varyingExtremes: varyingExtremes{kind: call.Result.Kind, end: Least, compare: bytes.Compare},
			order:           []batch.Order{{Descending: end == Greatest}},
		}
	}}
}

func (e *keyedExtremes) Add(rows, groups []int32, _ []int64, args []*batch.Vector) {
	e.keys.EncodeKeys(args, e.order, args[0].Len)
	e.rows.EncodeRows(args, args[0].Len)
	for _, row := range rows {
		if value := e.rows.At(int(row)); !args[0].IsNull(int(row)) {
			e.entry = append(append(e.entry[:0], e.keys.At(int(row))...), value...)
			e.entry = binary.BigEndian.AppendUint32(e.entry, uint32(len(value)))
			e.offer(groups[row], e.entry)
		}
	}
}

func (e *keyedExtremes) Results(groups []int32, _ *kernel.Failures) *batch.Vector {
	rows, null := make([][]byte, len(groups)), []byte{0}
	for i, group := range groups {
		rows[i] = null
		if b := e.states[group]; b.seen {
			end := len(b.value) - 4
			rows[i] = b.value[end-int(binary.BigEndian.Uint32(b.value[end:])):]
		}
	}
	return batch.DecodeRows(rows, []types.Kind{e.kind}, nil)[0]
}
