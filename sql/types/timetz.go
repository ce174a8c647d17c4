package types

import (
	"cmp"
	"time"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// Timetz is a time of day and an offset. The high bits count microseconds since midnight in UTC, without going round
// the clock, and the low ones hold the offset, so the numbers sort as PostgreSQL's values do. It is a stored format.
type Timetz int64

const (
	// offsetLimit is the least number of seconds that is too many for a Timetz's offset.
	offsetLimit = 16 * 3600
	offsetBits  = 17
	// settledZones is a time, in seconds since 1970, after which a zone with a quiet year is taken not to change.
	settledZones = 1767225600
)

// At returns the time of day at an offset, in seconds east of Greenwich.
func (t Time) At(offset int64) (Timetz, error) {
	if max(offset, -offset) >= offsetLimit {
		return 0, pgerr.New(pgerr.InvalidTimeZoneDisplacement, "time zone displacement out of range")
	}
	return Timetz((int64(t)-offset*MicrosPerSecond)<<offsetBits | (offsetLimit - offset)), nil
}

// In returns the time of day in a zone. PostgreSQL takes today's offset, but a view must get the same answer tomorrow.
func (t Time) In(zone *time.Location) (Timetz, error) {
	settled := time.Unix(settledZones, 0).In(zone)
	if _, end := settled.ZoneBounds(); !end.IsZero() && end.Before(settled.AddDate(1, 0, 0)) {
		return 0, pgerr.Unsupported("a time with time zone that has no offset, in a zone whose offset changes,").
			Hintf("Write the offset, as in '12:00+01'.")
	}
	_, offset := settled.Zone()
	return t.At(int64(offset))
}

// ParseTimetz reads a time of day, which is in the zone given unless it names its own.
func ParseTimetz(s string, zone *time.Location) (Timetz, error) {
	var f dateFields
	if err := f.parseTimeOfDay(s); err != nil {
		return 0, describeTimeFault(err, TimetzKind, s)
	}
	clock := Time(f.clock.micros())
	if f.zone == nil && f.has(partZone) {
		return clock.At(f.offset)
	}
	zone = cmp.Or(f.zone, zone)
	if undated := EpochDays(f.year, f.month, f.day) == 0; undated {
		return clock.In(zone)
	}
	instant, err := f.instant(zone)
	if err != nil {
		return 0, describeTimeFault(err, TimetzKind, s)
	}
	return clock.At(NewWallClock(zone).Offset(instant))
}

// Offset returns the seconds east of Greenwich.
func (t Timetz) Offset() int64 { return offsetLimit - int64(t)&(1<<offsetBits-1) }

// Time returns what the clock shows.
func (t Timetz) Time() Time { return Time(int64(t)>>offsetBits + t.Offset()*MicrosPerSecond) }

// Add adds an interval's time, going round the clock.
func (t Timetz) Add(v Interval) Timetz { return t + Timetz(t.Time().Add(v)-t.Time())<<offsetBits }

// Fit rounds the time to the precision of a type.
func (t Timetz) Fit(to Type) (Timetz, error) {
	rounded, err := t.Time().Fit(to)
	return t + Timetz(rounded-t.Time())<<offsetBits, err
}

// AppendText appends the time in the ISO style.
func (t Timetz) AppendText(dst []byte) []byte {
	return appendZoneOffset(t.Time().AppendText(dst), t.Offset())
}
