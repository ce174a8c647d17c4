package types

import (
	"cmp"
	"encoding/binary"
	"math"
	"strconv"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// ErrIntervalRange reports a result that no interval can hold.
var ErrIntervalRange = pgerr.New(pgerr.DatetimeFieldOverflow, "interval out of range")

// The bits of an interval type's mask of fields.
const (
	maskMonth  = 1 << 1
	maskYear   = 1 << 2
	maskDay    = 1 << 3
	maskHour   = 1 << 10
	maskMinute = 1 << 11
	maskSecond = 1 << 12
)

// MakeInterval returns the interval with these parts, if they fit.
func MakeInterval(months, days, micros int64) (Interval, error) {
	if months != int64(int32(months)) || days != int64(int32(days)) {
		return Interval{}, ErrIntervalRange
	}
	return Interval{Months: int32(months), Days: int32(days), Micros: micros}, nil
}

// span returns the length in days and what is left of a day, with a month as 30 days and a day as 24 hours.
func (v Interval) span() (days, micros int64) {
	days, micros = FloorDivide(v.Micros, MicrosPerDay)
	return days + int64(v.Days) + int64(v.Months)*DaysPerMonth, micros
}

// Compare orders intervals by length, with a month as 30 days and a day as 24 hours.
func (v Interval) Compare(w Interval) int {
	vDays, vMicros := v.span()
	wDays, wMicros := w.span()
	return cmp.Or(cmp.Compare(vDays, wDays), cmp.Compare(vMicros, wMicros))
}

// AppendKey appends 16 bytes that sort as Compare does.
func (v Interval) AppendKey(dst []byte) []byte {
	days, micros := v.span()
	dst = binary.BigEndian.AppendUint64(dst, uint64(days)^1<<63)
	return binary.BigEndian.AppendUint64(dst, uint64(micros))
}

// Add adds part to part.
func (v Interval) Add(w Interval) (Interval, error) {
	micros := v.Micros + w.Micros
	if (micros < v.Micros) != (w.Micros < 0) {
		return Interval{}, ErrIntervalRange
	}
	return MakeInterval(int64(v.Months)+int64(w.Months), int64(v.Days)+int64(w.Days), micros)
}

// Sub subtracts part from part.
func (v Interval) Sub(w Interval) (Interval, error) {
	micros := v.Micros - w.Micros
	if (micros > v.Micros) != (w.Micros < 0) {
		return Interval{}, ErrIntervalRange
	}
	return MakeInterval(int64(v.Months)-int64(w.Months), int64(v.Days)-int64(w.Days), micros)
}

// Neg changes the sign of each part.
func (v Interval) Neg() (Interval, error) { return Interval{}.Sub(v) }

// Mul multiplies each part. A fraction of a month spills into the days, and one of a day into the time.
func (v Interval) Mul(by float64) (Interval, error) {
	return spillFractions(float64(v.Months)*by, float64(v.Days)*by, float64(v.Micros)*by)
}

// Div divides each part, spilling fractions as Mul does.
func (v Interval) Div(by float64) (Interval, error) {
	if by == 0 {
		return Interval{}, ErrDivisionByZero
	}
	return spillFractions(float64(v.Months)/by, float64(v.Days)/by, float64(v.Micros)/by)
}

// spillFractions rounds each spill to six places, or a third of 30 days would fall short of 10. The conversions
// stop the compiler from fusing operations, which would make the result depend on the processor.
func spillFractions(months, days, micros float64) (Interval, error) {
	const secondsPerDay = MicrosPerDay / MicrosPerSecond
	sixPlaces := func(x float64) float64 { return math.RoundToEven(x*1e6) / 1e6 }
	months, monthFraction := math.Modf(months)
	days, dayFraction := math.Modf(days)
	spilledDays := sixPlaces(monthFraction * DaysPerMonth)
	seconds := sixPlaces((dayFraction + spilledDays - math.Trunc(spilledDays)) * secondsPerDay)
	carriedDays := math.Trunc(seconds / secondsPerDay)
	seconds -= float64(carriedDays * secondsPerDay)
	days += math.Trunc(spilledDays) + carriedDays
	micros = math.RoundToEven(micros + float64(seconds*MicrosPerSecond))
	if fits := max(math.Abs(months), math.Abs(days)) < 1<<32 && micros >= -1<<63 && micros < 1<<63; !fits {
		return Interval{}, ErrIntervalRange
	}
	return MakeInterval(int64(months), int64(days), int64(micros))
}

// Fit drops what is finer than a type's last field, and rounds the seconds to its precision.
func (v Interval) Fit(to Type) (Interval, error) {
	if !to.Limited {
		return v, nil
	}
	if unit := to.finestField(); unit != UnitSecond {
		return v.Truncate(unit), nil
	}
	return v.Add(Interval{Micros: roundingError(v.Micros, to.Precision)})
}

// Truncate drops, toward zero, whatever is finer than a unit that has a Length. Weeks are taken as days.
func (v Interval) Truncate(unit TimeUnit) Interval {
	switch length := unit.Length(); {
	case length.Months != 0:
		return Interval{Months: v.Months - v.Months%length.Months}
	case length.Days != 0:
		v.Micros = 0
	default:
		v.Micros -= v.Micros % length.Micros
	}
	return v
}

// finestField returns the last field of an interval type, such as the hour in DAY TO HOUR.
func (t Type) finestField() TimeUnit {
	switch {
	case !t.Limited || t.Scale&maskSecond != 0:
	case t.Scale&maskMinute != 0:
		return UnitMinute
	case t.Scale&maskHour != 0:
		return UnitHour
	case t.Scale&maskDay != 0:
		return UnitDay
	case t.Scale&maskMonth != 0:
		return UnitMonth
	case t.Scale&maskYear != 0:
		return UnitYear
	}
	return UnitSecond
}

// AppendText appends the interval in the postgres style, where a positive part after a negative one has a sign.
func (v Interval) AppendText(dst []byte) []byte {
	start, afterNegative := len(dst), false
	begin := func(n int64) {
		if len(dst) > start {
			dst = append(dst, ' ')
		}
		if afterNegative && n > 0 {
			dst = append(dst, '+')
		}
		afterNegative = n < 0
	}
	names := [...]string{" year", " mon", " day"}
	for i, n := range [...]int32{v.Months / MonthsPerYear, v.Months % MonthsPerYear, v.Days} {
		if n == 0 {
			continue
		}
		begin(int64(n))
		dst = append(strconv.AppendInt(dst, int64(n), 10), names[i]...)
		if n != 1 {
			dst = append(dst, 's')
		}
	}
	if v.Micros == 0 && len(dst) > start {
		return dst
	}
	if begin(v.Micros); v.Micros < 0 {
		dst = append(dst, '-')
	}
	return appendClock(dst, v.Micros)
}
