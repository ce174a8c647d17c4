package exec

import (
	"slices"

	"github.com/millrace-db/millrace/catalog"
)

// A new job's scans do not all start at once. What a lookup join looks in must be complete before the first row comes
// to look, and so must a relation with a retention, or what is seen of it would depend on timing. A scan that waits is
// not attached to its relation, so it loses nothing: it starts as that of a new job does.

// startScans attaches those of a job's waiting scans that may start, and reports whether there were any.
func (d *Dataflow) startScans(j *job) bool {
	prepared := !j.hidden || d.hasLookups(j)
	var starting []*scan
	j.waiting = slices.DeleteFunc(j.waiting, func(s *scan) bool {
		if (s.First || prepared) && !d.isUnsettled(s) {
			starting = append(starting, s)
			return true
		}
		return false
	})
	for _, input := range j.object.Inputs {
		scans := slices.DeleteFunc(slices.Clone(starting), func(s *scan) bool { return s.Relation != input })
		if upstream := d.jobs[input]; upstream != nil {
			d.follow(upstream, scans)
		} else if len(scans) > 0 {
			d.feed(input).serve(&client{job: j, scans: scans})
		}
	}
	for _, s := range starting {
		if s.Relation == catalog.Rejections.ID {
			if err := d.listen(s); err != nil {
				j.halt(err)
			}
		}
	}
	if j.hidden && prepared && !j.prepared {
		// Some operators have rows to emit with no input at all.
		for _, t := range j.tasks {
			d.touch(t)
		}
	}
	started := len(starting) > 0 || prepared != j.prepared
	j.prepared = prepared
	return started
}

// isUnsettled reports whether a scan's relation has yet to find out which of its rows it keeps.
func (d *Dataflow) isUnsettled(s *scan) bool {
	upstream := d.jobs[s.Relation]
	return upstream != nil && needsPin(upstream, s) && !d.isComplete(upstream)
}

// startWaiting is called at the end of each step.
func (d *Dataflow) startWaiting() {
	d.waiting = slices.DeleteFunc(d.waiting, func(j *job) bool {
		if !j.halted.Load() && d.startScans(j) {
			d.Wake()
		}
		return !j.isWaiting()
	})
}

func (j *job) isWaiting() bool { return !j.prepared || len(j.waiting) > 0 }

// awaits reports whether a scan of a relation has yet to start.
func (j *job) awaits(relation catalog.ID) bool {
	return slices.ContainsFunc(j.waiting, func(s *scan) bool { return s.Relation == relation })
}

func (d *Dataflow) follow(upstream *job, scans []*scan) {
	for _, s := range scans {
		upstream.readers = append(upstream.readers, s)
		if s.job.hidden {
			s.backfill = newBackfill(upstream, s)
			d.backfills = append(d.backfills, s.backfill)
		}
	}
	slices.SortStableFunc(d.backfills, func(a, b *backfill) int { return a.scan.job.level - b.scan.job.level })
}

// hasLookups reports whether a new job has read all that its lookup joins look in.
func (d *Dataflow) hasLookups(j *job) bool {
	first := slices.DeleteFunc(slices.Clone(j.scans), func(s *scan) bool { return !s.First })
	if j.prepared || len(first) == 0 {
		return true
	}
	if slices.ContainsFunc(first, func(s *scan) bool { return !d.hasRead(s) }) {
		return false
	}
	if d.Bounded && j.lookups == nil {
		// Nothing else would read these sources before the rows that look in them come.
		j.lookups = d.syncUnder(first)
		d.Wake()
	}
	// A source that fails says so to the statement that next reads it.
	reached, _ := d.Reached(j.lookups, Everyone)
	return reached
}

// syncUnder is Sync for the sources whose rows come to some scans.
func (d *Dataflow) syncUnder(scans []*scan) Mark {
	mark, seen := Mark{}, map[catalog.ID]bool{}
	for i := 0; i < len(scans); i++ {
		id := scans[i].Relation
		if upstream := d.jobs[id]; upstream != nil && !seen[id] {
			scans = append(scans, upstream.scans...)
		} else if f := d.feed(id); f != nil && !seen[id] {
			mark[id] = f.sync()
		}
		seen[id] = true
	}
	return mark
}

// hasRead reports whether a new job's scan has been given all that its relation had when the job was added.
func (d *Dataflow) hasRead(s *scan) bool {
	isBehind := func(l *listener) bool { return l.scan == s && len(l.pending) > 0 }
	if s.backfill != nil || slices.Contains(s.job.waiting, s) || slices.ContainsFunc(d.listeners, isBehind) {
		return false
	}
	if f := d.feed(s.Relation); f != nil {
		served, err := f.hasServed(s.job)
		return served && err == nil
	}
	upstream := d.jobs[s.Relation]
	return upstream == nil || d.isComplete(upstream)
}

// isComplete reports whether a job, and all that it reads, has been built.
func (d *Dataflow) isComplete(j *job) bool {
	if j.hidden && !j.complete {
		j.complete = !j.isWaiting() && !slices.ContainsFunc(j.tasks, func(t *task) bool { return t.touched.Load() }) &&
			!slices.ContainsFunc(j.scans, func(s *scan) bool { return !d.hasRead(s) })
	}
	return !j.hidden || j.complete
}
