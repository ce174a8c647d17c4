package source

import (
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/exec/wall"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Tick is how often a watermark that follows the system's clock moves. Each move is a commit.
const Tick = 250 * time.Millisecond

// Timing is what time means to a source.
type Timing struct {
	Clock *wall.Clock
	// Column is the column of a Delivery that holds event time, or −1 if the rows carry none. A bad value or a NULL
	// there rejects the record for all.
	Column int
	// Zone is the one that the column's times are local to. It is nil if they are instants.
	Zone *time.Location
	// IdleTimeout, unless it is 0, is how long a silent split holds the watermark.
	IdleTimeout time.Duration
	// MaxFuture, if set, is how far ahead of the clock an event time may be.
	MaxFuture *time.Duration

	// Stamped lists the columns of a Delivery that hold proctime(). Progress fills them.
	Stamped []int
	// Trail gives the watermark that a value of proctime() implies. It is nil unless the watermark follows one.
	Trail func(stamp int64) int64
}

// fromNow returns what the column would hold for a moment ahead of the clock.
func (t *Timing) fromNow(ahead time.Duration) int64 {
	at := t.Clock.Now() + ahead.Microseconds()
	if t.Zone == nil {
		return at
	}
	return int64(types.NewWallClock(t.Zone).Local(types.Timestamptz(at)))
}

// isProctime reports whether a column is proctime(), which the binder allows in no larger expression.
func isProctime(c catalog.Column) bool { return c.Generated != nil && catalog.IsProctime(c.Generated) }

// readTiming fills in what the definition says of time.
func (s *Schema) readTiming() error {
	t, o := &s.timing, s.object
	t.Column = -1
	for i, c := range o.Columns {
		if isProctime(c) {
			t.Stamped = append(t.Stamped, s.places[i])
		}
	}
	switch w := o.Watermark; {
	case w == nil:
	case isProctime(o.Columns[w.Column]):
		t.Trail = s.trail(w.Expr)
	default:
		if t.Column = s.places[w.Column]; o.Columns[w.Column].Type.Kind == types.TimestampKind {
			t.Zone = s.env.Zone
		}
	}
	idle, err := s.duration(endpoint.IdleTimeout, time.Millisecond)
	if err != nil {
		return err
	} else if idle != nil {
		t.IdleTimeout = *idle
	}
	t.MaxFuture, err = s.duration(endpoint.MaxFuture, 0)
	return err
}

func (s *Schema) trail(watermark *expr.Expr) func(int64) int64 {
	return func(stamp int64) int64 {
		at := func(int) *expr.Expr { return expr.Literal(types.Timestamptz(stamp)) }
		implied, err := expr.Scalar(s.env, watermark.ReplaceColumns(at))
		if err != nil {
			return NoWatermark
		}
		return min(watermarksOf(implied)[0], stamp)
	}
}

// duration returns an option about event time, if it is given. A month counts as 30 days.
func (s *Schema) duration(name string, least time.Duration) (*time.Duration, error) {
	const day, longest = 24 * time.Hour, 100 * 366 * 24 * time.Hour
	text, given := s.object.Connector.Options[name]
	if !given {
		return nil, nil
	}
	if s.object.Watermark == nil {
		err := pgerr.New(pgerr.InvalidObjectDefinition, "option %q needs a watermark", name).
			Hintf("Add, for example, WATERMARK FOR at AS at - INTERVAL '5 seconds' after the columns.")
		return nil, &connectors.OptionError{Name: name, Err: err}
	}
	v, err := types.ParseInterval(text, types.IntervalKind.Type())
	length := (float64(v.Months)*30+float64(v.Days))*float64(day) + float64(v.Micros)*float64(time.Microsecond)
	if err != nil || length < float64(least) || length > float64(longest) {
		return nil, connectors.InvalidOption(name, text, "Use a positive interval of at most 100 years, such as '5 seconds'.")
	}
	return new(time.Duration(length).Round(time.Microsecond)), nil
}
