package types

import (
	"math"
	"time"
)

// WallClock converts between instants and what clocks in one zone show. It remembers the stretch of time around
// the last instant in which the offset is constant, so that a column of nearby instants costs one search of the
// zone's rules. It is not safe for concurrent use.
type WallClock struct {
	zone *time.Location
	// The zone is offset seconds east of Greenwich, and goes by abbreviation, in the Unix seconds [from, to).
	from, to, offset int64
	abbreviation     string
	searches         int
}

// searchesPerValue is what one conversion can take. A clock made for one value is spared finding the bounds.
const searchesPerValue = 3

// NewWallClock returns a clock for a zone.
func NewWallClock(zone *time.Location) *WallClock {
	clock := &WallClock{zone: zone}
	if zone == time.UTC {
		clock.from, clock.to, clock.abbreviation = math.MinInt64, math.MaxInt64, "UTC"
	}
	return clock
}

// Offset returns how many seconds east of Greenwich the zone is at a finite instant.
func (c *WallClock) Offset(t Timestamptz) int64 {
	second, _ := FloorDivide(int64(t), MicrosPerSecond)
	return c.offsetAt(second)
}

// Abbreviation returns what the zone is called at a finite instant, such as CEST.
func (c *WallClock) Abbreviation(t Timestamptz) string {
	c.Offset(t)
	return c.abbreviation
}

func (c *WallClock) offsetAt(second int64) int64 {
	if second < c.from || second >= c.to {
		c.search(second)
	}
	return c.offset
}

func (c *WallClock) search(second int64) {
	t := time.Unix(second, 0).In(c.zone)
	abbreviation, offset := t.Zone()
	c.from, c.to, c.offset, c.abbreviation = second, second+1, int64(offset), abbreviation
	if c.searches++; c.searches <= searchesPerValue {
		return
	}
	from, to := t.ZoneBounds()
	if c.to = to.Unix(); to.IsZero() {
		c.to = math.MaxInt64
	}
	// Under a recurring rule, Go can report a start from before the zone adopted that rule.
	if from.IsZero() {
		c.from = math.MinInt64
	} else if _, end := from.ZoneBounds(); end.Equal(to) {
		c.from = from.Unix()
	}
}

// Local returns what the clock shows at an instant. That can be some hours outside the range of Timestamp.
func (c *WallClock) Local(t Timestamptz) Timestamp {
	if !t.IsFinite() {
		return Timestamp(t)
	}
	return Timestamp(int64(t) + c.Offset(t)*MicrosPerSecond)
}

// Instant returns when the clock shows a time. If it shows it twice, that is the second time. If it skips it, that
// is when it would have shown it had it not been moved.
func (c *WallClock) Instant(local Timestamp) (Timestamptz, error) {
	if !local.IsFinite() {
		return Timestamptz(local), nil
	}
	const day = MicrosPerDay / MicrosPerSecond
	second, _ := FloorDivide(int64(local), MicrosPerSecond)
	offset, later := c.offsetAt(second-day), c.offsetAt(second+day)
	if later != offset && c.offsetAt(second-later) == later {
		offset = later
	}
	t, err := local.addMicros(-offset * MicrosPerSecond)
	return Timestamptz(t), err
}

// Add adds an interval to an instant: its months and then its days as the clock counts them, and then its time.
func (c *WallClock) Add(t Timestamptz, v Interval) (_ Timestamptz, err error) {
	if v.Months != 0 {
		if t, err = c.addLocally(t, Interval{Months: v.Months}); err != nil {
			return 0, err
		}
	}
	if v.Days != 0 {
		if t, err = c.addLocally(t, Interval{Days: v.Days}); err != nil {
			return 0, err
		}
	}
	sum, err := Timestamp(t).Add(Interval{Micros: v.Micros})
	return Timestamptz(sum), err
}

func (c *WallClock) addLocally(t Timestamptz, v Interval) (Timestamptz, error) {
	local, err := c.Local(t).Add(v)
	if err != nil {
		return 0, err
	}
	return c.Instant(local)
}
