package system

import (
	"strings"
	"time"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Controller is a kernel.Session that can change its settings, and interrupt other sessions.
type Controller interface {
	// SetConfig returns the value as SHOW would. A nil one resets the setting.
	SetConfig(name string, value *string, local bool) (string, error)
	CancelProcess(id int32) (found bool, _ error)
	// TerminateProcess waits for the session to end, if it is given the patience.
	TerminateProcess(id int32, patience time.Duration) (done bool, _ error)
}

// ControlFuncs lists the functions that act on sessions.
var ControlFuncs = []kernel.Func{
	{
		Name: "set_config", Volatility: kernel.Volatile,
		Doc:      "Changes a setting as SET does, or if the third argument is true as SET LOCAL does. Returns the new value.",
		Examples: []kernel.Example{{SQL: "set_config('lock_timeout', '2000', true)", Result: "2s"}},
		Overloads: []kernel.Overload{kernel.PerCall(func(call kernel.Call) kernel.Overload {
			return kernel.Rowwise(func(out *batch.Builder, args []types.Datum) error {
				return setConfig(call.Session, out, args[0], args[1], args[2])
			}, types.Text, types.Text, types.Text, types.Bool)
		})},
	},
	{
		Name: "pg_cancel_backend", Volatility: kernel.Volatile,
		Doc:      "Cancels the statement that a session is running. If there is no such session, it warns and returns false.",
		Examples: []kernel.Example{{SQL: "pg_cancel_backend(NULL)", Result: "NULL"}},
		Overloads: []kernel.Overload{kernel.PerCall(func(call kernel.Call) kernel.Overload {
			return kernel.Strict1(func(id int32) (bool, error) { return cancel(call.Session, id) })
		})},
	},
	{
		Name: "pg_terminate_backend", Volatility: kernel.Volatile,
		Doc:      "Ends a session. Given milliseconds, it waits that long for the end, and returns whether that came.",
		Examples: []kernel.Example{{SQL: "pg_terminate_backend(NULL)", Result: "NULL"}},
		Overloads: []kernel.Overload{
			kernel.PerCall(func(call kernel.Call) kernel.Overload {
				return kernel.Strict1(func(id int32) (bool, error) { return terminate(call.Session, id, 0) })
			}),
			kernel.PerCall(func(call kernel.Call) kernel.Overload {
				return kernel.Strict2(func(id int32, wait int64) (bool, error) { return terminate(call.Session, id, wait) })
			}),
		},
	},
}

func controllerOf(s kernel.Session, function string) (Controller, error) {
	if c, ok := s.(Controller); ok {
		return c, nil
	}
	return nil, pgerr.Unsupported("%s outside a session", function)
}

func setConfig(s kernel.Session, out *batch.Builder, name, value, local types.Datum) error {
	c, err := controllerOf(s, "set_config")
	switch {
	case err != nil:
		return err
	case name.Null:
		return pgerr.New(pgerr.NullValueNotAllowed, "SET requires parameter name")
	}
	// A datum's bytes are borrowed, and a setting lasts.
	var text *string
	if !value.Null {
		text = new(strings.Clone(value.Stored))
	}
	shown, err := c.SetConfig(strings.Clone(name.Stored), text, !local.Null && types.ValueOf[bool](local))
	if err == nil {
		out.AppendString(shown)
	}
	return err
}

func cancel(s kernel.Session, id int32) (bool, error) {
	c, err := controllerOf(s, "pg_cancel_backend")
	if err != nil {
		return false, err
	}
	return c.CancelProcess(id)
}

func terminate(s kernel.Session, id int32, milliseconds int64) (bool, error) {
	c, err := controllerOf(s, "pg_terminate_backend")
	switch {
	case err != nil:
		return false, err
	case milliseconds < 0:
		return false, pgerr.New(pgerr.NumericValueOutOfRange, `"timeout" must not be negative`)
	}
	return c.TerminateProcess(id, time.Duration(min(milliseconds, longestSleep.Milliseconds()))*time.Millisecond)
}
