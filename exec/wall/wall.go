// Package wall is the time of day as the database sees it: now(), proctime(), idle_timeout and max_future all read
// one Clock, which a test can hold still and move by hand.
package wall

import (
	"math"
	"sync/atomic"
	"time"
)

// Never is the moment at which something that waits for nothing is due.
const Never = math.MaxInt64

// Clock gives microseconds since 1970, and never goes back. The zero value follows the system's clock. It is safe for
// concurrent use.
type Clock struct {
	manual bool
	// origin is where a manual clock started.
	origin int64
	latest atomic.Int64
}

// Manual returns a clock that starts at the system's time, and then moves only by AdvanceTo.
func Manual() *Clock {
	c := &Clock{manual: true, origin: time.Now().UnixMicro()}
	c.latest.Store(c.origin)
	return c
}

// Resume sets a manual clock that has not been used yet to where an earlier one stood. For any other it is AdvanceTo.
func (c *Clock) Resume(moment int64) {
	if !c.manual || !c.latest.CompareAndSwap(c.origin, moment) {
		c.AdvanceTo(moment)
	}
}

// IsManual reports whether the clock stands still.
func (c *Clock) IsManual() bool { return c.manual }

// Now returns the time.
func (c *Clock) Now() int64 {
	if c.manual {
		return c.latest.Load()
	}
	return c.AdvanceTo(time.Now().UnixMicro())
}

// AdvanceTo moves the clock to a moment, unless it is past that already, and returns the time.
func (c *Clock) AdvanceTo(moment int64) int64 {
	for {
		if latest := c.latest.Load(); latest >= moment || c.latest.CompareAndSwap(latest, moment) {
			return max(latest, moment)
		}
	}
}

// Alarm returns a channel that receives at a moment, or sooner. It is nil if only AdvanceTo can bring that about.
func (c *Clock) Alarm(moment int64) <-chan time.Time {
	now := c.Now()
	if moment > now && (c.manual || moment == Never) {
		return nil
	}
	// A short sleep notices when the system's clock is set forward.
	return time.After(time.Duration(min(max(moment, now)-now, time.Minute.Microseconds())) * time.Microsecond)
}
