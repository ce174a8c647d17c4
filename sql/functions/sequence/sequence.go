// Package sequence declares the functions that read and move sequences. Each takes a sequence by its name, or by its
// identifier, which is what the binder makes of a name that is written out.
package sequence

import (
	"strings"

	"github.com/millrace-db/millrace/sql/functions/kernel"
)

// Session is what these functions need of a kernel.Session.
type Session interface {
	SequenceNamed(name string) (id int64, _ error)
	NextValue(id int64) (int64, error)
	CurrentValue(id int64) (int64, error)
	SetValue(id, value int64, called bool) error
	LastValue() (int64, error)
	// SerialSequence returns the name of the sequence that a column owns, or kernel.ErrNull.
	SerialSequence(table, column string) (string, error)
}

// TakesSequence reports whether a function's first argument is a sequence.
func TakesSequence(name string) bool {
	return name == "nextval" || name == "currval" || name == "setval"
}

// UsesSequence reports whether a function reads or moves a sequence.
func UsesSequence(name string) bool { return TakesSequence(name) || name == "lastval" }

// Funcs lists the family.
var Funcs = []kernel.Func{
	{
		Name: "nextval", Volatility: kernel.Volatile, Doc: "Moves a [sequence](sequences.md) on, and returns its new value.",
		Examples:  []kernel.Example{{SQL: "nextval(NULL)", Result: "NULL"}},
		Overloads: []kernel.Overload{reading(byName, Session.NextValue), reading(byID, Session.NextValue)},
	},
	{
		Name: "currval", Volatility: kernel.Volatile, Doc: "The value that this session last drew from a sequence.",
		Examples:  []kernel.Example{{SQL: "currval(NULL)", Result: "NULL"}},
		Overloads: []kernel.Overload{reading(byName, Session.CurrentValue), reading(byID, Session.CurrentValue)},
	},
	{
		Name: "lastval", Volatility: kernel.Volatile, Doc: "The value that this session last drew from any sequence.",
		Examples: []kernel.Example{{SQL: "pg_typeof(lastval())", Result: "bigint"}},
		Overloads: []kernel.Overload{kernel.PerCall(func(call kernel.Call) kernel.Overload {
			return kernel.Nullary(func() (int64, error) { return call.Session.(Session).LastValue() })
		})},
	},
	{
		Name: "setval", Volatility: kernel.Volatile,
		Doc:       "Sets and returns a sequence's last value or, if the third argument is false, its next.",
		Examples:  []kernel.Example{{SQL: "setval(NULL, 1)", Result: "NULL"}},
		Overloads: append(setting(byName), setting(byID)...),
	},
	{
		Name: "pg_get_serial_sequence", Volatility: kernel.Stable,
		Doc:      "The qualified name of the sequence that a table's column owns, or NULL.",
		Examples: []kernel.Example{{SQL: "pg_get_serial_sequence('pg_tables', 'tablename')", Result: "NULL"}},
		Overloads: []kernel.Overload{kernel.PerCall(func(call kernel.Call) kernel.Overload {
			return kernel.Strict2(func(table, column string) (string, error) {
				return call.Session.(Session).SerialSequence(table, column)
			})
		})},
	},
}

// finder gives the identifier of the sequence that an argument means. Each call site makes its own.
type finder[A string | int64] func(Session, A) (int64, error)

func byID() finder[int64] {
	return func(_ Session, id int64) (int64, error) { return id, nil }
}

// byName looks each name up once.
func byName() finder[string] {
	found := map[string]int64{}
	return func(s Session, name string) (id int64, err error) {
		if id = found[name]; id == 0 {
			id, err = s.SequenceNamed(name)
			found[strings.Clone(name)] = id
		}
		return id, err
	}
}

func reading[A string | int64](newFinder func() finder[A], read func(Session, int64) (int64, error)) kernel.Overload {
	return kernel.PerCall(func(call kernel.Call) kernel.Overload {
		find := newFinder()
		return kernel.Strict1(func(sequence A) (int64, error) {
			s := call.Session.(Session)
			id, err := find(s, sequence)
			if err != nil {
				return 0, err
			}
			return read(s, id)
		})
	})
}

func setting[A string | int64](newFinder func() finder[A]) []kernel.Overload {
	setter := func(call kernel.Call) func(A, int64, bool) (int64, error) {
		find := newFinder()
		return func(sequence A, value int64, called bool) (int64, error) {
			s := call.Session.(Session)
			id, err := find(s, sequence)
			if err != nil {
				return 0, err
			}
			return value, s.SetValue(id, value, called)
		}
	}
	return []kernel.Overload{
		kernel.PerCall(func(call kernel.Call) kernel.Overload {
			set := setter(call)
			return kernel.Strict2(func(sequence A, value int64) (int64, error) { return set(sequence, value, true) })
		}),
		kernel.PerCall(func(call kernel.Call) kernel.Overload { return kernel.Strict3(setter(call)) }),
	}
}
