package exec

import (
	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/rejects"
	"github.com/millrace-db/millrace/exec/source"
	"github.com/millrace-db/millrace/sql/batch"
)

// Harvest is what has come back for a remote view or sink, between two consistent cuts of its job.
type Harvest struct {
	Owner   catalog.ID
	Changes []*batch.Batch
	// Failures has the changes to the rows on which its expressions fail.
	Failures   []rejects.ErrorRow
	Rejections []source.Rejection
}

// IsEmpty reports whether the harvest changes nothing.
func (h Harvest) IsEmpty() bool { return len(h.Changes)+len(h.Failures)+len(h.Rejections) == 0 }

// Reap feeds a harvest to its owner, within a step.
func (d *Dataflow) Reap(h Harvest) {
	j := d.jobs[h.Owner]
	if j == nil { // a later transaction in this very step has dropped it
		return
	}
	j.intake.touch()
	for _, changes := range h.Changes {
		d.deal(j.writes, changes)
	}
	for _, failure := range h.Failures {
		j.errors.Add(rejects.ErrorKey(failure.Err, failure.Row), failure.Count, 0)
	}
	for _, r := range h.Rejections {
		d.announce(j.object, d.noteRejection(j.object, j.intake.rejected, r))
	}
}
