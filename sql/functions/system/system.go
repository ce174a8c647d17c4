// Package system declares the functions that describe the server and the session, and those that move time. A
// view, which has no session, cannot hold them.
package system

import (
	"slices"
	"time"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// version starts as PostgreSQL's does, because drivers parse it to learn what they may ask.
const version = "PostgreSQL 15.0 (Millrace)"

// Funcs lists the family.
var Funcs = slices.Concat(sessionFuncs, timeFuncs, schemaFuncs)

// schemaFuncs are those in Schema that do not move time.
var schemaFuncs = append([]kernel.Func{planChanges, inferColumns, pipelineSQL, exportPipeline}, examiningFuncs...)

var sessionFuncs = []kernel.Func{
	fact("version", "The version of PostgreSQL that Millrace answers as.",
		kernel.Example{SQL: "left(version(), 13)", Result: "PostgreSQL 15"},
		func(kernel.Session) (string, error) { return version, nil }),
	nameFact("current_database", "The name of the session's database.",
		kernel.Example{SQL: "current_database() <> ''", Result: "t"},
		func(s kernel.Session) (string, error) { return s.Database(), nil }),
	nameFact("current_schema", "The first schema on the search path that exists, or NULL.",
		kernel.Example{SQL: "current_schema()", Result: "public"}, currentSchema),
	nameFact("current_user", "The name of the user whose rights apply.",
		kernel.Example{SQL: "current_user = session_user", Result: "t"}, user),
	nameFact("session_user", "The name of the user who connected.",
		kernel.Example{SQL: "session_user <> ''", Result: "t"},
		func(s kernel.Session) (string, error) { return s.SessionUser(), nil }),
	fact("pg_backend_pid", "The number that identifies the session.",
		kernel.Example{SQL: "pg_backend_pid() IS NOT NULL", Result: "t"},
		func(s kernel.Session) (int32, error) { return s.ProcessID(), nil }),
	{
		Name: "current_setting", Volatility: kernel.Stable,
		Doc: "The value of a setting. If the second argument is true, an unknown setting gives NULL.",
		Examples: []kernel.Example{
			{SQL: "current_setting('server_encoding')", Result: "UTF8"},
			{SQL: "current_setting('no_such_setting', true)", Result: "NULL"},
		},
		Overloads: []kernel.Overload{
			kernel.PerCall(func(call kernel.Call) kernel.Overload {
				return kernel.Strict1(func(name string) (string, error) { return call.Session.Setting(name) })
			}),
			kernel.PerCall(func(call kernel.Call) kernel.Overload {
				return kernel.Strict2(func(name string, missingOK bool) (string, error) {
					return optionalSetting(call.Session, name, missingOK)
				})
			}),
		},
	},
	{
		Name: "pg_sleep", Volatility: kernel.Volatile, Doc: "Waits that many seconds, and returns empty text.",
		Examples: []kernel.Example{{SQL: "length(pg_sleep(0.001)::text)", Result: "0"}},
		Overloads: []kernel.Overload{kernel.PerCall(func(call kernel.Call) kernel.Overload {
			return kernel.Strict1(func(seconds float64) (string, error) { return "", sleep(call.Session, seconds) })
		})},
	},
}

// longestSleep keeps a duration from overflowing.
const longestSleep = 100 * 365 * 24 * time.Hour

func sleep(s kernel.Session, seconds float64) error {
	switch {
	case s == nil:
		return pgerr.Unsupported("pg_sleep in a materialized view or sink")
	case seconds > 0:
		return s.Sleep(time.Duration(min(seconds, longestSleep.Seconds()) * float64(time.Second)))
	}
	return nil
}

// fact declares a function of no arguments that reads the session.
func fact[R string | int32](
	name, doc string, example kernel.Example, read func(kernel.Session) (R, error),
) kernel.Func {
	overload := kernel.PerCall(func(call kernel.Call) kernel.Overload {
		return kernel.Nullary(func() (R, error) { return read(call.Session) }).AsTotal()
	})
	return kernel.Func{
		Name: name, Volatility: kernel.Stable, Doc: doc,
		Examples: []kernel.Example{example}, Overloads: []kernel.Overload{overload},
	}
}

// nameFact is fact for a result of type name.
func nameFact(name, doc string, example kernel.Example, read func(kernel.Session) (string, error)) kernel.Func {
	f := fact(name, doc, example, read)
	f.Overloads[0] = giving(types.NameKind, f.Overloads[0])
	return f
}

// giving is Overload.Returning for the adapters that take a result's kind from its Go type.
func giving(kind types.Kind, o kernel.Overload) kernel.Overload {
	bind := o.Bind
	o.Result, o.Bind = kind, func(call kernel.Call) kernel.Kernel {
		compute := bind(call)
		return func(args []*batch.Vector, rows int, failures *kernel.Failures) *batch.Vector {
			result := compute(args, rows, failures)
			result.Kind = kind
			return result
		}
	}
	return o
}

func user(s kernel.Session) (string, error) { return s.User(), nil }

func currentSchema(s kernel.Session) (string, error) {
	if schema, ok := s.Schema(); ok {
		return schema, nil
	}
	return "", kernel.ErrNull
}

func optionalSetting(s kernel.Session, name string, missingOK bool) (string, error) {
	value, err := s.Setting(name)
	if missingOK && pgerr.Is(err, pgerr.UndefinedObject) {
		return "", kernel.ErrNull
	}
	return value, err
}
