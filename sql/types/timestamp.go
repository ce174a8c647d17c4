package types

import (
	"math"
	"time"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// The values of Timestamp and Timestamptz that are later and earlier than all others.
const (
	TimestampInfinity      = math.MaxInt64
	TimestampMinusInfinity = math.MinInt64
)

const (
	// timestampEndDay is 294247-01-01, where timestamps end. PostgreSQL counts from 2000, and so has 30 years
	// more. Nine days remain below the greatest int64, so adding a zone's offset cannot overflow.
	timestampEndDay = 106751982
	// roundingOrigin is 2000-01-01, away from which PostgreSQL rounds a half.
	roundingOrigin = 10957 * MicrosPerDay
)

// ErrTimestampRange reports a result that no timestamp can hold.
var ErrTimestampRange = pgerr.New(pgerr.DatetimeFieldOverflow, "timestamp out of range")

// TimestampAt returns the timestamp that is some days and microseconds after 1970-01-01.
func TimestampAt(days, micros int64) (Timestamp, error) {
	if days < JulianEpoch-1 || days > timestampEndDay {
		return 0, ErrTimestampRange
	}
	return Timestamp(days * MicrosPerDay).addMicros(micros)
}

// TimestamptzOf returns the instant t, less any fraction of a microsecond.
func TimestamptzOf(t time.Time) Timestamptz { return Timestamptz(t.UnixMicro()) }

// Time returns a finite instant as a time in UTC.
func (t Timestamptz) Time() time.Time { return time.UnixMicro(int64(t)).UTC() }

// IsFinite reports whether the timestamp is neither of the infinities.
func (t Timestamp) IsFinite() bool { return t != TimestampInfinity && t != TimestampMinusInfinity }

// IsFinite reports whether the instant is neither of the infinities.
func (t Timestamptz) IsFinite() bool { return Timestamp(t).IsFinite() }

// Checked returns the timestamp, or an error if it is finite and outside the type's range.
func (t Timestamp) Checked() (Timestamp, error) {
	if !t.IsFinite() {
		return t, nil
	}
	return t.addMicros(0)
}

// Split returns the day of a finite timestamp and the microseconds since its midnight.
func (t Timestamp) Split() (Date, int64) {
	days, micros := FloorDivide(int64(t), MicrosPerDay)
	return Date(days), micros
}

// Date returns the day in which the timestamp falls.
func (t Timestamp) Date() Date {
	switch t {
	case TimestampInfinity:
		return DateInfinity
	case TimestampMinusInfinity:
		return DateMinusInfinity
	}
	date, _ := t.Split()
	return date
}

// Add adds an interval's months, then its days, then its time. A day that the new month lacks becomes its last.
func (t Timestamp) Add(v Interval) (_ Timestamp, err error) {
	if !t.IsFinite() {
		return t, nil
	}
	if v.Months != 0 {
		if t, err = t.addMonths(v.Months); err != nil {
			return 0, err
		}
	}
	if v.Days != 0 {
		date, micros := t.Split()
		if t, err = TimestampAt(int64(date)+int64(v.Days), micros); err != nil {
			return 0, err
		}
	}
	return t.addMicros(v.Micros)
}

func (t Timestamp) addMonths(months int32) (Timestamp, error) {
	date, micros := t.Split()
	year, month, day := date.Civil()
	years, sinceJanuary := FloorDivide(int64(month-1)+int64(months), MonthsPerYear)
	year, month = year+int(years), int(sinceJanuary)+1
	return TimestampAt(EpochDays(year, month, min(day, DaysInMonth(year, month))), micros)
}

func (t Timestamp) addMicros(micros int64) (Timestamp, error) {
	sum := t + Timestamp(micros)
	if (sum < t) != (micros < 0) || sum < JulianEpoch*MicrosPerDay || sum >= timestampEndDay*MicrosPerDay {
		return 0, ErrTimestampRange
	}
	return sum, nil
}

// Fit rounds the timestamp to the precision of a type.
func (t Timestamp) Fit(to Type) (Timestamp, error) {
	if !to.Limited || !t.IsFinite() {
		return t, nil
	}
	return t.addMicros(roundingError(int64(t-roundingOrigin), to.Precision))
}

// Fit rounds the instant to the precision of a type.
func (t Timestamptz) Fit(to Type) (Timestamptz, error) {
	rounded, err := Timestamp(t).Fit(to)
	return Timestamptz(rounded), err
}

// roundingError returns what to add to micros to round it, half away from zero, to so many digits of a second.
func roundingError(micros int64, digits int32) int64 {
	step := microsPerDigit[min(max(digits, 0), maxFractionalDigits)]
	switch rest := micros % step; {
	case 2*rest >= step:
		return step - rest
	case -2*rest >= step:
		return -step - rest
	default:
		return -rest
	}
}

// microsPerDigit is the value of each decimal place of a second.
var microsPerDigit = [...]int64{1e6, 1e5, 1e4, 1e3, 100, 10, 1}

// AppendText appends the timestamp in the ISO style.
func (t Timestamp) AppendText(dst []byte) []byte {
	if !t.IsFinite() {
		return appendInfiniteTime(dst, t < 0)
	}
	date, micros := t.Split()
	return date.appendEra(appendClock(append(date.appendDay(dst), ' '), micros))
}

// AppendText appends the instant in the ISO style, as a clock in the zone shows it.
func (t Timestamptz) AppendText(dst []byte, zone *time.Location) []byte {
	if !t.IsFinite() {
		return appendInfiniteTime(dst, t < 0)
	}
	clock := NewWallClock(zone)
	date, micros := clock.Local(t).Split()
	dst = appendClock(append(date.appendDay(dst), ' '), micros)
	return date.appendEra(appendZoneOffset(dst, clock.Offset(t)))
}
