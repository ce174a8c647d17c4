package storage

import (
	"bytes"
	"context"
	"flag"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// TestModel checks a store against plain maps. Pass -rapid.seed and -rapid.checks to explore further.
func TestModel(t *testing.T) {
	defaults := map[string]string{"rapid.seed": "1", "rapid.checks": "8", "rapid.steps": "120", "rapid.nofailfile": "1"}
	flag.Visit(func(f *flag.Flag) { delete(defaults, f.Name) })
	for name, value := range defaults {
		check(t, flag.Set(name, value))
	}
	t.Parallel()
	root := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp(root, "")
		check(t, err)
		m := &machine{dir: dir, models: []model{{}}}
		m.open(t)
		defer func() { check(t, m.store.Close()) }()
		t.Repeat(rapid.StateMachineActions(m))
	})
}

var modelIDs = []ID{{1, 0}, {1, 1}, {2, 0}}

// model is what a snapshot should hold.
type model map[ID]map[string][]byte

func (m model) clone() model {
	c := model{}
	for _, id := range modelIDs {
		c[id] = map[string][]byte{}
		maps.Copy(c[id], m[id])
	}
	return c
}

// observed is a reader with what it should show for as long as its snapshot is held.
type observed struct {
	snapshot *Snapshot
	reader   Reader
	want     map[string][]byte
}

type machine struct {
	dir     string
	store   *Store
	epoch   uint64
	models  []model // the committed one, then one for each pending epoch
	pending []*Epoch
	held    []observed
}

func (m *machine) open(t *rapid.T) {
	var err error
	m.store, err = Open(m.dir, Options{CacheBytes: rapid.SampledFrom([]int64{1, 64 << 10, 0}).Draw(t, "cache")})
	check(t, err)
}

// dice makes the bulk choices, of which there are too many to draw one by one.
type dice struct{ *rand.Rand }

func newDice(t *rapid.T) dice { return dice{rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))} }

const modelGroupBytes = 2

func (d dice) id() ID { return modelIDs[d.IntN(len(modelIDs))] }

func (d dice) key(from, span int) []byte {
	n := from + d.IntN(span)
	suffix := []string{"", "\x00", "a", "aaaaaaaaaaaa", "aaaaaaaaaaab", strings.Repeat("z", 200)}[d.IntN(6)]
	return append([]byte{byte(n >> 4), byte(n & 15)}, suffix...)
}

func (d dice) anyKey() []byte { return d.key(0, 600) }

func (d dice) value() []byte {
	if size := []int{0, 3, 40, 300, 900}[d.IntN(5)]; d.IntN(2) == 0 {
		return noise(d.Int(), size)
	} else if size > 0 && d.IntN(200) == 0 {
		return noise(d.Int(), 20000)
	}
	return bytes.Repeat([]byte{byte(d.Int())}, d.IntN(60))
}

// scribble makes random changes to a draft and to its model.
func (d dice) scribble(draft *Draft, want map[string][]byte) {
	from, span, deletes := d.IntN(500), 1+d.IntN(100), d.IntN(4)
	for range []int{0, 1, 5, 100, 600}[d.IntN(5)] {
		if key := d.key(from, span); d.IntN(4) < deletes {
			draft.Delete(key, modelGroupBytes)
			delete(want, string(key))
		} else {
			want[string(key)] = d.value()
			draft.Put(key, modelGroupBytes, want[string(key)])
		}
	}
}

func (m *machine) Stage(t *rapid.T) {
	d, next := newDice(t), m.models[len(m.models)-1].clone()
	var c Changes
	for range d.IntN(8) {
		id := d.id()
		draft := NewDraft(id)
		d.scribble(draft, next[id])
		c.Pieces = append(c.Pieces, draft.Seal())
	}
	if id, floor := d.id(), d.key(0, 400); d.IntN(5) == 0 {
		c.Trim = map[ID][]byte{id: floor}
		maps.DeleteFunc(next[id], func(key string, _ []byte) bool { return key < string(floor) })
	}
	if owner := d.id().Owner; d.IntN(30) == 0 {
		c.Drop = []uint64{owner}
		maps.DeleteFunc(next, func(id ID, _ map[string][]byte) bool { return id.Owner == owner })
	}
	m.pending, m.models = append(m.pending, m.store.Stage(c)), append(m.models, next)
}

func (m *machine) Commit(t *rapid.T) {
	if len(m.pending) == 0 {
		m.Stage(t)
	}
	check(t, m.pending[0].Commit())
	m.epoch, m.pending, m.models = m.epoch+1, m.pending[1:], m.models[1:]
}

// Burst commits quickly enough for trims and drops to land in the middle of merges.
func (m *machine) Burst(t *rapid.T) {
	for range 3 {
		m.Stage(t)
	}
	for len(m.pending) > 1 {
		m.Commit(t)
	}
}

func (m *machine) Rollback(*rapid.T) {
	m.store.Rollback()
	m.pending, m.models = nil, m.models[:1]
}

func (m *machine) Reopen(t *rapid.T) {
	if newDice(t).IntN(3) > 0 {
		return
	}
	check(t, m.store.Close())
	m.pending, m.models, m.held = nil, m.models[:1], nil
	m.open(t)
}

func (m *machine) AskForMerge(t *rapid.T) { m.store.merger.noteWaste(newDice(t).id(), 1<<30) }

func (m *machine) Sweep(t *rapid.T) {
	_, err := m.store.db.Sweep(context.Background(), m.store.janitor.mark)
	check(t, err)
}

// Hold keeps readers of a draft over the staged view, each taken before more changes to the draft.
func (m *machine) Hold(t *rapid.T) {
	d := newDice(t)
	id := d.id()
	draft, want := NewDraft(id), m.models[len(m.models)-1].clone()[id]
	for range 1 + d.IntN(4) {
		snapshot := m.store.Staged()
		m.held = append(m.held, observed{snapshot, draft.Read(snapshot), maps.Clone(want)})
		d.scribble(draft, want)
	}
	draft.Seal()
	for ; len(m.held) > 6; m.held = m.held[1:] {
		m.held[0].snapshot.Release()
	}
}

func (m *machine) Check(t *rapid.T) {
	d := newDice(t)
	committed, staged := m.store.Committed(), m.store.Staged()
	defer committed.Release()
	defer staged.Release()
	if committed.Epoch() != m.epoch || staged.Epoch() != m.epoch+uint64(len(m.pending)) {
		t.Fatalf("at epochs %d and %d, want %d and %d more", committed.Epoch(), staged.Epoch(), m.epoch, len(m.pending))
	}
	id := d.id()
	d.compare(t, committed.Read(id), m.models[0][id])
	d.compare(t, staged.Read(id), m.models[len(m.models)-1][id])
	if len(m.held) > 0 {
		o := m.held[d.IntN(len(m.held))]
		d.compare(t, o.reader, o.want)
	}
}

func (d dice) compare(t *rapid.T, r Reader, want map[string][]byte) {
	keys := slices.Sorted(maps.Keys(want))
	if len(keys) > 0 && (r.Empty() || string(r.LastKey()) < keys[len(keys)-1]) {
		t.Fatalf("Empty is %v and LastKey is %x, but there is a key %x", r.Empty(), r.LastKey(), keys[len(keys)-1])
	}
	between := func(from, to []byte) []string {
		start, _ := slices.BinarySearch(keys, string(from))
		end, _ := slices.BinarySearch(keys, string(to))
		return keys[start:max(start, end)]
	}
	compareScan(t, r.Scan(nil, nil), keys, want)
	from, to := d.anyKey(), d.anyKey()
	compareScan(t, r.Scan(from, to), between(from, to), want)
	compareScan(t, r.ScanBackward(nil, nil), reversed(keys), want)
	compareScan(t, r.ScanBackward(from, to), reversed(between(from, to)), want)
	for range 8 {
		key := d.anyKey()
		group, groupEnd := key[:modelGroupBytes], []byte{key[0], key[1] + 1}
		compareScan(t, r.ScanGroup(group, nil), between(group, groupEnd), want)
		compareScan(t, r.ScanGroup(group, key), between(key, groupEnd), want)
		compareScan(t, r.ScanBackward(group, key), reversed(between(group, key)), want)
		compareScan(t, r.ScanGroupBackward(group, key), reversed(between(group, key)), want)
		value, found, err := r.Get(key, modelGroupBytes)
		check(t, err)
		if wantValue, ok := want[string(key)]; found != ok || !bytes.Equal(value, wantValue) {
			t.Fatalf("Get(%x) = %.16x, %v; want %.16x, %v", key, value, found, wantValue, ok)
		}
	}
}

func reversed(keys []string) []string {
	keys = slices.Clone(keys)
	slices.Reverse(keys)
	return keys
}

// compareScan looks at the keys and values only once the scan is over, since they must outlive Next.
func compareScan(t *rapid.T, it *Iterator, wantKeys []string, want map[string][]byte) {
	var keys, values [][]byte
	for it.Next() {
		keys, values = append(keys, it.Key()), append(values, it.Value())
	}
	for i, key := range keys {
		if i >= len(wantKeys) || string(key) != wantKeys[i] {
			t.Fatalf("key %d of a scan is %x, which is wrong", i, key)
		}
	}
	check(t, it.Err())
	isValueOf := func(value []byte, key string) bool { return bytes.Equal(value, want[key]) }
	if !slices.EqualFunc(values, wantKeys, isValueOf) {
		t.Fatalf("a scan has wrong values, or %d of them for %d keys", len(values), len(wantKeys))
	}
}
