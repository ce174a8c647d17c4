package endpoint

import (
	"context"
	"time"
)

// Backoff spaces the retries of something that keeps failing. The zero value has seen no failure.
type Backoff struct{ last time.Duration }

// Next returns how long to wait after one more failure.
func (b *Backoff) Next() time.Duration {
	const first, longest = 100 * time.Millisecond, 3 * time.Second
	b.last = min(max(2*b.last, first), longest)
	return b.last
}

// slicesPerSecond is how finely a limited rate is spread.
const slicesPerSecond = 10

// Slice returns how many rows should go at once under a rate.
func Slice(rate int) int { return max(rate/slicesPerSecond, 1) }

// Throttle keeps rows to a rate. Time that goes unused is not made up later. The zero value is ready.
type Throttle struct{ free time.Time }

// Admit waits until the rows before have been paid for, and charges for some more. A rate of 0 is no limit.
func (t *Throttle) Admit(ctx context.Context, rows, rate int) error {
	if rate == 0 || rows == 0 {
		return ctx.Err()
	}
	// A little slack keeps timers that fire late from lowering the rate.
	if earliest := time.Now().Add(-time.Second / slicesPerSecond / 2); t.free.Before(earliest) {
		t.free = earliest
	}
	select {
	case <-time.After(time.Until(t.free)):
	case <-ctx.Done():
	}
	t.free = t.free.Add(time.Duration(rows) * time.Second / time.Duration(rate))
	return ctx.Err()
}
