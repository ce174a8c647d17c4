// Package sequences hands out the values of sequences. Their definitions are in the catalog and follow transactions.
// Their positions are here and do not, so a rollback gives no value back.
//
// The position on disk is always at or beyond every value handed out: a range is reserved, and committed, before its
// first value is used. A crash skips the rest of the range, and Close gives it back.
//
// Counters is safe for concurrent use.
package sequences

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/checkpoint"
	"github.com/millrace-db/millrace/sql/pgerr"
)

const (
	// Each range is twice the last, from leastRange to greatestRange, so a bulk load seldom waits for the disk and a
	// quiet sequence loses little in a crash.
	leastRange, greatestRange = 32, 1 << 16
	// A range grows to no more than one in rangeShare of the values that remain.
	rangeShare = 1024
)

// Counters holds the position of every sequence.
type Counters struct {
	clock *checkpoint.Clock

	mu       sync.Mutex
	counters map[uint64]*counter
	sessions map[int32]*memory
}

type counter struct {
	// mu is held across the wait for the disk.
	mu sync.Mutex
	Position
	// spare counts the reserved values that are left, which are good only under the options that reserved them.
	spare     uint64
	under     *catalog.Sequencing
	lastRange uint64
}

// Open reads the positions that were last stored.
func Open(clock *checkpoint.Clock) (*Counters, error) {
	now := clock.Now()
	defer now.Release()
	stored, err := now.Counters()
	if err != nil {
		return nil, err
	}
	c := &Counters{clock: clock, counters: map[uint64]*counter{}, sessions: map[int32]*memory{}}
	for name, value := range stored {
		c.counters[name] = &counter{}
		if err := json.Unmarshal([]byte(value), &c.counters[name].Position); err != nil {
			return nil, fmt.Errorf("reading the position of a sequence: %w", err)
		}
	}
	return c, c.settle()
}

// Close stores the exact positions. No other call may be under way, and the clock must still run.
func (c *Counters) Close() error { return c.settle() }

// settle gives back what is reserved, and deletes the counters that no sequence has. Only while there is no transaction
// can those be told from the counters of sequences yet to commit.
func (c *Counters) settle() error {
	now := c.clock.Now()
	defer now.Release()
	wanted, changed := map[uint64]bool{}, map[uint64]string{}
	for _, o := range now.Catalog.All() {
		if o.Sequencing != nil {
			wanted[o.Sequencing.Counter] = true
		}
	}
	for name, k := range c.counters {
		if !wanted[name] {
			changed[name] = ""
			delete(c.counters, name)
		} else if k.spare > 0 {
			changed[name], k.spare = k.encode(), 0
		}
	}
	if len(changed) == 0 {
		return nil
	}
	return c.clock.StoreCounters(context.Background(), changed)
}

// lock returns a sequence's counter, which the caller must unlock.
func (c *Counters) lock(s *catalog.Sequencing) *counter {
	c.mu.Lock()
	k := c.counters[s.Counter]
	if k == nil {
		k = &counter{Position: Position{Last: s.First}}
		c.counters[s.Counter] = k
	}
	c.mu.Unlock()
	k.mu.Lock()
	return k
}

// Position returns where a sequence stands.
func (c *Counters) Position(sequence *catalog.Object) Position {
	k := c.lock(sequence.Sequencing)
	defer k.mu.Unlock()
	return k.Position
}

// Next hands a session a sequence's next value.
func (c *Counters) Next(ctx context.Context, session int32, sequence *catalog.Object) (int64, error) {
	s := sequence.Sequencing
	k := c.lock(s)
	defer k.mu.Unlock()
	value, err := k.next(sequence)
	if err == nil && (k.spare == 0 || k.under != s) {
		err = c.reserve(ctx, k, s, value)
	}
	if err != nil {
		return 0, err
	}
	k.Position, k.spare = Position{value, true}, k.spare-1
	c.remember(session, sequence.ID, value, true)
	return value, nil
}

// reserve commits a range that starts at a value.
func (c *Counters) reserve(ctx context.Context, k *counter, s *catalog.Sequencing, first int64) error {
	remaining := stepsLeft(s, first)
	size := max(leastRange, uint64(s.Cache), min(2*k.lastRange, greatestRange, remaining/rangeShare))
	ahead := min(size-1, remaining)
	// The product may wrap around, but the sum is within the sequence's bounds.
	err := c.store(ctx, k, s, Position{first + int64(ahead)*s.Increment, true})
	if err == nil {
		k.spare, k.under, k.lastRange = ahead+1, s, min(size, greatestRange)
	}
	return err
}

// store gives up the reserved range first, since a write that fails may yet have replaced it.
func (c *Counters) store(ctx context.Context, k *counter, s *catalog.Sequencing, p Position) error {
	k.spare = 0
	return c.clock.StoreCounters(ctx, map[uint64]string{s.Counter: p.encode()})
}

// Set moves a sequence for a session, and returns once that is on disk.
func (c *Counters) Set(ctx context.Context, session int32, sequence *catalog.Object, to Position) error {
	s := sequence.Sequencing
	if to.Last < s.Min || to.Last > s.Max {
		return pgerr.New(pgerr.NumericValueOutOfRange, "setval: value %d is out of bounds for sequence %q (%d..%d)",
			to.Last, sequence.Name, s.Min, s.Max)
	}
	k := c.lock(s)
	defer k.mu.Unlock()
	// The outcome must be awaited, or a crash could bring about a move that was reported as cancelled.
	if err := c.store(context.WithoutCancel(ctx), k, s, to); err != nil {
		return err
	}
	if k.Position = to; to.Called {
		c.remember(session, sequence.ID, to.Last, false)
	}
	return nil
}
