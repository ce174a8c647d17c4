package exec

import (
	"cmp"
	"errors"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/exec/source"
)

// Redefine follows a change of definitions. A source whose options have changed, however indirectly, is read on from
// where it stands by a new reader.
func (d *Dataflow) Redefine(c *catalog.Catalog) {
	d.Catalog = c
	for id := range d.schemas {
		d.schemas[id] = cmp.Or(c.Object(id), d.schemas[id])
	}
	for _, j := range d.jobs {
		if c.Has(j.object) {
			j.object = c.Object(j.object.ID)
		}
	}
	for _, f := range d.feeds {
		o := c.Object(f.object.ID)
		if o == nil {
			continue
		}
		if f.object = o; !f.isReadBeyond(o) {
			f.adopt(o)
		} else {
			widened := *o
			widened.Columns = f.schema.Columns()
			f.adopt(&widened)
		}
	}
}

// Widen lets the jobs that are about to be built read the columns that their transaction adds to sources.
func (d *Dataflow) Widen(change catalog.Change) {
	for _, a := range change.Altered {
		// A table's own source has no other reader, and its plan changes only at the commit.
		if f := d.feed(a.To.ID); f != nil && a.To.Feeds == 0 && len(a.To.Columns) > len(a.From.Columns) {
			widened := *f.object
			widened.Columns = a.To.Columns
			f.adopt(&widened)
		}
	}
}

// isReadBeyond reports whether a source has no more columns than before, and a hidden job reads one that it lacks.
func (f *feed) isReadBeyond(o *catalog.Object) bool {
	return source.SharedColumns(o.Columns, f.schema.Columns()) == len(o.Columns) && f.readersBeyond(len(o.Columns)) != nil
}

func (f *feed) readersBeyond(width int) (readers []*job) {
	isBeyond := func(s *scan) bool {
		return s.Relation == f.object.ID && slices.ContainsFunc(s.Columns, func(column int) bool { return column >= width })
	}
	for _, j := range f.flow.jobs {
		if j.hidden && slices.ContainsFunc(j.scans, isBeyond) {
			readers = append(readers, j)
		}
	}
	return readers
}

// adopt reads on under another definition. That is the end of any job that reads a column which it lacks.
func (f *feed) adopt(o *catalog.Object) {
	next := f.schema.Reopen(o, f.flow.resolver())
	if next == f.schema {
		return
	}
	for _, j := range f.readersBeyond(source.SharedColumns(o.Columns, f.schema.Columns())) {
		j.halt(catalog.Conflict("%s was given other columns", o))
		f.flow.detach(j)
	}
	f.stopReader()
	f.schema = next
	next.Adopt(f.progress, f.flow.Clock)
}

func (d *Dataflow) resolver() endpoint.Resolver {
	return endpoint.Resolver{Catalog: d.Catalog, Key: d.Key}
}

// ErrHeldBriefly is the reason for a hold that will end by itself, so that statements may wait for it.
var ErrHeldBriefly = errors.New("a sink is catching up")

// Hold takes nothing more from the sources that have a reason, and lets the others go on.
func (d *Dataflow) Hold(reason func(source *catalog.Object) error) {
	for _, f := range d.feeds {
		f.held = reason(f.object)
		// The tables of one log wait together, or they would show half a transaction.
		for i := 0; f.upstream != nil && i < len(f.upstream.feeds); i++ {
			f.held = cmp.Or(f.held, reason(f.upstream.feeds[i].object))
		}
		d.Activity.note(f.object.ID, func(s *SourceStatus) { s.Held = f.held })
	}
}

// Suspend keeps all the sources and the clock from changing anything, or lets them again. Hold gives the reason.
func (d *Dataflow) Suspend(suspended bool) { d.suspended = suspended }

// Runs reports whether a table, view or sink is being kept up to date.
func (d *Dataflow) Runs(id catalog.ID) bool { return d.jobs[id] != nil }

// isPaused reports whether the user has paused the source. It then has no reader, so it cannot seem idle.
func (f *feed) isPaused() bool { return f.schema.Limits.Paused }

// isPaused is feed.isPaused for any relation.
func (d *Dataflow) isPaused(id catalog.ID) bool {
	f := d.feed(id)
	return f != nil && f.isPaused()
}

// noteFailure records why the source is failing, or that it is not.
func (f *feed) noteFailure(err error) {
	if f.err == nil && err != nil && !f.flow.Bounded {
		f.flow.Logger.Warn("a source is failing", "source", f.object.Name, "error", err)
	}
	f.err = err
	f.flow.Activity.note(f.object.ID, func(s *SourceStatus) { s.Err = err })
}

// liveConfig is that of the shared reader, which is the one that the source's limits are for.
func (f *feed) liveConfig() source.Config {
	config := f.readerConfig(columnsOf(f.clients), f.progress.Positions)
	config.Once, config.Unfinished, config.Rate = f.isBounded(), f.flow.KeepWindowsOpen, f.schema.Limits.Rate
	var consumers [][]int
	for _, c := range f.clients {
		for _, s := range c.scans {
			consumers = append(consumers, s.Columns)
		}
	}
	config.Tolerance = f.schema.Tolerance(consumers...)
	return config
}

// skipsSnapshot reports whether a relation is a sink that is to leave out what its sources have when it is created.
func (d *Dataflow) skipsSnapshot(o *catalog.Object) bool {
	if o.Kind != catalog.Sink {
		return false
	}
	resolved, err := d.resolver().Resolve(o)
	return err == nil && resolved.Connector.Options[endpoint.Snapshot] == "false"
}
