package types

import (
	"math"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// The dates that are later and earlier than all others.
const (
	DateInfinity      Date = math.MaxInt32
	DateMinusInfinity Date = math.MinInt32
)

const (
	// JulianEpoch is Julian day 0, 4714-11-24 BC, which is the first date and starts the first timestamp.
	JulianEpoch = -2440588
	lastDate    = 2145042905 // 5874897-12-31
)

var (
	errDateRange        = pgerr.New(pgerr.DatetimeFieldOverflow, "date out of range")
	errDateForTimestamp = pgerr.New(pgerr.DatetimeFieldOverflow, "date out of range for timestamp")
)

// DateAt returns the date that is a number of days after 1970-01-01.
func DateAt(days int64) (Date, error) {
	if days < JulianEpoch || days > lastDate {
		return 0, errDateRange
	}
	return Date(days), nil
}

// IsFinite reports whether the date is neither of the infinities.
func (d Date) IsFinite() bool { return d != DateInfinity && d != DateMinusInfinity }

// AddDays returns a later date, or an earlier one if days is negative.
func (d Date) AddDays(days int64) (Date, error) {
	if !d.IsFinite() {
		return d, nil
	}
	return DateAt(int64(d) + days)
}

// Midnight returns the start of the day.
func (d Date) Midnight() (Timestamp, error) {
	switch {
	case d == DateInfinity:
		return TimestampInfinity, nil
	case d == DateMinusInfinity:
		return TimestampMinusInfinity, nil
	case d >= timestampEndDay:
		return 0, errDateForTimestamp
	}
	return Timestamp(d) * MicrosPerDay, nil
}

// AppendText appends the date in the ISO style.
func (d Date) AppendText(dst []byte) []byte {
	if !d.IsFinite() {
		return appendInfiniteTime(dst, d < 0)
	}
	return d.appendEra(d.appendDay(dst))
}

func (d Date) appendDay(dst []byte) []byte {
	year, month, day := d.Civil()
	dst = AppendZeroPadded(dst, int64(EraYear(year)), 4)
	dst = appendDigitPair(append(dst, '-'), int64(month))
	return appendDigitPair(append(dst, '-'), int64(day))
}

func (d Date) appendEra(dst []byte) []byte {
	const firstDayAD = -719162
	if d < firstDayAD {
		return append(dst, " BC"...)
	}
	return dst
}
