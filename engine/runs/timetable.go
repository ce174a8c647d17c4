package runs

import (
	"sync"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/wall"
	"github.com/millrace-db/millrace/sql/types"
)

// Timetable starts jobs when they are due. A time that passes while it is not kept is not made up for.
type Timetable struct {
	clock *wall.Clock
	// jobs lists them as they are now, and start must not wait.
	jobs  func() []*catalog.Object
	start func(job *catalog.Object)
	wake  chan struct{}

	mu       sync.Mutex
	bookings map[catalog.ID]booking
}

type booking struct {
	schedule, zone string
	due            time.Time
}

// NewTimetable returns one that is empty until it is reviewed.
func NewTimetable(clock *wall.Clock, jobs func() []*catalog.Object, start func(*catalog.Object)) *Timetable {
	return &Timetable{clock: clock, jobs: jobs, start: start, wake: make(chan struct{}, 1)}
}

// Keep follows the clock until stop is closed.
func (t *Timetable) Keep(stop <-chan struct{}) {
	for {
		select {
		case <-t.clock.Alarm(t.review()):
		case <-t.wake:
		case <-stop:
			return
		}
	}
}

// Review takes in a change to the jobs, or a move of a manual clock, before it returns.
func (t *Timetable) Review() {
	if t.review() == wall.Never {
		return
	}
	select {
	case t.wake <- struct{}{}:
	default:
	}
}

// review starts what is due, and returns when it is next needed.
func (t *Timetable) review() (soonest int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	soonest = wall.Never
	now, bookings := time.UnixMicro(t.clock.Now()), map[catalog.ID]booking{}
	for _, job := range t.jobs() {
		if job.Duty.Schedule == "" || job.Duty.Paused {
			continue
		}
		b := t.bookings[job.ID]
		isBooked := b.schedule == job.Duty.Schedule && b.zone == job.Zone
		if isBooked && !b.due.After(now) {
			t.start(job)
			isBooked = false
		}
		if !isBooked {
			b = book(job, now)
		}
		if !b.due.IsZero() {
			bookings[job.ID], soonest = b, min(soonest, b.due.UnixMicro())
		}
	}
	t.bookings = bookings
	return soonest
}

// book leaves the time zero for a job that will not be due again.
func book(job *catalog.Object, now time.Time) booking {
	b := booking{schedule: job.Duty.Schedule, zone: job.Zone}
	if zone, err := types.LoadZone(job.Zone); err == nil {
		b.due, _ = Next(b.schedule, now.In(zone))
	}
	return b
}

// Due returns when a job will next start, or the zero time.
func (t *Timetable) Due(job catalog.ID) time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.bookings[job].due
}
