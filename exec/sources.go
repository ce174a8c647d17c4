package exec

import (
	"slices"

	"github.com/millrace-db/millrace/catalog"
)

// Feed deals what the sources have ready, a delivery from each at most, and reports whether any had one.
func (d *Dataflow) Feed() (fed bool) {
	if d.suspended {
		return false
	}
	d.tickTables()
	ahead := readersAhead(d.runners())
	for _, f := range d.feeds {
		d.workFor(f.object, func() {
			f.tick()
			fed = !ahead[&f.pace] && f.pull() || fed
			for _, c := range slices.Clone(f.joining) {
				fed = !ahead[&c.pace] && c.pull() || fed
			}
		})
	}
	for _, u := range d.upstreams {
		fed = u.pull(d) || fed
	}
	return fed
}

// Behind reports whether the sources have a backlog, so that Feed will soon have more.
func (d *Dataflow) Behind() bool {
	return !d.suspended &&
		slices.ContainsFunc(d.feeds, func(f *feed) bool { return f.pace.behind && f.held == nil || len(f.joining) > 0 })
}

// Backfilling reports whether Backfill has more to do.
func (d *Dataflow) Backfilling() bool { return len(d.backfills) > 0 }

// Mark is a point in each source.
type Mark map[catalog.ID]uint64

// Sync marks where the sources that an audience waits for end now.
func (d *Dataflow) Sync(audience Audience) Mark {
	mark := Mark{}
	for _, f := range d.feeds {
		if len(f.clients) > 0 && audience.Awaits(f.object) {
			mark[f.object.ID] = f.sync()
		}
	}
	return mark
}

// Reached reports whether everything before a mark has been fed. The error is that of a failing source.
func (d *Dataflow) Reached(mark Mark, audience Audience) (bool, error) {
	var failure error
	for _, f := range d.feeds {
		if token, marked := mark[f.object.ID]; marked {
			reached, err := f.reached(token)
			if !reached {
				return false, nil
			}
			if failure == nil && err != nil {
				failure = BlameBefore(audience, f.object, err)
			}
		}
	}
	return true, failure
}
