package format

import (
	"cmp"
	"strings"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/functions/datetime"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var (
	errBareTime = pgerr.New(pgerr.InvalidDatetimeFormat, "a bare number has no unit of time").
			Hintf("Add the option epoch_unit: 's', 'ms', 'us' or 'ns' since 1970, or 'excel' for a spreadsheet's days.")
	errBareClock = pgerr.New(pgerr.InvalidDatetimeFormat, "a bare number is not a time of day").
			Hintf("Write it like 08:15:00.")
	errAmbiguousZone = pgerr.New(pgerr.InvalidDatetimeFormat, "the zone could be east or west of Greenwich").
				Hintf(`If + means east, add an option such as timestamp_format = 'YYYY-MM-DD HH24:MI "GMT"TZH:TZM'.`)
	errEpochRange = pgerr.New(pgerr.DatetimeFieldOverflow, "the time is out of range").
			Hintf("Check the option epoch_unit.")
)

// epoch is a way of counting time.
type epoch struct {
	// A count is multiplied by ticks and rounded, which gives a number of steps of so many microseconds.
	ticks types.Numeric
	step  int64
	// origin is the time of count zero. Counts that give a time before earliest are refused.
	origin, earliest types.Timestamp
	// local says that it counts on a wall clock, and not in UTC.
	local bool
}

var (
	yearOne   = midnight(1, 1, 1)
	year10000 = midnight(10000, 1, 1)
	epochs    = map[string]*epoch{
		"s": unixEpoch(1e6, 0), "ms": unixEpoch(1e3, 0), "us": unixEpoch(1, 0), "ns": unixEpoch(1, 3),
		// Spreadsheets keep time to the millisecond, and disagree about the days before March 1900.
		"excel": {
			ticks: types.NumericFromInt(types.MicrosPerDay / 1000), step: 1000,
			origin: midnight(1899, 12, 30), earliest: midnight(1900, 3, 1), local: true,
		},
	}
)

func unixEpoch(micros int64, scale int32) *epoch {
	return &epoch{ticks: types.NumericFromScaled(micros, scale), step: 1, origin: midnight(1970, 1, 1), earliest: yearOne}
}

func midnight(year, month, day int) types.Timestamp {
	return types.Timestamp(types.EpochDays(year, month, day) * types.MicrosPerDay)
}

// read refuses years past 9999, which is what too coarse a unit gives.
func (e *epoch) read(text string) (types.Timestamp, error) {
	count, err := types.ParseNumeric(text)
	if err == nil {
		count, err = count.Mul(e.ticks)
	}
	var steps int64
	if err == nil {
		steps, err = types.NumericToInt[int64](count)
	}
	if err != nil || steps < int64(e.earliest-e.origin)/e.step || steps >= int64(year10000-e.origin)/e.step {
		return 0, errEpochRange
	}
	return e.origin + types.Timestamp(steps*e.step), nil
}

// layout is the pattern that an option gives.
type layout struct {
	*datetime.Layout
	option string
	// shadowsISO says that it reads what looks like an ISO date as another day.
	shadowsISO bool
}

func newLayout(option string, given map[string]string) (l layout, err error) {
	pattern, ok := given[option]
	if !ok {
		return l, nil
	}
	if l.Layout, err = datetime.NewLayout(pattern); err != nil {
		return l, connectors.InvalidOption(option, pattern,
			"Write a pattern of to_timestamp, such as 'DD.MM.YYYY HH24:MI:SS': "+pgerr.From(err).Message+".")
	}
	probe, _, _, err := l.Read("2001-02-03")
	l.option, l.shadowsISO = option, err == nil && probe != midnight(2001, 2, 3)
	return l, nil
}

// timeNotation is how a source writes dates and timestamps. The zero value of each part stands for no option.
type timeNotation struct {
	order             dateOrder
	dates, timestamps layout
	epoch             *epoch
	zone              *time.Location
}

func newTimeNotation(given map[string]string) (n timeNotation, err error) {
	n.order, n.epoch = dateOrder(given["date_order"]), epochs[given["epoch_unit"]]
	dates, dateErr := newLayout("date_format", given)
	timestamps, timestampErr := newLayout("timestamp_format", given)
	n.dates, n.timestamps = dates, cmp.Or(timestamps, dates)
	if name, ok := given["timezone"]; ok {
		n.zone, err = loadZone(name)
	}
	return n, cmp.Or(dateErr, timestampErr, err)
}

func (n *timeNotation) layoutOf(kind types.Kind) *layout {
	if kind == types.DateKind {
		return &n.dates
	}
	return &n.timestamps
}

// respell tries the column's pattern first. What does not fit that may still be in ISO form or a count, since one
// source's columns often differ.
func (n *timeNotation) respell(buffer *[]byte, kind types.Kind, text string) (string, error) {
	l := n.layoutOf(kind)
	var misfit error
	if l.Layout != nil {
		if misfit = l.write(buffer, kind, text); misfit == nil {
			return borrow(*buffer), nil
		}
	}
	switch {
	case startsISO(text) && !l.shadowsISO:
		return text, nil
	case n.epoch != nil && isNumber(text):
		return n.respellCount(buffer, kind, text)
	case misfit != nil:
		return "", pgerr.New(pgerr.InvalidDatetimeFormat, "it does not fit %s: %s", l.option, pgerr.From(misfit).Message)
	case isNumber(text) && !isBasicDate(text):
		return "", errBareTime
	}
	return n.order.respell(buffer, text)
}

// write drops an offset unless the column has a time zone, as a literal's is dropped.
func (l *layout) write(buffer *[]byte, kind types.Kind, text string) error {
	local, offset, hasOffset, err := l.Read(text)
	switch {
	case err != nil:
		return cmp.Or(types.CheckText(text), err)
	case hasOffset && kind == types.TimestamptzKind:
		*buffer = append((local - types.Timestamp(offset)).AppendText((*buffer)[:0]), 'Z')
	default:
		*buffer = local.AppendText((*buffer)[:0])
	}
	return nil
}

// respellCount gives a column without a time zone the time in the option's zone, or else in UTC.
func (n *timeNotation) respellCount(buffer *[]byte, kind types.Kind, text string) (string, error) {
	t, err := n.epoch.read(text)
	if err != nil {
		return "", err
	}
	if !n.epoch.local && kind != types.TimestamptzKind && n.zone != nil {
		t = types.NewWallClock(n.zone).Local(types.Timestamptz(t))
	}
	if *buffer = t.AppendText((*buffer)[:0]); !n.epoch.local {
		*buffer = append(*buffer, 'Z')
	}
	return borrow(*buffer), nil
}

// startsISO reports whether text starts with a year of four digits and a dash.
func startsISO(text string) bool {
	return len(text) >= len("2006-01-02") && text[4] == '-' &&
		isDigit(text[0]) && isDigit(text[1]) && isDigit(text[2]) && isDigit(text[3])
}

// isBasicDate reports whether a number has the form of 20240301.
func isBasicDate(text string) bool {
	return len(text) == len("20060102") && !strings.ContainsAny(text, "-.eE")
}
