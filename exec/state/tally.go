package state

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"

	"github.com/millrace-db/millrace/storage"
)

// Deltas sums weights by key, so that a row and its retraction cancel. The zero value is empty.
type Deltas struct {
	keys    Keys
	weights []int64
	tags    []int32
}

// Delta is the net change to one key, with the tag that the key was first added under.
type Delta struct {
	Key    []byte
	Weight int64
	Tag    int32
}

// Add adds a weight to a key.
func (d *Deltas) Add(key []byte, weight int64, tag int32) {
	number, added := d.keys.Number(key, Hash(key))
	if added {
		if len(d.weights) == cap(d.weights) { // Left to itself, append would copy a long slice five times over.
			d.weights, d.tags = slices.Grow(d.weights, len(d.weights)), slices.Grow(d.tags, len(d.tags))
		}
		d.weights, d.tags = append(d.weights, 0), append(d.tags, tag)
	}
	d.weights[number] += weight
}

// Take returns a key's weight, which then is zero.
func (d *Deltas) Take(key []byte) (weight int64) {
	if hash := Hash(key); d.keys.Has(key, hash) {
		number, _ := d.keys.Number(key, hash)
		weight, d.weights[number] = d.weights[number], 0
	}
	return weight
}

// TakeBelow is All for the keys below a floor, whose weights then are zero.
func (d *Deltas) TakeBelow(floor []byte) iter.Seq[Delta] {
	return func(yield func(Delta) bool) {
		for i, weight := range d.weights {
			if key := d.keys.At(int32(i)); weight != 0 && bytes.Compare(key, floor) < 0 {
				if d.weights[i] = 0; !yield(Delta{key, weight, d.tags[i]}) {
					return
				}
			}
		}
	}
}

// All yields the keys whose weights do not sum to zero.
func (d *Deltas) All(yield func(Delta) bool) {
	for i, weight := range d.weights {
		if weight != 0 && !yield(Delta{d.keys.At(int32(i)), weight, d.tags[i]}) {
			return
		}
	}
}

// Empty reports whether nothing was added.
func (d *Deltas) Empty() bool { return len(d.weights) == 0 }

// Bytes returns the memory held.
func (d *Deltas) Bytes() int { return d.keys.Bytes() + 12*cap(d.weights) }

// Tally is a stored, ordered map from key to count, without the keys whose count is zero. Changes gather
// in Deltas until Settle, which reads each changed key once however often it changed.
type Tally struct {
	Deltas
	// Group, if set, returns the length of a changed key's group, for ScanGroup. Otherwise it is the whole key.
	Group func(Delta) int
	draft *storage.Draft
}

// NewTally returns the tally kept in a collection.
func NewTally(id storage.ID) *Tally { return &Tally{draft: storage.NewDraft(id)} }

// Read returns the settled counts, as they are now, over the snapshot that holds the sealed ones.
func (t *Tally) Read(base *storage.Snapshot) storage.Reader { return t.draft.Read(base) }

// Settle applies the changes, and tells visit, unless it is nil, each with the key's new count.
func (t *Tally) Settle(base *storage.Snapshot, visit func(change Delta, count int64)) error {
	if t.Empty() {
		return nil
	}
	before := t.Read(base)
	var value []byte
	for change := range t.All {
		group := len(change.Key)
		if t.Group != nil {
			group = t.Group(change)
		}
		stored, _, err := before.Get(change.Key, group)
		if err != nil {
			return err
		}
		count := Count(stored) + change.Weight
		if count == 0 {
			t.Forget(change.Key, group)
		} else {
			value = binary.AppendVarint(value[:0], count)
			t.draft.Put(change.Key, group, value)
		}
		if visit != nil {
			visit(change, count)
		}
	}
	t.Deltas = Deltas{}
	return nil
}

// Forget removes a settled key, whatever its count.
func (t *Tally) Forget(key []byte, group int) { t.draft.Delete(key, group) }

// Seal hands over what was settled since the last call.
func (t *Tally) Seal() *storage.Piece { return t.draft.Seal() }

// Bytes returns the memory held.
func (t *Tally) Bytes() int { return t.Deltas.Bytes() + t.draft.Bytes() }

// Count reads a value of a tally.
func Count(value []byte) int64 {
	count, _ := binary.Varint(value)
	return count
}

// AppendRow ends a key with an encoded row, so that rows which sort alike are ordered by their bytes and
// SplitRow can find the row again.
func AppendRow(key, row []byte) []byte {
	return binary.BigEndian.AppendUint32(append(key, row...), uint32(len(row)))
}

// SplitRow undoes AppendRow.
func SplitRow(key []byte) (head, row []byte) {
	end := len(key) - 4
	start := end - int(binary.BigEndian.Uint32(key[end:]))
	return key[:start:start], key[start:end:end]
}

// After returns the least key that is greater than the given one.
func After(key []byte) []byte { return append(bytes.Clone(key), 0) }

// PrefixEnd returns the least key that is greater than all with the prefix, or nil if there is none.
func PrefixEnd(prefix []byte) []byte {
	end := bytes.Clone(prefix)
	for len(end) > 0 && end[len(end)-1] == 0xff {
		end = end[:len(end)-1]
	}
	if len(end) == 0 {
		return nil
	}
	end[len(end)-1]++
	return end
}

// First returns the first key from a start on that has the prefix, or nil.
func First(r storage.Reader, prefix, start []byte) ([]byte, error) {
	it := r.Scan(start, PrefixEnd(prefix))
	if !it.Next() {
		return nil, it.Err()
	}
	return bytes.Clone(it.Key()), nil
}
