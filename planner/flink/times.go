package flink

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/timegrid"
	"github.com/millrace-db/millrace/sql/types"
)

// checkZone refuses what would need a time zone. Flink's rules for those are not ours, nor need they stay the same.
func (t *translator) checkZone(kind types.Kind, construct string) {
	if kind == types.TimestamptzKind && !t.isUTC {
		t.refuseWith("Create the view after SET timezone = 'UTC'.", "%s, in a time zone other than UTC,", construct)
	}
}

// ofTime translates the functions of dates and timestamps. Units, patterns and intervals must be constants.
func (s scope) ofTime(e *expr.Expr) (term, bool) {
	if b, ok := binningOf(e); ok {
		if e.Calls("date_trunc") {
			s.checkZone(e.Type.Kind, describe(e))
		}
		s.checkGrid(b.grid, e.Type.Kind)
		return s.mapped(b.time, b.of), true
	}
	name := e.Function().Name
	if len(e.Args) != 2 || !slices.Contains([]string{"+", "-", "extract", "date_part", "date_trunc", "to_char"}, name) {
		return term{}, false
	}
	constant, time := e.Args[0], e.Args[1]
	if constant.Op != expr.Constant || logical.IsTime(constant.Type.Kind) {
		constant, time = time, constant
	}
	if name == "extract" || name == "date_part" {
		return s.extract(e, constant, time)
	}
	if constant.Op != expr.Constant || constant.IsNullConstant() || !logical.IsTime(time.Type.Kind) {
		return term{}, false
	}
	if name == "+" || name == "-" {
		return s.shift(e, constant, time)
	}
	s.checkZone(time.Type.Kind, describe(e))
	if name == "to_char" {
		pattern := printed(constant)
		if !plainPattern.MatchString(pattern) || strings.Contains(pattern, "SSSS") || strings.Contains(pattern, "DDD") {
			s.refuseWith("It takes YYYY, MM, DD, HH24, MI, SS, MS and US, with spaces and -:/., between.",
				"the to_char pattern %q", pattern)
		}
		return s.mapped(time, func(t string) string { return total("mr_to_char", t, quote(pattern)).value }), true
	}
	unit, _ := types.TimeUnitNamed(printed(constant))
	months := unit.Length().Months
	if !slices.Contains([]int32{1, 3, 12}, months) {
		s.refuse("date_trunc to the unit %q", printed(constant))
	}
	return s.mapped(time, func(t string) string { return total("mr_bin_months", t, fmt.Sprint(months)).value }), true
}

var plainPattern = regexp.MustCompile(`^(YYYY|MM|DD|HH24|MI|SS|MS|US|[-:/., ])+$`)

// mapped applies a function that cannot fail to a time, taken as a timestamp.
func (s scope) mapped(time *expr.Expr, f func(string) string) term {
	t := s.term(time)
	if time.Type.Kind == types.DateKind {
		t = after([]term{t}, partial("mr_midnight", t.value))
	}
	return term{f(t.value), t.failure}
}

func (s scope) shift(e, constant, time *expr.Expr) (term, bool) {
	if constant.Type.Kind == types.Int4 {
		days, t := printed(constant), s.term(time)
		if e.Calls("-") {
			days = "-(" + days + ")"
		}
		return after([]term{t}, partial("mr_add_days", t.value, days)), true
	}
	by, ok := logical.ConstantInterval(constant)
	if !ok || !timegrid.IsModest(by) {
		return term{}, false
	}
	if by.Months != 0 || by.Days != 0 {
		s.checkZone(time.Type.Kind, "adding days or months to a timestamptz")
	}
	months, micros := int64(by.Months), timegrid.Micros(types.Interval{Days: by.Days, Micros: by.Micros})
	if e.Calls("-") {
		months, micros = -months, -micros
	}
	t := s.mapped(time, func(t string) string { return t })
	shifted := partial("mr_shift", t.value, fmt.Sprint(months), fmt.Sprint(micros))
	if s.isMatching { // Interval joins are worth it that a time beyond the range matches nothing.
		shifted.failure = ""
	}
	return after([]term{t}, shifted), true
}

var (
	dateFields = []string{"year", "quarter", "month", "week", "day", "doy", "dow", "isodow"}
	timeFields = []string{"hour", "minute", "second", "epoch"}
)

func (s scope) extract(e, constant, time *expr.Expr) (t term, ok bool) {
	if constant.Op != expr.Constant || constant.IsNullConstant() {
		return t, false
	}
	field, kind := strings.ToLower(printed(constant)), time.Type.Kind
	switch {
	case field == "epoch" && time.Calls("-") && len(time.Args) == 2 && family(time.Args[1].Type.Kind) == "timestamp":
		ends := s.terms(time.Args)
		t = after(ends, partial("mr_seconds_between", valuesOf(ends)...))
	case !logical.IsTime(kind):
		return t, false
	case slices.Contains(dateFields, field) || slices.Contains(timeFields, field) && kind != types.DateKind:
		if field != "epoch" {
			s.checkZone(kind, describe(e))
		}
		t = s.mapped(time, func(t string) string { return total("mr_extract", quote(field), t).value })
	default:
		s.refuse("extracting %q from a %s", field, kind)
	}
	if e.Type.Kind == types.Float8 {
		t.value = total("mr_parse_float", t.value).value
	}
	return t, true
}

// binning is a call that gives an edge of the tumbling window that a time is in.
type binning struct {
	time *expr.Expr
	grid timegrid.Grid
	edge string
}

func binningOf(e *expr.Expr) (binning, bool) {
	m, ok := logical.MappingOf(e)
	if !ok || m.Grain == 0 || e.Type.Kind != m.Time().Type.Kind {
		return binning{}, false
	}
	b := binning{time: m.Time(), edge: windowStart}
	switch name := e.Function().Name; name {
	case "date_trunc":
		unit, _ := types.TimeUnitNamed(printed(e.Args[0]))
		if b.grid.Size = unit.Length(); b.grid.Size.Days == 7 {
			b.grid.Offset.Days = 4 // to the first Monday
		}
		ok = len(e.Args) == 2 && b.grid.Size.Months == 0
	case "date_bin":
		width, _ := logical.ConstantInterval(e.Args[0])
		origin := batch.Times(e.Args[2].Vector())[0]
		if ok = width.Months == 0 && m.Grain > 0 && types.Timestamp(origin).IsFinite(); ok {
			b.grid.Size.Micros, b.grid.Offset.Micros = m.Grain, origin%m.Grain
		}
	case windowStart, windowEnd:
		slide, _ := logical.ConstantInterval(e.Args[1])
		b.grid.Size, _ = logical.ConstantInterval(e.Args[2])
		b.grid.Offset, _ = logical.ConstantInterval(e.Args[3])
		b.edge, ok = name, slide == b.grid.Size && m.Grain > 0
	default:
		ok = false
	}
	b.grid.Slide = b.grid.Size
	return b, ok
}

func (b binning) of(time string) string {
	start := total("mr_bin", time, fmt.Sprint(timegrid.Micros(b.grid.Size)), fmt.Sprint(timegrid.Micros(b.grid.Offset)))
	if b.edge == windowStart {
		return start.value
	}
	return total("mr_shift", start.value, "0", fmt.Sprint(timegrid.Micros(b.grid.Size))).value
}
