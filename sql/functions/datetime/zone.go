package datetime

import (
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var zoneFuncs = []kernel.Func{{
	Name: "timezone",
	Doc:  "AT TIME ZONE: what a clock in the zone shows at a timestamptz, or when it shows a timestamp.",
	Examples: []kernel.Example{
		{SQL: "TIMESTAMPTZ '2024-07-01 12:00Z' AT TIME ZONE 'Europe/Paris'", Result: "2024-07-01 14:00:00"},
		{SQL: "TIMESTAMP '2024-01-01 12:00' AT TIME ZONE 'PST'", Result: "2024-01-01 20:00:00+00"},
	},
	Overloads: []kernel.Overload{
		atNamedZone(timestampIn), atNamedZone((*types.WallClock).Instant),
		kernel.Strict2(atOffset[types.Timestamptz, types.Timestamp](1)),
		kernel.Strict2(atOffset[types.Timestamp, types.Timestamptz](-1)),
	},
}}

func atNamedZone[A, R moment](convert func(*types.WallClock, A) (R, error)) kernel.Overload {
	return kernel.PerCall(func(kernel.Call) kernel.Overload {
		return kernel.Strict2(inRememberedZone(remember(clockNamed), convert))
	})
}

func inRememberedZone[A, R moment](
	clocks *memo[*types.WallClock], convert func(*types.WallClock, A) (R, error),
) func(zone string, t A) (R, error) {
	return func(zone string, t A) (R, error) {
		clock, err := clocks.get(zone)
		if err != nil {
			return 0, err
		}
		return convert(clock, t)
	}
}

// atOffset moves a time by the whole seconds of an interval, forward or back as the sign says.
func atOffset[A, R moment](sign int64) func(types.Interval, A) (R, error) {
	return func(offset types.Interval, t A) (R, error) {
		if offset.Months != 0 || offset.Days != 0 {
			return 0, pgerr.New(pgerr.InvalidParameterValue,
				`interval time zone "%s" must not include months or days`, offset.AppendText(nil))
		}
		moved, err := types.Timestamp(t).Add(types.Interval{Micros: sign * offset.Truncate(types.UnitSecond).Micros})
		return R(moved), err
	}
}
