package logical

import (
	"slices"
	"time"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/timegrid"
	"github.com/millrace-db/millrace/sql/types"
)

// IsTime reports whether a column of a kind can have a watermark.
func IsTime(kind types.Kind) bool {
	return kind == types.TimestampKind || kind == types.TimestamptzKind || kind == types.DateKind
}

// IsClock reports whether e is now(), under any of its names.
func IsClock(e *expr.Expr) bool {
	return len(e.Args) == 0 &&
		slices.ContainsFunc([]string{"now", "transaction_timestamp", "statement_timestamp"}, e.Calls)
}

// Mapping is a function that takes one time to another and keeps their order, or nearly.
type Mapping struct {
	call *expr.Expr
	// place is that of the time among the arguments. The others are constants.
	place int
	// Shift is set if the function only adds an interval.
	Shift *types.Interval
	// Grain is about the length of the windows to which it rounds, if it does.
	Grain int64
	// wavers says that the result can step back, by a day at most, where clocks change or a short month ends.
	wavers bool
}

// MappingOf returns the function that e applies, if it is a Mapping.
func MappingOf(e *expr.Expr) (m Mapping, ok bool) {
	f := e.Function()
	m = Mapping{call: e, place: slices.IndexFunc(e.Args, func(arg *expr.Expr) bool { return arg.Op != expr.Constant })}
	if f == nil || m.place < 0 || !IsTime(e.Type.Kind) || !IsTime(m.Time().Type.Kind) {
		return m, false
	}
	for i, arg := range e.Args {
		if i != m.place && (arg.Op != expr.Constant || arg.IsNullConstant()) {
			return m, false
		}
	}
	from, to := m.Time().Type.Kind, e.Type.Kind
	switch f.Name {
	case "+", "-":
		return m.asShift(f.Name == "-"), true
	case "cast", "date", "timezone":
		if m.wavers = from != to && from != types.DateKind && to != types.DateKind; to == types.DateKind {
			m.Grain = types.MicrosPerDay
		}
		return m, true
	case "date_trunc":
		unit, ok := types.TimeUnitNamed(e.Args[0].Vector().StringAt(0))
		m.Grain = timegrid.Micros(unit.Length())
		return m, ok
	case "date_bin", "window_start", "window_end":
		width, ok := ConstantInterval(e.Args[1-min(m.place, 1)])
		m.Grain = timegrid.Micros(width)
		// A later origin can give an earlier bin.
		return m, ok && m.place < 2
	}
	return m, false
}

func (m Mapping) asShift(subtracts bool) Mapping {
	shift, ok := ConstantInterval(m.call.Args[1-m.place])
	var err error
	if subtracts {
		shift, err = shift.Neg()
	}
	if ok && err == nil && m.call.Type.Kind == m.Time().Type.Kind {
		m.Shift, m.wavers = &shift, varies(shift, m.call.Type.Kind)
	}
	return m
}

// varies reports whether the length of an interval depends on the time that it is added to.
func varies(v types.Interval, kind types.Kind) bool {
	return v.Months != 0 || v.Days != 0 && kind == types.TimestamptzKind
}

// Stretch returns the least and the most microseconds that adding an interval can move a time by.
func Stretch(v types.Interval, kind types.Kind) (least, most int64) {
	var slack int64
	if varies(v, kind) {
		slack = (1 + 2*int64(max(v.Months, -v.Months))) * types.MicrosPerDay
	}
	return timegrid.Micros(v) - slack, timegrid.Micros(v) + slack
}

// Time returns the argument that the function maps.
func (m Mapping) Time() *expr.Expr { return m.call.Args[m.place] }

// Apply returns the function of another time.
func (m Mapping) Apply(time *expr.Expr) *expr.Expr {
	call := *m.call
	call.Args = slices.Clone(call.Args)
	call.Args[m.place] = time
	return &call
}

// floor returns the least that the function gives for any time from one on.
func (m Mapping) floor(time *expr.Expr) *expr.Expr {
	if !m.wavers {
		return m.Apply(time)
	}
	const day = types.MicrosPerDay
	return least(m.Apply(time), Shifted(m.Apply(Shifted(time, types.Interval{Micros: day})), types.Interval{Micros: -day}))
}

// Shifted returns a timestamp or timestamptz plus an interval.
func Shifted(time *expr.Expr, by types.Interval) *expr.Expr {
	if by == (types.Interval{}) {
		return time
	}
	plus, _ := functions.ResolveOperator("+", []types.Kind{time.Type.Kind, types.IntervalKind}) // it exists for both
	return expr.Apply(plus, time, expr.Literal(by))
}

// shiftedFloor returns the least that adding an interval gives for any time from one on.
func shiftedFloor(time *expr.Expr, by types.Interval) *expr.Expr {
	if m, ok := MappingOf(Shifted(time, by)); ok && varies(by, time.Type.Kind) {
		return m.floor(time)
	}
	return Shifted(time, by)
}

// WindowEdge returns window_start or window_end of a time.
func WindowEdge(name string, time *expr.Expr, g timegrid.Grid) *expr.Expr {
	kinds := []types.Kind{time.Type.Kind, types.IntervalKind, types.IntervalKind, types.IntervalKind}
	edge, _ := functions.ResolveFunc(name, kinds) // it exists for timestamp and timestamptz
	return expr.Apply(edge, time, expr.Literal(g.Slide), expr.Literal(g.Size), expr.Literal(g.Offset))
}

// least returns the earliest of some times, each named once however often joins and unions repeat it.
func least(times ...*expr.Expr) *expr.Expr {
	var distinct []*expr.Expr
	for _, time := range times {
		parts := []*expr.Expr{time}
		if time.Op == expr.Least {
			parts = time.Args
		}
		for _, part := range parts {
			if !slices.ContainsFunc(distinct, part.Equal) {
				distinct = append(distinct, part)
			}
		}
	}
	if len(distinct) == 1 {
		return distinct[0]
	}
	return &expr.Expr{Op: expr.Least, Type: distinct[0].Type, Args: distinct}
}

// ConstantInterval returns the value of an expression, which may be nil, if that is an interval and reads nothing.
func ConstantInterval(e *expr.Expr) (types.Interval, bool) {
	if v := constantValue(e); v != nil && v.Kind == types.IntervalKind {
		return batch.Fixed[types.Interval](v)[0], true
	}
	return types.Interval{}, false
}

// constantValue returns nil unless e always has one value, and that is not NULL.
func constantValue(e *expr.Expr) *batch.Vector {
	if e == nil || !e.IsFixed() {
		return nil
	}
	v, err := expr.Scalar(&expr.Env{Env: kernel.Env{Zone: time.UTC}}, e)
	if err != nil || v.IsNull(0) {
		return nil
	}
	return v
}
