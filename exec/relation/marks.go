package relation

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/storage"
)

// Marks let a reader in key order know how early the rows ahead of it can be. One covers a stretch of rows that were
// written together: its key is their greatest, and its value has their least time in each marked column. That holds
// whatever the order of keys and commits. It is of use as far as keys rise with time.

// A stretch ends after this many rows, or epochs if the rows are few.
const (
	stretchRows   = 8192
	stretchEpochs = 32
)

// Marker writes the marks for the rows that one worker stores.
type Marker struct {
	columns []int
	draft   *storage.Draft
	// The open stretch began in an epoch, and has so many rows, a greatest key and least times.
	began uint64
	rows  int
	last  []byte
	least []int64
	value []byte
}

// NewMarker returns a marker of some columns, which may be none.
func NewMarker(id storage.ID, columns []int) *Marker {
	return &Marker{columns: columns, draft: storage.NewDraft(id), least: make([]int64, len(columns))}
}

// AddKeyed is Add for rows with their keys.
func (m *Marker) AddKeyed(b *batch.Batch, keys *batch.Packed, epoch uint64) {
	if len(m.columns) == 0 {
		return
	}
	var last []byte
	for row := range b.Len() {
		if key := keys.At(row); bytes.Compare(key, last) > 0 {
			last = key
		}
	}
	m.Add(b, last, epoch)
}

// Add takes rows and the greatest of their keys, which no other row has had.
func (m *Marker) Add(b *batch.Batch, last []byte, epoch uint64) {
	if len(m.columns) == 0 {
		return
	}
	fresh := m.rows == 0 || m.rows >= stretchRows || epoch >= m.began+stretchEpochs
	if fresh {
		m.began, m.rows, m.last = epoch, 0, m.last[:0]
	}
	if m.rows += b.Len(); bytes.Compare(last, m.last) > 0 {
		if !fresh {
			m.draft.Delete(m.last, len(m.last))
		}
		m.last = append(m.last[:0], last...)
	}
	m.value = m.value[:0]
	for i, column := range m.columns {
		if least := slices.Min(batch.Times(b.Columns[column])[:b.Len()]); fresh || least < m.least[i] {
			m.least[i] = least
		}
		m.value = binary.BigEndian.AppendUint64(m.value, uint64(m.least[i]))
	}
	m.draft.Put(m.last, len(m.last), m.value)
}

// Seal hands over the marks that have changed.
func (m *Marker) Seal() *storage.Piece { return m.draft.Seal() }

// Marks is what is known of one column ahead of a reader.
type Marks struct {
	// steps is in descending order of key, and so of time.
	steps []step
	// ceiling is a time that no row written since the marks were read is below.
	ceiling int64
}

// step says that no row after the key of the next step is below a time.
type step struct {
	last []byte
	time int64
}

// ReadMarks reads the marks from a key on, for the column at a place among those marked. The ceiling is the
// column's watermark.
func ReadMarks(marks storage.Reader, from []byte, place int, ceiling int64) (Marks, error) {
	m, least := Marks{ceiling: ceiling}, ceiling
	entries := marks.ScanBackward(from, nil)
	for entries.Next() {
		if time := int64(binary.BigEndian.Uint64(entries.Value()[8*place:])); time < least {
			least, m.steps = time, append(m.steps, step{bytes.Clone(entries.Key()), time})
		}
	}
	return m, entries.Err()
}

// Floor returns a time that no row from a key on is below. The key must never go back.
func (m *Marks) Floor(from []byte) int64 {
	for ; len(m.steps) > 0; m.steps = m.steps[:len(m.steps)-1] {
		if next := m.steps[len(m.steps)-1]; bytes.Compare(next.last, from) >= 0 {
			return next.time
		}
	}
	return m.ceiling
}

// Spent reports whether reading the marks again might tell more.
func (m *Marks) Spent() bool { return len(m.steps) == 0 }
