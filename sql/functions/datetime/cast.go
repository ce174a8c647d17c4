package datetime

import (
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// Casts lists the conversions among the types, and of each to itself, which applies the modifier of the result.
var Casts = []kernel.Cast{
	{Context: kernel.Implicit, Overload: kernel.Strict1(types.Date.Midnight)},
	{Context: kernel.Implicit, Overload: zonedCast(midnightIn)},
	{Context: kernel.Assignment, Overload: kernel.Total1(types.Timestamp.Date)},
	{Context: kernel.Implicit, Overload: zonedCast((*types.WallClock).Instant)},
	{Context: kernel.Assignment, Overload: zonedCast(dateIn)},
	{Context: kernel.Assignment, Overload: zonedCast(timestampIn)},
	{Context: kernel.Assignment, Overload: kernel.Strict1(timeOfDay).AsTotal()},
	{Context: kernel.Assignment, Overload: zonedCast(timeOfDayIn).AsTotal()},
	{Context: kernel.Implicit, Overload: kernel.Total1(sinceMidnight)},
	{Context: kernel.Assignment, Overload: kernel.Total1(afterMidnight)},
	{Context: kernel.Implicit, Overload: kernel.PerCall(withSessionOffset)},
	{Context: kernel.Assignment, Overload: kernel.Total1(types.Timetz.Time)},
	{Context: kernel.Assignment, Overload: zonedCast(timetzIn)},
	{Context: kernel.Implicit, Overload: fitting(types.Timetz.Fit)},
	{Context: kernel.Implicit, Overload: fitting(types.Time.Fit)},
	{Context: kernel.Implicit, Overload: fitting(types.Timestamp.Fit)},
	{Context: kernel.Implicit, Overload: fitting(types.Timestamptz.Fit)},
	{Context: kernel.Implicit, Overload: fitting(types.Interval.Fit)},
}

func zonedCast[A, R types.Value](convert func(*types.WallClock, A) (R, error)) kernel.Overload {
	return zoned(func(clock *types.WallClock) kernel.Overload {
		return kernel.Strict1(func(a A) (R, error) { return convert(clock, a) })
	})
}

func fitting[T types.Value](fit func(T, types.Type) (T, error)) kernel.Overload {
	return kernel.PerCall(func(call kernel.Call) kernel.Overload {
		return kernel.Strict1(func(value T) (T, error) { return fit(value, call.Result) })
	})
}

func midnightIn(clock *types.WallClock, d types.Date) (types.Timestamptz, error) {
	midnight, err := d.Midnight()
	if err != nil {
		return 0, err
	}
	return clock.Instant(midnight)
}

func timestampIn(clock *types.WallClock, t types.Timestamptz) (types.Timestamp, error) {
	return clock.Local(t).Checked()
}

func dateIn(clock *types.WallClock, t types.Timestamptz) (types.Date, error) {
	local, err := timestampIn(clock, t)
	return local.Date(), err
}
