package operator

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/bytesort"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/storage"
)

// distinctTable passes a value to a DISTINCT call when it first appears in a group, and takes it back when its last
// copy leaves. A count may pass through zero within a step, which the accumulator undoes exactly.
//
// State: partition, key, set, value → its tally. Cost: one hash lookup for each row and set.
type distinctTable struct {
	*groups
	coverage
	sets []distinctSet
	// values numbers the entries by the number of their group, that of their set's first call, and the value's key.
	values  state.Keys
	entries []distinctEntry
	dirty   []int32
	// seeds has the hash of each group's key, from which those of its values come, so that they outlast its number.
	seeds []uint64
	// ranks is zero but during a seal.
	ranks []int32

	valueKeys batch.Packed
	key       []byte
	weights   []int64
}

// distinctSet is calls with the same arguments. Where rows are never retracted they share an entry, whose tally has a
// bit for each call that has had the value. Otherwise there is one call, and the tally is the number of copies.
type distinctSet struct {
	args, calls []int
	// changed lists, for each call, the rows of a batch that it is to be given.
	changed [][]int32
}

type distinctEntry struct {
	tally int64
	dirty bool
}

const (
	groupNumberSize = 4
	setNumberSize   = 2
	maxSharingCalls = 63
)

func (d *distinctTable) serve(call int) {
	args := d.spec.Calls[call].Args
	i := slices.IndexFunc(d.sets, func(s distinctSet) bool {
		return d.spec.AppendOnly && len(s.calls) < maxSharingCalls && slices.Equal(s.args, args)
	})
	if i < 0 {
		i, d.sets = len(d.sets), append(d.sets, distinctSet{args: args})
	}
	d.sets[i].calls, d.sets[i].changed = append(d.sets[i].calls, call), append(d.sets[i].changed, nil)
}

func (d *distinctTable) serves(call int) bool {
	return slices.ContainsFunc(d.sets, func(s distinctSet) bool { return slices.Contains(s.calls, call) })
}

func (d *distinctTable) add(b *batch.Batch, groups []int32) {
	d.seed()
	for _, set := range d.sets {
		args := b.Pick(set.args).Columns
		d.valueKeys.EncodeKeys(args, nil, b.Len())
		d.weights = append(d.weights[:0], batch.Ones(b.Len())...)
		d.count(set, d.takers(set, b, kernel.Present(args, b.Len())), groups, b.Weights)
		for i, call := range set.calls {
			d.calls[call].Add(set.changed[i], groups, d.weights, args)
			set.changed[i] = set.changed[i][:0]
		}
	}
}

func (d *distinctTable) seed() {
	for group := len(d.seeds); group < d.keys.Len(); group++ {
		d.seeds = append(d.seeds, state.Hash(d.keys.At(int32(group))))
	}
}

// takers returns for each row a bit for each of a set's calls that takes it.
func (d *distinctTable) takers(set distinctSet, b *batch.Batch, present kernel.Validity) []int64 {
	var always int64
	for i, call := range set.calls {
		if d.spec.Calls[call].Filter == nil {
			always |= 1 << i
		}
	}
	takers := slices.Repeat([]int64{always}, b.Len())
	for i, call := range set.calls {
		if filter := d.spec.Calls[call].Filter; filter != nil {
			for row, truth := range b.Columns[*filter].Data {
				takers[row] |= int64(truth) << i
			}
		}
	}
	for row := 0; present != nil && row < len(takers); row++ {
		if !present.Has(row) {
			takers[row] = 0
		}
	}
	return takers
}

// count tallies the values in valueKeys, and lists the rows that change what a call holds.
func (d *distinctTable) count(set distinctSet, takers []int64, groups []int32, weights []int64) {
	var hashes [state.Stride]uint64
	for start := 0; start < len(takers); start += state.Stride {
		some := hashes[:min(state.Stride, len(takers)-start)]
		for i := range some {
			some[i] = d.hash(groups[start+i], set.calls[0], d.valueKeys.At(start+i))
		}
		d.values.Prefetch(some)
		d.evicted.Prefetch(some)
		for i, hash := range some {
			if row := start + i; takers[row] != 0 {
				d.tally(set, d.find(groups[row], set.calls[0], d.valueKeys.At(row), hash), row, takers[row], weights[row])
			}
		}
	}
}

func (d *distinctTable) hash(group int32, set int, value []byte) uint64 {
	return state.HashWithin(d.seeds[group]+uint64(set), value)
}

func (d *distinctTable) tally(set distinctSet, entry int32, row int, takers, weight int64) {
	e := &d.entries[entry]
	was := e.tally
	if d.spec.AppendOnly {
		e.tally |= takers
		for first := uint64(e.tally ^ was); first != 0; first &= first - 1 {
			call := bits.TrailingZeros64(first)
			set.changed[call] = append(set.changed[call], int32(row))
		}
	} else if e.tally += weight; (was == 0) != (e.tally == 0) {
		if set.changed[0] = append(set.changed[0], int32(row)); was != 0 {
			d.weights[row] = -1
		}
	}
	if e.tally != was && !e.dirty {
		e.dirty, d.dirty = true, append(d.dirty, entry)
	}
}

// find returns the entry of a value, after reading it if it is not in memory.
func (d *distinctTable) find(group int32, set int, value []byte, hash uint64) int32 {
	d.key = binary.BigEndian.AppendUint16(binary.LittleEndian.AppendUint32(d.key[:0], uint32(group)), uint16(set))
	d.key = append(d.key, value...)
	entry, added := d.values.Number(d.key, hash)
	if !added {
		return entry
	}
	if d.entries = grown(d.entries, d.values.Len()); d.mayBeStored(hash) {
		key := d.storedKey(d.values.At(entry))
		stored, found, err := d.ctx.sealed(d.node.Slot+1).Get(key, len(key))
		if d.readFailure = cmp.Or(d.readFailure, err); found {
			d.entries[entry].tally = state.Count(stored)
			d.noteReload(len(key))
		}
	}
	return entry
}

func (d *distinctTable) groupOf(entry int32) int32 {
	return int32(binary.LittleEndian.Uint32(d.values.At(entry)))
}

// withinGroup returns what orders an entry among those of its group.
func (d *distinctTable) withinGroup(entry int32) []byte { return d.values.At(entry)[groupNumberSize:] }

// storedKey turns a key of values into that of the store.
func (d *distinctTable) storedKey(key []byte) []byte {
	group := int32(binary.LittleEndian.Uint32(key))
	d.key = append(d.expiry.filing.Append(d.key[:0], d.keys.At(group)), key[groupNumberSize:]...)
	return d.key
}

// seal is given the groups that have changed and not expired, in stored order.
func (d *distinctTable) seal(changed []int32) *storage.Piece {
	d.ranks = grown(d.ranks, d.keys.Len())
	for i, group := range changed {
		d.ranks[group] = int32(i + 1)
	}
	rank := func(entry int32) uint64 { return uint64(d.ranks[d.groupOf(entry)]) }
	d.dirty = slices.DeleteFunc(d.dirty, func(entry int32) bool {
		d.entries[entry].dirty = false
		return rank(entry) == 0
	})
	sorted := bytesort.Sort(d.dirty, rank, d.withinGroup)
	// In a loop of their own, these loads do not wait for each other.
	tallies := make([]int64, len(sorted))
	for i, entry := range sorted {
		tallies[i] = d.entries[entry].tally
	}
	writer := storage.NewWriter(d.ctx.collection(d.node.Slot + 1))
	var value []byte
	for _, key := range d.values.Visit(sorted) {
		if key = d.storedKey(key); tallies[0] == 0 {
			writer.Delete(key, len(key))
		} else {
			value = binary.AppendVarint(value[:0], tallies[0])
			writer.Put(key, len(key), value)
		}
		tallies = tallies[1:]
	}
	for _, group := range changed {
		d.ranks[group] = 0
	}
	d.dirty = d.dirty[:0]
	return writer.Finish()
}

// renumber keeps the entries of the groups that have a new number, and drops those with −1.
func (d *distinctTable) renumber(numbers []int32) {
	old := *d
	d.clear()
	d.seed()
	for entry, e := range old.entries {
		if group := numbers[old.groupOf(int32(entry))]; group >= 0 {
			rest := old.withinGroup(int32(entry))
			d.key = append(binary.LittleEndian.AppendUint32(d.key[:0], uint32(group)), rest...)
			kept, _ := d.values.Number(d.key, d.hash(group, int(binary.BigEndian.Uint16(rest)), rest[setNumberSize:]))
			if d.entries = append(d.entries, e); e.dirty {
				d.dirty = append(d.dirty, kept)
			}
		}
	}
}

func (d *distinctTable) clear() {
	d.values, d.entries, d.dirty, d.seeds, d.ranks = state.Keys{}, nil, nil, nil, nil
}

func (d *distinctTable) evict() {
	d.forget(&d.values, d.expiry)
	d.clear()
}

// cached and sieveBytes may be asked of nil.
func (d *distinctTable) cached() int {
	if d == nil {
		return 0
	}
	return d.values.Bytes() + sizeOf(d.entries) + sizeOf(d.dirty) + sizeOf(d.seeds) + sizeOf(d.ranks)
}

func (d *distinctTable) sieveBytes() int {
	if d == nil {
		return 0
	}
	return d.evicted.Bytes()
}
