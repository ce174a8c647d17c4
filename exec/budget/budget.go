// Package budget shares memory among one-shot queries, so that one which needs too much fails, and not the process.
//
// A statement has an Account with the Pool, and a Holding in that for each thing that grows. The pool is first come,
// first served, but for a reserve that only small accounts may use: a hog cannot keep those out.
//
// A Pool is safe for concurrent use. An Account and its holdings belong to one goroutine.
package budget

import (
	"runtime/debug"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/millrace-db/millrace/sql/pgerr"
)

const (
	// An account draws on the pool only for what it holds over free, so most statements never touch the pool.
	free = 1 << 20
	// The reserve is this fraction of the pool, and a small account holds at most half as much.
	reserveFraction = 8
	shrinkEvery     = 2 * time.Second
)

// Pool is the memory of all one-shot queries.
type Pool struct {
	mu         sync.Mutex
	size, used int64
	// shrunk is when the heap was last given back after a refusal.
	shrunk time.Time
}

// NewPool returns a pool of some bytes.
func NewPool(bytes int64) *Pool { return &Pool{size: bytes} }

// Used returns how many bytes the accounts have drawn.
func (p *Pool) Used() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.used
}

// redraw changes what an account has drawn.
func (p *Pool) redraw(from, to int64) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	limit, others := p.size, p.used-from
	if reserve := p.size / reserveFraction; to > reserve/2 {
		limit -= reserve
	}
	if to > from && others+to > limit {
		return pgerr.New(pgerr.OutOfMemory, "out of memory").
			Detailf("Statements share %s, of which large ones may hold %s. This one needs more, with %s held by others.",
				size(p.size), size(p.size-p.size/reserveFraction), size(others)).
			Hintf("Take a range of keys at a time, raise --memory, or use a materialized view, whose state is on disk.")
	}
	p.used = others + to
	return nil
}

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

func (p *Pool) hasToSpare(bytes int64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.used+bytes <= p.size/2
}

// shrink follows a refusal, when the heap is at its largest and an idle process would not give it back for minutes. A
// client that keeps retrying must not keep the collector running.
func (p *Pool) shrink() {
	p.mu.Lock()
	due := time.Since(p.shrunk) > shrinkEvery
	if due {
		p.shrunk = time.Now()
	}
	p.mu.Unlock()
	if due {
		debug.FreeOSMemory()
	}
}

// Account is the memory of one statement. A nil account has no limit.
type Account struct {
	pool        *Pool
	held, drawn int64
	refused     bool
}

// Open returns an empty account, which must be closed.
func (p *Pool) Open() Account { return Account{pool: p} }

func (a *Account) add(bytes int64) error {
	if a == nil {
		return nil
	}
	if need := max(a.held+bytes-free, 0); need != a.drawn {
		if err := a.pool.redraw(a.drawn, need); err != nil {
			a.refused = true
			return err
		}
		a.drawn = need
	}
	a.held += bytes
	return nil
}

// Close releases every holding. What they stood for must be garbage by now.
func (a *Account) Close() {
	_ = a.add(-a.held) // Only growth is refused.
	if a != nil && a.refused {
		a.pool.shrink()
	}
}

// Sibling opens another account with the same pool, for another goroutine.
func (a *Account) Sibling() *Account {
	if a == nil {
		return nil
	}
	return &Account{pool: a.pool}
}

// Holding is the part of an account that stands for one thing.
type Holding struct {
	account *Account
	bytes   int
}

// Hold returns an empty holding.
func (a *Account) Hold() Holding { return Holding{account: a} }

// Set changes the size of the holding, or fails with 53200 and leaves it as it was.
func (h *Holding) Set(bytes int) error {
	err := h.account.add(int64(bytes - h.bytes))
	if err == nil {
		h.bytes = bytes
	}
	return err
}

// Add is Set for some more bytes.
func (h *Holding) Add(bytes int) error { return h.Set(h.bytes + bytes) }

// AddIfPlenty is Add for memory that would only make the statement faster. It leaves half the pool to real needs.
func (h *Holding) AddIfPlenty(bytes int) bool {
	return (h.account == nil || h.account.pool.hasToSpare(int64(bytes))) && h.Add(bytes) == nil
}

// Release empties the holding.
func (h *Holding) Release() { _ = h.Set(0) }
