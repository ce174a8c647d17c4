// Package relation reads the stored rows of tables, views and change logs. The layouts are:
//
//	form      key                                  value
//	keyed     key columns                          row
//	counted   key columns, row, length of row      count
//	appended  epoch, place in order of arrival     a bundle of rows
package relation

import (
	"encoding/binary"
	"iter"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
	"github.com/millrace-db/millrace/storage"
)

// Collection returns the identifier of one of an object's collections.
func Collection(owner catalog.ID, slot catalog.Slot) storage.ID {
	return storage.ID{Owner: owner, Slot: slot}
}

// Encoder turns rows into the parts of their entries.
type Encoder struct {
	Keys, Rows batch.Packed
}

// Encode fills Keys with the rows' key columns and Rows with their bytes.
func (e *Encoder) Encode(b *batch.Batch, key []int, orders []batch.Order) {
	e.Keys.EncodeKeys(b.Pick(key).Columns, orders, b.Len())
	e.Rows.EncodeRows(b.Columns, b.Len())
}

// AppendCounted appends a row's key in the counted form.
func (e *Encoder) AppendCounted(dst []byte, row int) []byte {
	return state.AppendRow(append(dst, e.Keys.At(row)...), e.Rows.At(row))
}

// EntryKeys yields the rows of a keyed or counted relation with the keys of their entries, each valid until the next.
func (e *Encoder) EntryKeys(b *batch.Batch, layout catalog.Layout) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		e.Encode(b, layout.Key, layout.Orders)
		var counted []byte
		for row := range b.Len() {
			key := e.Keys.At(row)
			if layout.Form == catalog.Counted {
				counted = e.AppendCounted(counted[:0], row)
				key = counted
			}
			if !yield(row, key) {
				return
			}
		}
	}
}

// maxBatchBytes cuts a batch of wide rows short.
const maxBatchBytes = 4 << 20

// Gatherer collects encoded rows into a batch. The rows must stay unchanged until it is made.
type Gatherer struct {
	rows    [][]byte
	weights []int64
	bytes   int
}

// Add adds a row.
func (g *Gatherer) Add(row []byte, weight int64) {
	g.rows, g.weights, g.bytes = append(g.rows, row), append(g.weights, weight), g.bytes+len(row)
}

// Len returns the number of rows gathered.
func (g *Gatherer) Len() int { return len(g.rows) }

// Full reports whether it is time to make the batch.
func (g *Gatherer) Full() bool { return len(g.rows) >= batch.Size || g.bytes >= maxBatchBytes }

// Batch decodes the wanted columns, or all if wanted is nil, and leaves the gatherer empty.
func (g *Gatherer) Batch(kinds []types.Kind, wanted []bool) *batch.Batch {
	b := &batch.Batch{Columns: batch.DecodeRows(g.rows, kinds, wanted), Weights: g.weights}
	clear(g.rows)
	*g = Gatherer{rows: g.rows[:0]}
	if b.Len() >= batch.Size {
		g.weights = make([]int64, 0, batch.Size)
	}
	return b
}

// EpochKeySize is the length of an EpochKey.
const EpochKeySize = 8

// EpochKey returns the start of the keys that an epoch adds to an appended relation or a change log.
func EpochKey(epoch uint64) []byte { return binary.BigEndian.AppendUint64(make([]byte, 0, 32), epoch) }
