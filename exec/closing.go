package exec

import (
	"maps"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/operator"
	"github.com/millrace-db/millrace/sql/types"
)

// CloseWindows moves the watermarks of sources, and of tables if asked to, just far enough to let go of all that is
// held back now. It reports whether any moved. If so, what the next step lets go of may be held back further on.
func (d *Dataflow) CloseWindows(tables bool) (moved bool) {
	d.Begin()
	for _, j := range d.timed {
		for _, g := range j.timeline.gauges {
			if g.node.Closes() && !j.halted.Load() {
				moved = d.close(g, tables) || moved
			}
		}
	}
	return moved
}

func (d *Dataflow) close(g *gauge, tables bool) (moved bool) {
	latest := int64(operator.Beginning)
	for _, op := range g.operators {
		latest = max(latest, op.(operator.Holder).Latest())
	}
	origins := map[catalog.ID]int64{}
	d.suppose(g.frontier, func(input catalog.Input) int64 {
		origins[input.Relation()] = d.originWatermark(input.Relation())
		return types.TimestampInfinity
	})
	// A paused source has not come to its end.
	isOpen := func(id catalog.ID) bool { return !tables && d.feed(id) == nil || d.isPaused(id) }
	if latest < g.reached || latest == operator.Beginning ||
		slices.ContainsFunc(slices.Collect(maps.Keys(origins)), isOpen) {
		return false
	}
	for origin, watermark := range origins {
		suffices := func(moment int64) bool {
			return latest < d.suppose(g.frontier, func(input catalog.Input) int64 {
				if input.Relation() == origin {
					return moment
				}
				return types.TimestampInfinity
			})
		}
		if needed, found := firstMoment(max(watermark, -longestWait/2), suffices); found && !suffices(watermark) {
			d.RaiseWatermark(origin, needed)
			moved = true
		}
	}
	return moved
}

// suppose returns what a frontier would be if the sources and tables under it had some other watermarks.
func (d *Dataflow) suppose(f *frontier, origins watermarks) int64 {
	return f.at(func(input catalog.Input) int64 {
		if view := d.jobs[input.Relation()]; view != nil && view.object.IsDerived() {
			return d.suppose(view.timeline.published[input.Column()], origins)
		}
		return origins(input)
	})
}

func (d *Dataflow) originWatermark(id catalog.ID) int64 {
	if f := d.feed(id); f != nil {
		return f.watermarkFor(nil)
	}
	return d.jobs[id].intake.watermark
}
