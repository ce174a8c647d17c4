package timegrid

import (
	"time"

	"github.com/millrace-db/millrace/sql/types"
)

// Window is the times from Start up to End.
type Window struct{ Start, End int64 }

// Finder finds the windows that hold a time. It belongs to one goroutine.
type Finder struct {
	Grid
	clock *types.WallClock
	// found holds the windows of every time in steady. Times mostly come in order, so it is rarely worked out.
	found  []Window
	steady Window
}

// NewFinder returns a finder for times of a kind, given a grid that has been checked.
func NewFinder(g Grid, kind types.Kind, zone *time.Location) *Finder {
	if kind != types.TimestamptzKind || !g.followsCalendar() {
		zone = time.UTC
	}
	return &Finder{Grid: g, clock: types.NewWallClock(zone)}
}

// Holding returns the windows that hold a time, good until the next call. An infinity is a window of its own.
func (f *Finder) Holding(t int64) ([]Window, error) {
	if f.steady.Start <= t && t < f.steady.End {
		return f.found, nil
	}
	f.found, f.steady = f.found[:0], Window{}
	if !types.Timestamp(t).IsFinite() {
		return append(f.found, Window{t, t}), nil
	}
	i, w, ended, err := f.first(t)
	steady := Window{ended, w.End}
	for ; err == nil && w.Start <= t; w, err = f.window(i) {
		f.found, steady.Start, i = append(f.found, w), max(steady.Start, w.Start), i+1
	}
	if err == nil {
		f.steady = Window{steady.Start, min(steady.End, w.Start)}
	}
	return f.found, err
}

// First returns the first window that ends after a time.
func (f *Finder) First(t int64) (Window, error) {
	if !types.Timestamp(t).IsFinite() {
		return Window{t, t}, nil
	}
	_, w, _, err := f.first(t)
	return w, err
}

// first also returns the window's number, and the end of the one before.
func (f *Finder) first(t int64) (i int64, w Window, ended int64, err error) {
	// Where the clocks change, the guess can be out by one in either direction.
	for i = f.guess(t); err == nil; i-- {
		if w, err = f.window(i); w.End <= t {
			break
		}
	}
	for err == nil && w.End <= t {
		i, ended = i+1, w.End
		w, err = f.window(i)
	}
	return i, w, ended, err
}

// guess returns the number of the last window that has ended by a time, going by what the clocks show.
func (f *Finder) guess(t int64) int64 {
	local := f.clock.Local(types.Timestamptz(t))
	if !f.inMonths() {
		slides, rest := types.FloorDivide(int64(local), Micros(f.Slide))
		more, _ := types.FloorDivide(rest-Micros(f.Offset)-Micros(f.Size), Micros(f.Slide))
		return slides + more
	}
	year, month, _ := local.Date().Civil()
	months := int64(year-1970)*types.MonthsPerYear + int64(month-1)
	i, _ := types.FloorDivide(months-int64(f.Offset.Months+f.Size.Months), int64(f.Slide.Months))
	return i
}

func (f *Finder) window(i int64) (w Window, err error) {
	if w.Start, err = f.edge(i, types.Interval{}); err == nil {
		w.End, err = f.edge(i, f.Size)
	}
	return w, err
}

// edge returns the time that is some way into a window.
func (f *Finder) edge(i int64, into types.Interval) (int64, error) {
	since := types.Interval{Micros: Micros(f.Offset) + Micros(into)}
	local := types.Timestamp(i * Micros(f.Slide))
	if f.inMonths() {
		months := int32(i)*f.Slide.Months + f.Offset.Months + into.Months
		local, since = 0, types.Interval{Months: months, Days: f.Offset.Days, Micros: f.Offset.Micros}
	} else if (local < 0) != (i < 0) {
		return 0, types.ErrTimestampRange
	}
	local, err := local.Add(since)
	if err != nil {
		return 0, err
	}
	t, err := f.clock.Instant(local)
	return int64(t), err
}
