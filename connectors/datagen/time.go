package datagen

import (
	"math"
	"time"

	"github.com/millrace-db/millrace/connectors/internal/dice"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

const (
	microsPerDay = int64(24 * time.Hour / time.Microsecond)
	// maxSpan keeps a generated time within the range of its type.
	maxSpan = 1000 * 366 * microsPerDay
)

// duration returns an interval option in microseconds, taking a month for 30 days.
func (c *column) duration(key string, otherwise int64) int64 {
	v := setting(c, key, types.IntervalKind.Type(), types.Interval{Micros: otherwise})
	days := int64(v.Months)*30 + int64(v.Days)
	if math.Abs(float64(days)*float64(microsPerDay))+math.Abs(float64(v.Micros)) > float64(maxSpan) {
		c.refuse(key, "Use an interval of at most 1000 years.")
	}
	return days*microsPerDay + v.Micros
}

// recentTime generates each row's own time, less a random part of max_past.
func (c *column) recentTime(d dice.Dice) generator {
	past := c.duration("max_past", 0)
	if past < 0 {
		c.refuse("max_past", "Use an interval that is not negative.")
	}
	return func(s span) *batch.Vector {
		instant := func(row int64) int64 { return s.timeOf(row) - d.Between(row, 0, past) }
		local := func(row int64) types.Timestamp {
			at := instant(row)
			_, offset := time.UnixMicro(at).In(c.zone).Zone()
			return types.Timestamp(at + int64(offset)*1e6)
		}
		switch c.Type.Kind {
		case types.DateKind:
			return fill(s, func(row int64) types.Date { return local(row).Date() })
		case types.TimestampKind:
			return fill(s, func(row int64) types.Timestamp { return fitted(local(row), c.Type) })
		default:
			return fill(s, func(row int64) types.Timestamptz { return fitted(types.Timestamptz(instant(row)), c.Type) })
		}
	}
}

func (c *column) randomInterval(d dice.Dice) generator {
	least, greatest := c.duration("min", 0), c.duration("max", microsPerDay)
	c.requireOrder(least <= greatest, "min", "max")
	return each(func(row int64) types.Interval {
		micros := d.Between(row, least, greatest)
		return fitted(types.Interval{Days: int32(micros / microsPerDay), Micros: micros % microsPerDay}, c.Type)
	})
}

// fitted rounds a value to its type's precision. That fails only at the ends of the type's range.
func fitted[T interface{ Fit(types.Type) (T, error) }](value T, t types.Type) T {
	value, _ = value.Fit(t)
	return value
}
