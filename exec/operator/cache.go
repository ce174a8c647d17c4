package operator

import (
	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/state"
)

// coverage knows which of an operator's keys can be in the store and not in memory. Most keys that memory lacks are
// new, and need not be looked for.
type coverage struct {
	owner *Context
	// unknown says that the store may have any key. Otherwise it has only those that have been evicted.
	unknown bool
	evicted state.Sieve
}

// maxPressedSieve bounds what is remembered of evicted keys, some of which are dead by now, when memory is short.
const maxPressedSieve = 32 << 20

func newCoverage(ctx *Context, slots ...catalog.Slot) coverage {
	c := coverage{owner: ctx}
	for _, slot := range slots {
		c.unknown = c.unknown || !ctx.sealed(slot).Empty()
	}
	return c
}

func (c *coverage) isComplete() bool { return !c.unknown && c.evicted.Empty() }

func (c *coverage) mayBeStored(hash uint64) bool { return c.unknown || c.evicted.MayHold(hash) }

// forget is told of keys that leave memory. Those that expire would fill a sieve for ever, so they have none.
func (c *coverage) forget(keys *state.Keys, e *expiry) {
	if e.frontier != nil || c.unknown || c.owner.Pressed && c.evicted.Bytes() > maxPressedSieve {
		c.unknown, c.evicted = c.unknown || keys.Len() > 0 || !c.evicted.Empty(), state.Sieve{}
	} else {
		c.evicted.AddAll(keys)
	}
}

// allowance decides whether an operator keeps in memory what it has sealed. A stream seldom comes back to old keys, and
// each page that the heap grows by costs more than filling it does, so a cache must earn its size: it grows only when
// evicting it has led to reading much of it back.
type allowance struct{ earned, reloaded int }

const (
	leastAllowance = 8 << 20
	// reloadCost is what a read from the store is charged, in bytes, beyond those that it brings.
	reloadCost = 512
)

func (a *allowance) noteReload(bytes int) { a.reloaded += bytes + reloadCost }

// isSpent is asked after each seal.
func (a *allowance) isSpent(bytes int, e *expiry) bool {
	if e.frontier != nil || bytes < max(a.earned, leastAllowance) {
		return false
	}
	earning := a.reloaded > bytes/4
	if a.reloaded = 0; earning {
		a.earned = 4 * bytes
	}
	return !earning
}
