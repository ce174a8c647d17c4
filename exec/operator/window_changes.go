package operator

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
)

// windowChanges gathers a step's rows, and sorts them by partition and then in the window's order.
type windowChanges struct {
	spec       *physical.Window
	filing     state.Filing
	partitions state.Keys
	items      []sortItem
	// owners has the partition of each item.
	owners   []int32
	arena    state.Arena
	retracts bool

	keys    batch.Packed
	encoder relation.Encoder
}

// windowChange adds copies of a row to a partition, or takes them away.
type windowChange struct {
	// place is the sort key and the row.
	place  []byte
	weight int64
}

func (c *windowChanges) add(b *batch.Batch) {
	c.keys.EncodeKeys(b.Pick(c.spec.Partition).Columns, nil, b.Len())
	c.encoder.Encode(b, c.spec.Key, c.spec.Orders)
	var place []byte
	for i, weight := range b.Weights {
		partition, _ := c.partitions.Number(c.keys.At(i), state.Hash(c.keys.At(i)))
		var lead [8]byte
		copy(lead[:], c.encoder.Keys.At(i))
		place = c.encoder.AppendCounted(place[:0], i)
		item := sortItem{binary.BigEndian.Uint64(lead[:]), c.arena.Add(place), uint32(len(c.items)), weight}
		c.items, c.owners, c.retracts = append(c.items, item), append(c.owners, partition), c.retracts || weight < 0
	}
}

// drain yields the key and the net changes of each partition that has any, in order, and then forgets them all.
func (c *windowChanges) drain(yield func(key []byte, changes []windowChange) bool) {
	defer func() { *c = windowChanges{spec: c.spec, filing: c.filing, keys: c.keys, encoder: c.encoder} }()
	order := slices.Clone(batch.AllRows(c.partitions.Len()))
	if c.spec.ByArrival {
		slices.SortFunc(order, func(a, b int32) int { return bytes.Compare(c.partitions.At(a), c.partitions.At(b)) })
	} else {
		c.filing.Sort(&c.partitions, order)
	}
	starts := c.bucket()
	var changes []windowChange
	for _, partition := range order {
		items := c.items[starts[partition]:starts[partition+1]]
		// A retraction must come next to its row, whenever it arrived.
		sortItems(items, &c.arena, !c.spec.ByArrival || c.retracts)
		if changes = c.appendNet(changes[:0], items); len(changes) > 0 && !yield(c.partitions.At(partition), changes) {
			return
		}
	}
}

// bucket brings each partition's items together, and returns where they start, and then where the last end.
func (c *windowChanges) bucket() []int {
	starts := make([]int, c.partitions.Len()+1)
	for _, partition := range c.owners {
		starts[partition]++
	}
	for i := range c.partitions.Len() {
		starts[i+1] += starts[i]
	}
	bucketed := make([]sortItem, len(c.items))
	for i, partition := range slices.Backward(c.owners) {
		starts[partition]--
		bucketed[starts[partition]] = c.items[i]
	}
	c.items = bucketed
	return starts
}

func (c *windowChanges) appendNet(changes []windowChange, items []sortItem) []windowChange {
	changes = slices.Grow(changes, len(items))
	for _, item := range items {
		place, last := c.arena.At(item.entry), len(changes)-1
		if last < 0 || !bytes.Equal(place, changes[last].place) {
			changes = append(changes, windowChange{place, item.weight})
		} else if changes[last].weight += item.weight; changes[last].weight == 0 {
			changes = changes[:last]
		}
	}
	return changes
}

func (c *windowChanges) bytes() int {
	return c.partitions.Bytes() + sizeOf(c.items) + sizeOf(c.owners) + c.arena.Bytes()
}
