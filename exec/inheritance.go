package exec

import (
	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/rejects"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/storage"
)

// predecessor returns the running version of the relation that a hidden job is built to replace, or nil.
func (j *job) predecessor() *catalog.Object {
	if s := j.object.Succession; j.hidden && s != nil && j.flow.Runs(s.Of) {
		return j.flow.jobs[s.Of].object
	}
	return nil
}

// inherit gives a shadow the state of those of its operators that the running version of its view has too. Everything
// must have been sealed, and its operators not yet made.
func (j *job) inherit(root *physical.Node) error {
	d, old := j.flow, j.predecessor()
	if old == nil || d.jobs[old.ID].frozen || j.object.Succession.Afresh {
		return nil
	}
	if _, discards := root.Op.(*physical.Discard); discards && j.object.AppendOnly && root.IsStateless() {
		j.inheritance = root.FromNowOn()
		return nil
	}
	// A failing row does not say which operator it failed in, so its retraction might find nothing.
	failing, err := rejects.ErrorRows(d.step.Base, old.ID, 1)
	if err != nil || len(failing) > 0 || old.Zone != j.object.Zone {
		return err
	}
	older, err := physical.Decode(old.Plan)
	if err != nil {
		return err
	}
	j.inheritance = root.Inherit(older)
	moves := storage.Moves{}
	for _, slot := range d.step.Base.Slots(old.ID) {
		owner := older.OwnerOf(slot)
		for node, like := range j.inheritance.Nodes {
			if like == owner {
				moves[relation.Collection(j.object.ID, node.Slot+slot-like.Slot)] = relation.Collection(old.ID, slot)
			}
		}
	}
	if len(moves) > 0 {
		d.move(moves)
	}
	return nil
}

// resume attaches a scan whose operators have had all that its relation has given so far.
func (d *Dataflow) resume(s *scan) {
	if upstream := d.jobs[s.Relation]; upstream != nil {
		upstream.readers = append(upstream.readers, s)
		return
	}
	f := d.feed(s.Relation)
	f.noteMissed(s.job.object.ID, f.missed[s.job.object.Succession.Of])
	f.admit(&client{job: s.job, scans: []*scan{s}})
}
