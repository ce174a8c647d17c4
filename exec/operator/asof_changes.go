package operator

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
)

// asofChanges gathers a step's rows from both sides of an ASOF join, and sorts them by key and then by place. A place
// is the compared value, descending if the join looks ahead; then the side's rank; and then the carried columns.
type asofChanges struct {
	windowChanges
	join  *physical.Asof
	order []batch.Order
	// ranks puts a right row before the left rows of the same value only if they match it.
	ranks [2]byte
	// strict lists the columns of each side in which NULL matches nothing.
	strict [2][]int
	place  []byte
}

func newAsofChanges(op *physical.Asof) asofChanges {
	c := asofChanges{
		windowChanges: windowChanges{spec: &physical.Window{}}, join: op, ranks: [2]byte{0, 1},
		order: []batch.Order{{Descending: strings.HasPrefix(op.Nearest, "<")}},
	}
	if strings.HasSuffix(op.Nearest, "=") {
		c.ranks = [2]byte{1, 0}
	}
	for i, side := range op.Sides {
		for k, position := range side.Key {
			if !op.NullSafe[k] {
				c.strict[i] = append(c.strict[i], position)
			}
		}
	}
	return c
}

// add takes the rows of an input, but for those that can match nothing, which it hands to hopeless.
func (c *asofChanges) add(input int, b *batch.Batch, hopeless func(row []byte, weight int64) error) error {
	side, values, rows := c.join.Sides[input], &c.encoder.Keys, &c.encoder.Rows
	key, equated := b.Pick(side.Key).Columns, len(side.Key)-1
	c.keys.EncodeKeys(key[:equated], nil, b.Len())
	values.EncodeKeys(key[equated:], c.order, b.Len())
	rows.EncodeRows(b.Pick(side.Carry).Columns, b.Len())
	present := kernel.Present(b.Pick(c.strict[input]).Columns, b.Len())
	if room := max(b.Len(), len(c.items)); cap(c.items)-len(c.items) < b.Len() {
		// Left to append, a long list grows by a quarter, and is copied five times over.
		c.items, c.owners = slices.Grow(c.items, room), slices.Grow(c.owners, room)
	}
	for i, weight := range b.Weights {
		if present == nil || present.Has(i) {
			c.place = state.AppendRow(append(append(c.place[:0], values.At(i)...), c.ranks[input]), rows.At(i))
			c.put(c.keys.At(i), weight)
		} else if err := hopeless(rows.At(i), weight); err != nil {
			return err
		}
	}
	return nil
}

func (c *asofChanges) put(key []byte, weight int64) {
	number, _ := c.partitions.Number(key, state.Hash(key))
	// No value is NULL, so the first byte tells nothing, and the next eight hold a whole time.
	var lead [8]byte
	copy(lead[:], c.place[1:])
	item := sortItem{lead: binary.BigEndian.Uint64(lead[:]), entry: c.arena.Add(c.place), weight: weight}
	c.items, c.owners = append(c.items, item), append(c.owners, number)
}

func (c *asofChanges) isRight(place []byte) bool {
	head, _ := state.SplitRow(place)
	return head[len(head)-1] == c.ranks[1]
}
