package relation

import (
	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
	"github.com/millrace-db/millrace/storage"
)

// shortCutInterval is after how many entries a cursor tries to take many at once. Where most keys have older
// versions, every try is wasted.
const shortCutInterval = 16

// Cursor reads a relation's entries as batches.
type Cursor struct {
	form    catalog.Form
	kinds   []types.Kind
	wanted  []bool
	columns []int
	rows    Gatherer
	// copies holds the rows of counted entries, whose keys do not outlive the iterator's next move.
	copies state.Arena
	// Last is the key of the entry that ended the last full batch.
	Last []byte
}

// NewCursor returns a cursor over the given columns of a table or view.
func NewCursor(relation *catalog.Object, columns []int) *Cursor {
	c := &Cursor{form: relation.Layout.Form, kinds: relation.Kinds(), columns: columns}
	c.wanted = make([]bool, len(c.kinds))
	for _, column := range columns {
		c.wanted[column] = true
	}
	return c
}

// Next reads on from an iterator. It returns a batch once that is full or has enough rows, or nil once the
// iterator has ended; the rows read since the last batch then wait for another iterator, or for Rest.
func (c *Cursor) Next(entries *storage.Iterator, enough int) (*batch.Batch, error) {
	for read := 1; entries.Next(); read++ {
		c.Add(entries.Key(), entries.Value())
		if c.form == catalog.Keyed && read%shortCutInterval == 0 {
			c.addStretch(entries, min(enough, batch.Size))
		}
		if c.rows.Full() || c.rows.Len() >= enough {
			c.Last = append(c.Last[:0], entries.Key()...)
			return c.Rest(), nil
		}
	}
	return nil, entries.Err()
}

// addStretch takes the keyed entries that come cheaply, until there are enough rows.
func (c *Cursor) addStretch(entries *storage.Iterator, enough int) {
	g, known := &c.rows, c.rows.Len()
	g.rows = entries.AppendValues(g.rows, enough)
	g.weights = append(g.weights, batch.Ones(len(g.rows)-known)...)
	for _, row := range g.rows[known:] {
		g.bytes += len(row)
	}
}

// Add takes the rows of one entry.
func (c *Cursor) Add(key, value []byte) {
	switch c.form {
	case catalog.Keyed:
		c.rows.Add(value, 1)
	case catalog.Counted:
		_, row := state.SplitRow(key)
		c.rows.Add(c.copies.At(c.copies.Add(row)), state.Count(value))
	case catalog.Appended:
		for row, weight := range state.Bundle(value).All {
			c.rows.Add(row, weight)
		}
	}
}

// Rest returns the rows that no batch has held yet, or nil.
func (c *Cursor) Rest() *batch.Batch {
	if c.rows.Len() == 0 {
		return nil
	}
	b := c.rows.Batch(c.kinds, c.wanted).Pick(c.columns)
	c.copies = state.Arena{}
	return b
}
