package runs

import (
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/millrace-db/millrace/sql/pgerr"
)

var cronParser = cron.NewParser(
	cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor)

// Next returns when a schedule is first due after a moment, by the calendar of that moment's zone.
func Next(schedule string, after time.Time) (time.Time, error) {
	invalid := pgerr.New(pgerr.InvalidParameterValue, "invalid schedule %q", schedule).
		Hintf("Give minute, hour, day, month and weekday, as in '30 2 * * MON-FRI', or '@hourly', or '@every 10m'.")
	if strings.Contains(schedule, "=") {
		return time.Time{}, invalid.Hintf("A schedule is in the time zone that the session has when the job is created.")
	}
	if every, ok := strings.CutPrefix(schedule, "@every "); ok {
		if period, err := time.ParseDuration(every); err != nil || period <= 0 || period%time.Second != 0 {
			return time.Time{}, invalid.Detailf("The period must be a whole number of seconds, written with h, m and s.")
		}
	}
	parsed, err := cronParser.Parse(schedule)
	if err != nil {
		return time.Time{}, invalid.Detailf("%v", err)
	}
	next := nextDue(parsed, after)
	if next.IsZero() {
		return next, invalid.Detailf("It is never due.")
	}
	return next, nil
}

// nextDue makes a job for certain hours due once at each of its local times, even where the clocks change. The library
// alone would skip 02:30 in spring and keep it twice in autumn, which is right only for a job that runs every hour.
func nextDue(schedule cron.Schedule, after time.Time) time.Time {
	const everyHour = 1<<24 - 1
	if spec, ok := schedule.(*cron.SpecSchedule); !ok || spec.Hour&everyHour == everyHour {
		return schedule.Next(after)
	}
	local := schedule.Next(after.UTC().Add(offsetAt(after)))
	for ; !local.IsZero(); local = schedule.Next(local) {
		if due := firstReached(local, after.Location()); due.After(after) {
			return due
		}
	}
	return local
}

// firstReached returns when a zone's clocks first show a local time, which is given as if in UTC, or jump over it.
func firstReached(local time.Time, zone *time.Location) time.Time {
	var due time.Time
	for _, days := range []int{-1, 1} { // The offset before a change gives the earlier of two moments.
		offset := offsetAt(local.AddDate(0, 0, days).In(zone))
		if due = local.Add(-offset).In(zone); offsetAt(due) == offset {
			return due
		}
	}
	_, jump := due.ZoneBounds()
	return jump
}

func offsetAt(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}
