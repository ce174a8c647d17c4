package exec

import (
	"maps"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/rejects"
	"github.com/millrace-db/millrace/exec/source"
	"github.com/millrace-db/millrace/sql/batch"
)

// listener is a scan of catalog.Rejections. It is dealt each rejection in the step that makes it, so what its job makes
// of that commits together with the position of the source.
type listener struct {
	*scan
	database catalog.ID
	pending  []rejects.Letter
}

// listen starts a scan. That of a new job is first given the records that are kept.
func (d *Dataflow) listen(s *scan) error {
	l := &listener{scan: s, database: d.databaseOf(s.job.object)}
	if d.listeners = append(d.listeners, l); !s.job.hidden {
		return nil
	}
	logs := d.rejectionLogs()
	for _, o := range slices.SortedFunc(maps.Keys(logs), catalog.ByCreation) {
		if d.databaseOf(o) != l.database {
			continue
		}
		records, err := logs[o].Kept(d.step.Base)
		if err != nil {
			return err
		}
		for _, r := range records {
			l.pending = append(l.pending, d.letter(o, r))
		}
	}
	return nil
}

func (d *Dataflow) rejectionLogs() map[*catalog.Object]*rejects.Log {
	logs := map[*catalog.Object]*rejects.Log{}
	for _, f := range d.feeds {
		logs[f.object] = f.rejected
	}
	for _, j := range d.jobs {
		if j.intake.rejected != nil {
			logs[j.object] = j.intake.rejected
		}
	}
	return logs
}

func (d *Dataflow) databaseOf(o *catalog.Object) catalog.ID {
	if schema := d.schemas[o.Parent]; schema != nil {
		return schema.Parent
	}
	// Another transaction has dropped the schema, so this hidden object will never be revealed.
	return o.ID
}

func (d *Dataflow) letter(o *catalog.Object, r rejects.Record) rejects.Letter {
	return rejects.Letter{Relation: o.NameIn(d.schemas[o.Parent]), Record: r}
}

// noteRejection logs and counts, within a step, a record that a source or table has rejected.
func (d *Dataflow) noteRejection(o *catalog.Object, log *rejects.Log, r source.Rejection) rejects.Record {
	d.Activity.CountRejection(o, r)
	return log.Add(r, d.Clock.Now())
}

// announce passes a rejected record on to those who listen.
func (d *Dataflow) announce(o *catalog.Object, r rejects.Record) {
	for _, l := range d.listeners {
		if l.database == d.databaseOf(o) {
			if l.pending = append(l.pending, d.letter(o, r)); len(l.pending) >= batch.Size {
				d.dealLetters(l)
			}
		}
	}
}

func (d *Dataflow) dealLetters(l *listener) {
	for letters := range slices.Chunk(l.pending, batch.Size) {
		d.deal(l.inlet, rejects.BatchOf(letters).Pick(l.Columns))
	}
	l.pending = nil
}

// reject takes a record that one of the feed's readers has rejected. A reading is tentative while only hidden jobs
// gain from it: if their CREATE fails, or is killed, the next one reads the same records again.
func (f *feed) reject(rejection source.Rejection, tentative bool) {
	record := f.flow.noteRejection(f.object, f.rejected, rejection)
	f.dirty = true
	if len(f.flow.listeners) > 0 && (!tentative || f.announced.Add(f.flow.step.Base, rejection)) {
		f.flow.announce(f.object, record)
	}
}

func (f *feed) isTentative() bool {
	return !slices.ContainsFunc(f.clients, func(c *client) bool { return !c.job.hidden })
}

// confirm is told of each job that has been revealed.
func (f *feed) confirm(j *job) {
	if slices.Contains(j.object.Inputs, f.object.ID) && len(f.joining) == 0 {
		f.dirty = f.announced.Clear(f.flow.step.Base) || f.dirty
	}
}
