package datetime

import (
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

var clockFuncs = []kernel.Func{
	startTime("now", "When the transaction began.", transactionTime),
	startTime("transaction_timestamp", "When the transaction began.", transactionTime),
	startTime("statement_timestamp", "When the statement began.",
		func(env *kernel.Env) types.Timestamptz { return env.StatementTime }),
	{
		Name: "proctime", Volatility: kernel.Stable,
		Doc:       "When a row arrived. Only a generated column of a source or an append-only table can call it.",
		Overloads: readsEnv(transactionTime),
	},
	{
		Name: "clock_timestamp", Volatility: kernel.Volatile, Doc: "The time at the moment of the call.",
		Examples: []kernel.Example{{SQL: "isfinite(clock_timestamp())", Result: "t"}},
		Overloads: []kernel.Overload{kernel.PerCall(func(call kernel.Call) kernel.Overload {
			return kernel.Nullary(func() (types.Timestamptz, error) { return call.Now(), nil }).AsTotal()
		})},
	},
	{
		Name: "timeofday", Volatility: kernel.Volatile, Doc: "Like clock_timestamp, as text in the style of Unix.",
		Examples: []kernel.Example{{SQL: "right(timeofday(), 3)", Result: "UTC"}},
		Overloads: []kernel.Overload{kernel.PerCall(func(call kernel.Call) kernel.Overload {
			const layout = "Mon Jan 02 15:04:05.000000 2006 MST"
			return kernel.Nullary(func() (string, error) { return call.Now().Time().In(call.Zone).Format(layout), nil })
		})},
	},
	{
		Name: "age", Volatility: kernel.Stable, Doc: "With one argument, the age at the start of today.",
		Examples: []kernel.Example{{SQL: "age(TIMESTAMP '2000-01-01') > INTERVAL '20 years'", Result: "t"}},
		Overloads: []kernel.Overload{
			ageToday(func(_ *types.WallClock, t types.Timestamp) types.Timestamp { return t }),
			ageToday((*types.WallClock).Local),
		},
	},
}

func transactionTime(env *kernel.Env) types.Timestamptz { return env.TransactionTime }

func startTime(name, doc string, read func(*kernel.Env) types.Timestamptz) kernel.Func {
	return kernel.Func{
		Name: name, Volatility: kernel.Stable, Doc: doc,
		Examples:  []kernel.Example{{SQL: name + "() > TIMESTAMPTZ 'epoch'", Result: "t"}},
		Overloads: readsEnv(read),
	}
}

func readsEnv(read func(*kernel.Env) types.Timestamptz) []kernel.Overload {
	return []kernel.Overload{kernel.PerCall(func(call kernel.Call) kernel.Overload {
		return kernel.Nullary(func() (types.Timestamptz, error) { return read(call.Env), nil }).AsTotal()
	})}
}

func ageToday[T moment](local func(*types.WallClock, T) types.Timestamp) kernel.Overload {
	return kernel.PerCall(func(call kernel.Call) kernel.Overload {
		clock := types.NewWallClock(call.Zone)
		return kernel.Strict1(func(t T) (types.Interval, error) {
			today, err := truncate(clock.Local(call.TransactionTime), types.UnitDay)
			if err != nil {
				return types.Interval{}, err
			}
			return age(today, local(clock, t))
		})
	})
}
