package datetime

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var makeFuncs = []kernel.Func{
	{
		Name: "make_date", Doc: "The date with a year, month and day. A negative year is BC.",
		Examples:  []kernel.Example{{SQL: "make_date(2024, 2, 29)", Result: "2024-02-29"}},
		Overloads: []kernel.Overload{kernel.Strict3(makeDate)},
	},
	{
		Name: "make_timestamp", Doc: "The timestamp with a year, month, day, hour, minute and second.",
		Examples:  []kernel.Example{{SQL: "make_timestamp(2024, 2, 29, 8, 15, 23.5)", Result: "2024-02-29 08:15:23.5"}},
		Overloads: []kernel.Overload{makeTimestampOverload},
	},
	{
		Name: "make_timestamptz", Doc: "Like make_timestamp, in the current zone or one named last.",
		Examples: []kernel.Example{
			{SQL: "make_timestamptz(2024, 2, 29, 8, 15, 0, 'Asia/Tokyo')", Result: "2024-02-28 23:15:00+00"},
		},
		Overloads: []kernel.Overload{
			fromMadeTimestamp(zonedCast((*types.WallClock).Instant)),
			fromMadeTimestamp(kernel.PerCall(func(kernel.Call) kernel.Overload {
				clocks := remember(clockAtOffsetOrNamed)
				return kernel.Strict2(swapped(inRememberedZone(clocks, (*types.WallClock).Instant)))
			})),
		},
	},
	{
		Name:      "make_interval",
		Doc:       "The interval of so many years, months, weeks, days, hours, minutes and seconds. Any left off are 0.",
		Examples:  []kernel.Example{{SQL: "make_interval(0, 1, 2, 3, 4)", Result: "1 mon 17 days 04:00:00"}},
		Overloads: makeIntervalOverloads(),
		Named: []kernel.Parameter{
			{Name: "years", Default: "0"}, {Name: "months", Default: "0"}, {Name: "weeks", Default: "0"},
			{Name: "days", Default: "0"}, {Name: "hours", Default: "0"}, {Name: "mins", Default: "0"},
			{Name: "secs", Default: "0"},
		},
	},
	{
		Name: "to_timestamp", Doc: "The instant that is a number of seconds after 1970-01-01 00:00 UTC.",
		Examples:  []kernel.Example{{SQL: "to_timestamp(1700000000.5)", Result: "2023-11-14 22:13:20.5+00"}},
		Overloads: []kernel.Overload{kernel.Strict1(fromUnixSeconds)},
	},
}

func makeDate(year, month, day int32) (types.Date, error) {
	y := int(year)
	if y < 0 {
		y++
	}
	if year == 0 || !types.IsCalendarDay(y, int(month), int(day)) {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "date field value out of range: %d-%02d-%02d", y, month, day)
	}
	date, err := types.DateAt(types.EpochDays(y, int(month), int(day)))
	if err != nil {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "date out of range: %d-%02d-%02d", y, month, day)
	}
	return date, nil
}

func makeTimestamp(year, month, day, hour, minute int32, second float64) (types.Timestamp, error) {
	date, err := makeDate(year, month, day)
	if err != nil {
		return 0, err
	}
	clock, err := makeTime(hour, minute, second)
	if err != nil {
		return 0, err
	}
	return types.TimestampAt(int64(date), int64(clock))
}

var makeTimestampOverload = kernel.StrictRowwise(func(out *batch.Builder, args []types.Datum) error {
	n := func(i int) int32 { return types.ValueOf[int32](args[i]) }
	t, err := makeTimestamp(n(0), n(1), n(2), n(3), n(4), types.ValueOf[float64](args[5]))
	if err == nil {
		batch.Append(out, t)
	}
	return err
}, types.TimestampKind, types.Int4, types.Int4, types.Int4, types.Int4, types.Int4, types.Float8)

func makeIntervalOverloads() (all []kernel.Overload) {
	parts := []types.Kind{types.Int4, types.Int4, types.Int4, types.Int4, types.Int4, types.Int4, types.Float8}
	for given := range len(parts) + 1 {
		all = append(all, kernel.StrictRowwise(makeInterval, types.IntervalKind, parts[:given]...))
	}
	return all
}

func makeInterval(out *batch.Builder, args []types.Datum) error {
	var n [6]int64
	var fraction float64
	for i, arg := range args {
		if i < len(n) {
			n[i] = int64(types.ValueOf[int32](arg))
		} else {
			fraction = math.RoundToEven(types.ValueOf[float64](arg) * types.MicrosPerSecond)
		}
	}
	if math.IsNaN(fraction) || math.Abs(fraction) >= 1<<63 {
		return types.ErrIntervalRange
	}
	v, err := types.MakeInterval(n[0]*types.MonthsPerYear+n[1], n[2]*7+n[3], types.JoinClock(n[4], n[5], 0, 0))
	if err == nil {
		v, err = v.Add(types.Interval{Micros: int64(fraction)})
	}
	if err == nil {
		batch.Append(out, v)
	}
	return err
}

// fromMadeTimestamp replaces an overload's first argument with the six of make_timestamp.
func fromMadeTimestamp(outer kernel.Overload) kernel.Overload {
	fields := len(makeTimestampOverload.Args)
	return kernel.Overload{
		Args:   slices.Concat(makeTimestampOverload.Args, outer.Args[1:]),
		Result: outer.Result,
		Bind: func(call kernel.Call) kernel.Kernel {
			inner := kernel.Call{Env: call.Env, Args: call.Args[:fields], Result: types.TimestampKind.Type()}
			assemble, finish := makeTimestampOverload.Bind(inner), outer.Bind(call)
			return func(args []*batch.Vector, rows int, failures *kernel.Failures) *batch.Vector {
				made := assemble(args[:fields], rows, failures)
				return finish(append([]*batch.Vector{made}, args[fields:]...), rows, failures)
			}
		},
	}
}

// clockAtOffsetOrNamed reads a signed number as it would be read at the end of a timestamp, east of Greenwich.
func clockAtOffsetOrNamed(zone string) (*types.WallClock, error) {
	if zone == "" || strings.Trim(zone, "+-:0123456789") != "" {
		return clockNamed(zone)
	}
	if zone[0] != '+' && zone[0] != '-' {
		return nil, pgerr.New(pgerr.InvalidParameterValue,
			`invalid input syntax for type numeric time zone: "%s"`, zone).
			Hintf(`Numeric time zones must have "-" or "+" as first character.`)
	}
	epoch, err := types.ParseTimestamptz("1970-01-01 00:00:00"+zone, time.UTC)
	if err != nil {
		return nil, pgerr.New(pgerr.InvalidParameterValue, `numeric time zone "%s" out of range`, zone)
	}
	return types.NewWallClock(types.FixedZone(-int64(epoch) / types.MicrosPerSecond)), nil
}

func fromUnixSeconds(seconds float64) (types.Timestamptz, error) {
	// PostgreSQL rounds to microseconds after moving to its own epoch, 2000-01-01.
	const epochDay = 10957
	switch {
	case math.IsNaN(seconds):
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "timestamp cannot be NaN")
	case math.IsInf(seconds, 1):
		return types.TimestampInfinity, nil
	case math.IsInf(seconds, -1):
		return types.TimestampMinusInfinity, nil
	}
	micros := math.RoundToEven((seconds - epochDay*secondsPerDay) * types.MicrosPerSecond)
	t, err := types.TimestampAt(epochDay, int64(micros))
	if err != nil || math.Abs(micros) >= 1<<63 {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, `timestamp out of range: "%.6g"`, seconds)
	}
	return types.Timestamptz(t), nil
}

const secondsPerDay = types.MicrosPerDay / types.MicrosPerSecond
