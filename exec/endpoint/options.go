package endpoint

import (
	"math"
	"slices"
	"strconv"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
)

// The options that are for the driver of a source or sink, whatever its connector.
const (
	RateLimit   = "rate_limit"
	IdleTimeout = "idle_timeout"
	MaxFuture   = "max_future"
	MaxFailures = "max_failures"
	PrimaryKey  = "primary_key"
	Snapshot    = "snapshot"
	MaxBacklog  = "max_backlog"
	OnBacklog   = "on_backlog"
)

var rateLimit = connectors.Option{Name: RateLimit, Doc: "The most rows a second."}

var sourceOptions = []connectors.Option{
	rateLimit,
	{Name: IdleTimeout, Doc: "How long a split may be silent before the watermark stops waiting for it."},
	{Name: MaxFuture, Doc: "How far ahead of the clock an event time may be."},
	{Name: MaxFailures, Default: "1000", Doc: "How many undecodable records in a row stop the source."},
}

// SourceOptions returns those that a connector's sources have for their driver. Posted rows have no driver.
func SourceOptions(spec *connectors.Spec) []connectors.Option {
	// To stop before a run of bad records keeps them only if they can be read again.
	isMoot := func(option connectors.Option) bool { return spec.Posted || spec.Fleeting && option.Name == MaxFailures }
	return slices.DeleteFunc(slices.Clone(sourceOptions), isMoot)
}

// SinkOptions are those that every sink has.
var SinkOptions = []connectors.Option{
	rateLimit,
	{Name: PrimaryKey, Fixed: true, Doc: "The columns that identify a row."},
	{Name: Snapshot, Fixed: true, OneOf: []string{"true", "false"}, Doc: "Whether to send the rows that exist."},
	{Name: MaxBacklog, Default: defaultBacklog, Doc: "How much may wait on disk to be delivered."},
	{Name: OnBacklog, Default: "pause", OneOf: []string{"pause", "fail"}, Doc: "What happens beyond max_backlog."},
}

// Limits is how a driver is to hold back a source or sink.
type Limits struct {
	// Paused is set by PAUSE, and by a rate of 0.
	Paused bool
	// Rate is the most rows a second, and Failures the longest run of undecodable records. 0 is no limit.
	Rate, Failures int
	// Backlog is the most bytes of log. Beyond it the sink is stopped if Expendable is set, and its inputs otherwise.
	Backlog    int64
	Expendable bool
}

const defaultBacklog = "10GiB"

// PausesEarly reports whether a sink would hold up its inputs at less than the default backlog.
func (l Limits) PausesEarly() bool {
	usual, _ := connectors.SizeOption(MaxBacklog, defaultBacklog) // it is valid
	return !l.Expendable && l.Backlog < usual
}

// LimitsOf reads the limits of a resolved connector.
func LimitsOf(c *catalog.Connector) (Limits, error) {
	l := Limits{Paused: c.Paused, Backlog: math.MaxInt64, Expendable: c.Options[OnBacklog] == "fail"}
	if text, given := c.Options[RateLimit]; given {
		rate, err := strconv.ParseInt(text, 10, 32)
		if err != nil || rate < -1 {
			return l, connectors.InvalidOption(RateLimit, text, "Give a whole number of rows a second, or -1 for no limit.")
		}
		l.Rate, l.Paused = max(int(rate), 0), l.Paused || rate == 0
	}
	if text, given := c.Options[MaxFailures]; given {
		const most = 100_000 // the run is held in memory until it ends
		failures, err := strconv.Atoi(text)
		if l.Failures = failures; err != nil || failures < 0 || failures > most {
			return l, connectors.InvalidOption(MaxFailures, text, "Give a number up to 100000, or 0 for no limit.")
		}
	}
	if text, given := c.Options[MaxBacklog]; given {
		var err error
		l.Backlog, err = connectors.SizeOption(MaxBacklog, text)
		return l, err
	}
	return l, nil
}

// IsPaused reports whether a source or sink is paused.
func (r Resolver) IsPaused(o *catalog.Object) bool {
	if resolved, err := r.Resolve(o); err == nil {
		o = resolved
	}
	limits, _ := LimitsOf(o.Connector) // they were checked when they were set
	return limits.Paused
}
