package datetime

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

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
	fraction := math.RoundToEven(second * types.MicrosPerSecond)
	micros := types.JoinClock(int64(hour), int64(minute), 0, int64(fraction))
	valid := uint32(hour) <= 24 && uint32(minute) < 60 && 0 <= fraction && fraction <= types.MicrosPerMinute
	if !valid || micros > types.MicrosPerDay {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow,
			"time field value out of range: %d:%02d:%02g", hour, minute, second)
	}
	return types.TimestampAt(int64(date), micros)
}

// makeTimestampOverload has its own loop, since the adapters in package kernel stop at three arguments.
var makeTimestampOverload = kernel.Overload{
	Args:   []types.Kind{types.Int4, types.Int4, types.Int4, types.Int4, types.Int4, types.Float8},
	Result: types.TimestampKind,
	Bind: func(kernel.Call) kernel.Kernel {
		var wholeOperands [5]kernel.Operand[int32]
		var secondOperand kernel.Operand[float64]
		return func(args []*batch.Vector, rows int, failures *kernel.Failures) *batch.Vector {
			var n [len(wholeOperands)][]int32
			for i := range n {
				n[i] = wholeOperands[i].Load(args[i], rows)
			}
			seconds, present := secondOperand.Load(args[len(n)], rows), kernel.Present(args, rows)
			results, valid := make([]types.Timestamp, rows), make([]byte, (rows+7)/8)
			for i := range rows {
				if !present.Has(i) {
					continue
				}
				if t, err := makeTimestamp(n[0][i], n[1][i], n[2][i], n[3][i], n[4][i], seconds[i]); err != nil {
					failures.Add(i, err)
				} else {
					results[i] = t
					bitutil.SetBit(valid, i)
				}
			}
			return batch.FromValues(results, valid)
		}
	},
}

// fromMadeTimestamp replaces an overload's first argument with the six of make_timestamp.
func fromMadeTimestamp(outer kernel.Overload) kernel.Overload {
	fields := len(makeTimestampOverload.Args)
	return kernel.Overload{
		Args:   slices.Concat(makeTimestampOverload.Args, outer.Args[1:]),
		Result: outer.Result,
		Bind: func(call kernel.Call) kernel.Kernel {
			assemble, finish := makeTimestampOverload.Bind(call), outer.Bind(call)
			return func(args []*batch.Vector, rows int, failures *kernel.Failures) *batch.Vector {
				made := assemble(args, rows, failures)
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
