package eventtime

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // the machine may have no zones
)

// instant is microseconds since 1970. Windows are hours long, so that one stream also spans days and months.
type instant int64

const (
	hour = instant(time.Hour / time.Microsecond)
	// null stands for NULL among both times and numbers, and never is the watermark before the first event.
	null  = math.MinInt64
	never = instant(math.MinInt64 / 2)

	zoneName = "America/New_York"
)

// event is a row of a stream, and the window that it has been put in, if any.
type event struct {
	id, k, v       int64
	at, start, end instant
}

// absent pads an outer join.
var absent = event{null, null, null, null, null, null}

// stream is a table, which is one split, or a source with a split for each file.
type stream struct {
	name  string
	delay instant
	// marks are the watermarks of the splits.
	marks    []instant
	accepted []event
	late     int
}

func (s *stream) judge(split int, e event) {
	if e.at < s.marks[split] {
		s.late++
		return
	}
	s.accepted, s.marks[split] = append(s.accepted, e), max(s.marks[split], e.at-s.delay)
}

func (s *stream) watermark() instant { return slices.Min(s.marks) }

func (s *stream) advance(to instant) {
	for split, mark := range s.marks {
		s.marks[split] = max(mark, to)
	}
}

// world is all that the answers depend on.
type world struct {
	a, b *stream
	// tasks is a table whose rows are updated and deleted.
	tasks map[int64]event
	now   instant
	// zoned says that times are timestamptz, and zone is where their days begin.
	zoned bool
	zone  *time.Location
}

// both returns the watermark of what reads both streams.
func (w *world) both() instant { return min(w.a.watermark(), w.b.watermark()) }

func (w *world) local(t instant) time.Time { return time.UnixMicro(int64(t)).In(w.zone) }

// text writes a value as the server does, or gives ifNull.
func (w *world) text(value any, ifNull string) string {
	if value == int64(null) || value == instant(null) {
		return ifNull
	}
	t, isTime := value.(instant)
	switch {
	case !isTime:
		return fmt.Sprint(value)
	case w.zoned:
		return w.local(t).Format("2006-01-02 15:04:05.999999-07")
	}
	return w.local(t).Format("2006-01-02 15:04:05.999999")
}

// emitter takes a row of an answer, and whether the watermarks have closed it.
type emitter func(closed bool, cells ...any)

// recomputation gives the rows of a query.
type recomputation func(w *world, emit emitter)

// rows returns what a view holds, with or without EMIT ON WINDOW CLOSE.
func (w *world) rows(answer recomputation, onClose bool) (rows []string) {
	answer(w, func(closed bool, cells ...any) {
		if onClose && !closed {
			return
		}
		texts := make([]string, len(cells))
		for i, cell := range cells {
			texts[i] = w.text(cell, "")
		}
		rows = append(rows, strings.Join(texts, "|"))
	})
	return rows
}
