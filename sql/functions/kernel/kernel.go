// Package kernel is how a function is declared. An author writes the body for one row, and the
// adapters here (Strict1 and its relatives) supply the loop over columns, NULLs, constant arguments and
// errors that belong to a single row. A common function may add a Shortcut, which does a whole batch of
// ordinary values at once and leaves any other to the body.
package kernel

import (
	"context"
	"time"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

// Func declares a function or, if Name is a symbol, an operator. Several families may declare the same
// name; their overloads are resolved together.
type Func struct {
	Name       string
	Volatility Volatility
	Doc        string
	// Examples appear in the reference and run as tests.
	Examples  []Example
	Overloads []Overload
	// Named lists the parameters of a function whose arguments can be given by name.
	Named []Parameter
}

// Parameter is a name for an argument, and the literal that stands for it if it is left out.
type Parameter struct{ Name, Default string }

// Example is an expression and its result as text, in UTC.
type Example struct{ SQL, Result string }

// Volatility says what a result depends on besides the arguments.
type Volatility uint8

const (
	// Immutable results depend at most on the time zone, which a view fixes when it is created.
	Immutable Volatility = iota
	// Stable results depend on the session or the transaction.
	Stable
	// Volatile results can differ from call to call.
	Volatile
)

// Overload is a function's code for one list of argument types.
type Overload struct {
	// Args may hold Any, and both they and Result may be polymorphic: see AnyElement.
	Args []types.Kind
	// Variadic lets the last argument occur one or more times.
	Variadic bool
	Result   types.Kind
	// Total promises that no input fails, which lets the optimizer move the call.
	Total bool
	// Bind returns the kernel for one call site on one goroutine, so the kernel may keep state.
	Bind func(Call) Kernel
}

// Any, as an argument's kind, accepts a value of every type as it is.
const Any = types.Opaque

// Call describes a call site.
type Call struct {
	*Env
	Args   []types.Type
	Result types.Type
}

// Env is what functions may know of the statement that runs them. A view sets only Zone, Clock and Context.
type Env struct {
	Zone *time.Location
	// TransactionTime and StatementTime are when each began.
	TransactionTime, StatementTime types.Timestamptz
	Session                        Session
	// Clock gives microseconds since 1970. If it is nil, the system does.
	Clock func() int64
	// Context, unless it is nil, ends when the results are no longer wanted.
	Context context.Context
}

// Now returns the time of day.
func (e *Env) Now() types.Timestamptz {
	if e.Clock == nil {
		return types.TimestamptzOf(time.Now())
	}
	return types.Timestamptz(e.Clock())
}

// Session is the connection that runs a statement.
type Session interface {
	Database() string
	// User is the role whose rights apply, and SessionUser the session's own.
	User() string
	SessionUser() string
	// Schema returns the first schema on the search path that exists.
	Schema() (string, bool)
	Setting(name string) (string, error)
	ProcessID() int32
	// Sleep waits, and fails if the statement is cancelled meanwhile.
	Sleep(time.Duration) error
	// AdvanceClock and AdvanceWatermark move time on, and return once the effects have committed.
	AdvanceClock(by types.Interval) (types.Timestamptz, error)
	AdvanceWatermark(relation, to string) error
}

// Kernel computes a function for a number of rows. An argument of length 1 stands for every row. A row
// that fails is added to failures and is NULL in the result, which has exactly that many rows.
type Kernel func(args []*batch.Vector, rows int, failures *Failures) *batch.Vector

// Failure is an error that belongs to one row.
type Failure struct {
	Row int32
	Err error
}

// Failures lists the rows that failed.
type Failures []Failure

// Add records that a row failed.
func (f *Failures) Add(row int, err error) { *f = append(*f, Failure{int32(row), err}) }

// Cast declares a conversion. Its overload takes one argument.
type Cast struct {
	Context Context
	Overload
}

// Context is where a cast is applied without being written. Each includes those before it.
type Context uint8

// The contexts, as in pg_cast.
const (
	Implicit Context = iota
	Assignment
	Explicit
)

// PerCall builds an overload anew at each call site, for a body that needs the time zone, the result's
// modifier or state of its own, such as the pattern it compiled last. To learn the signature, it calls
// build once with an empty Call, which build must only capture.
func PerCall(build func(Call) Overload) Overload {
	overload := build(Call{Env: &Env{Zone: time.UTC}})
	overload.Bind = func(call Call) Kernel { return build(call).Bind(call) }
	return overload
}
