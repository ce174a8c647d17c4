package operator

import (
	"bytes"
	"math"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
	"github.com/millrace-db/millrace/storage"
)

// Beginning is the frontier before anything is known: no time is below it.
const Beginning = math.MinInt64

// expiry follows the frontier of a node whose stored keys start with a time. Forgetting all that has expired is
// then one cut in the store, which reads and writes nothing. For a node with no frontier, nothing ever expires.
type expiry struct {
	filing   state.Filing
	kind     types.Kind
	frontier *int64
	// passed is the frontier as of the last advance, and floor its key.
	passed int64
	floor  []byte
	// kept is the memory that the last sweep left, and latest the greatest time seen since.
	kept   int
	latest int64
}

func newExpiry(ctx *Context, n *physical.Node) *expiry {
	e := &expiry{frontier: ctx.Frontiers[n], passed: Beginning, latest: Beginning}
	if e.frontier != nil {
		e.filing, e.kind = state.ByTime, n.Frontier.Type.Kind
	}
	return e
}

// advance catches up with the frontier. If that has moved, it returns the keys that it has newly passed.
func (e *expiry) advance() (from, to []byte, moved bool) {
	if e.frontier == nil || *e.frontier <= e.passed {
		return nil, nil, false
	}
	from, e.passed = e.floor, *e.frontier
	e.floor = batch.AppendTimeKey(nil, e.kind, e.passed)
	return from, e.floor, true
}

func (e *expiry) isPast(key []byte) bool { return bytes.Compare(key, e.floor) < 0 }

func (e *expiry) timeOf(key []byte) int64 {
	time, _ := batch.TimeFromKey(key, e.kind)
	return time
}

// note is told of the rows that go into memory, and their key.
func (e *expiry) note(b *batch.Batch, key []int) {
	if e.frontier != nil {
		e.latest = max(e.latest, slices.Max(batch.Times(b.Columns[key[0]])))
	}
}

// minSweep is the memory below which expired entries are not worth a sweep.
const minSweep = 64 << 10

// sweep advances, and calls rebuild to leave expired entries out of memory if that has doubled since the last time, or
// if they all are. Tables hold no pointers and cannot let go of single entries, and this way each is copied about once.
func (e *expiry) sweep(bytes func() int, rebuild func()) {
	if e.advance(); e.floor != nil && bytes() > minSweep && (bytes() > 2*e.kept || e.latest < e.passed) {
		rebuild()
		e.kept = bytes()
	}
}

// trim returns the pieces that cut what has expired off some collections.
func (e *expiry) trim(ctx *Context, slots ...catalog.Slot) (pieces []*storage.Piece) {
	for i := 0; i < len(slots) && e.floor != nil; i++ {
		pieces = append(pieces, storage.Trimming(ctx.collection(slots[i]), e.floor))
	}
	return pieces
}

// latestIn returns the time of the last key in a collection, or Beginning if that has expired.
func (e *expiry) latestIn(entries storage.Reader) int64 {
	if last := entries.LastKey(); last != nil && !e.isPast(last) {
		return e.timeOf(last)
	}
	return Beginning
}
