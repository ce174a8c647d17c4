package exec

import (
	"cmp"
	"encoding/binary"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/rejects"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/source"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/storage"
)

// intake is where the writes to a table enter the dataflow. They do so in the order of their commits, in which
// lateness is judged.
type intake struct {
	job *job
	// judge is nil unless the table has a watermark. So is rejected, except in a remote view or sink.
	judge    *source.TableJudge
	rejected *rejects.Log
	// watermark is the table's, and sealed what the store has of it.
	watermark, sealed int64
	// ticked is when a watermark that follows proctime() was last brought up to the clock.
	ticked int64
	// numbered is the greatest row number that has to be sealed, or zero.
	numbered int64
}

func (in *intake) open(j *job) (err error) {
	*in = intake{job: j, watermark: source.NoWatermark, sealed: source.NoWatermark}
	isJudged := j.object.Kind == catalog.Table && j.object.Watermark != nil
	if isJudged || j.object.Remote != nil {
		in.rejected, err = rejects.OpenLog(j.flow.step.Base, j.object.ID)
	}
	if !isJudged || err != nil {
		return err
	}
	if in.judge, err = source.NewTableJudge(j.object, j.env); err != nil {
		return err
	}
	if j.object.TimedOnArrival() && !in.fillsShadow() {
		j.flow.clocked = append(j.flow.clocked, in)
	}
	in.sealed, err = StoredTableWatermark(j.flow.step.Base, j.object.ID)
	in.watermark = in.sealed
	return err
}

// fillsShadow reports whether the rows are those of a table's last version, which has judged them and keeps the time.
func (in *intake) fillsShadow() bool {
	o := in.job.object
	return o.Succession != nil && o.Succession.Shadow == o.ID
}

// StoredTableWatermark returns a table's watermark as of a snapshot, or source.NoWatermark.
func StoredTableWatermark(from *storage.Snapshot, table catalog.ID) (int64, error) {
	stored, found, err := from.Read(relation.Collection(table, catalog.PositionsSlot)).Get(nil, 0)
	if !found {
		return source.NoWatermark, err
	}
	watermark, _ := binary.Varint(stored)
	return watermark, err
}

// raise moves the table's watermark up to a time.
func (in *intake) raise(to int64) {
	if to > in.watermark {
		in.watermark = to
		in.touch()
	}
}

// touch has the job visited by the next barrier, and then sealed, even if it is sent no row.
func (in *intake) touch() { in.job.flow.touch(in.job.tasks[in.worker()]) }

// worker is the one that gets all of a table's rows, so that a row and its retraction meet.
func (in *intake) worker() int { return int(in.job.object.ID % uint64(in.job.flow.Workers)) }

func (in *intake) seal(base *storage.Snapshot, changes *storage.Changes) error {
	if in.rejected == nil {
		return nil
	}
	if in.watermark != in.sealed {
		stored := storage.NewWriter(relation.Collection(in.job.object.ID, catalog.PositionsSlot))
		stored.Put(nil, 0, binary.AppendVarint(nil, in.watermark))
		changes.Pieces, in.sealed = append(changes.Pieces, stored.Finish()), in.watermark
	}
	return cmp.Or(in.rejected.Seal(base, changes), in.sealRowNumber(base, changes))
}

// Verdict is what a table with a watermark has made of the rows of one transaction.
type Verdict struct {
	Rows, Rejected int
	First          source.Rejection
}

// admit returns the rows that the table takes.
func (in *intake) admit(rows *batch.Batch, v *Verdict) *batch.Batch {
	d, now := in.job.flow, in.job.flow.Clock.Now()
	in.touch()
	taken := in.judge.Judge(rows, v.Rows+1, now, &in.watermark, func(r source.Rejection) {
		if v.Rejected++; v.Rejected == 1 {
			v.First = r
		}
		d.announce(in.job.object, d.noteRejection(in.job.object, in.rejected, r))
	})
	v.Rows += rows.Len()
	return taken
}

// Write feeds committed changes to a table, and adds what becomes of them to a verdict.
func (d *Dataflow) Write(table catalog.ID, changes *batch.Batch, v *Verdict) {
	j := d.jobs[table]
	if j == nil { // a later transaction in this very step has dropped it
		return
	}
	if j.intake.judge != nil && !j.intake.fillsShadow() {
		changes = j.intake.admit(changes, v)
	}
	if changes.Len() > 0 {
		j.intake.noteRowNumbers(changes)
		d.arrivals++
		j.writes.send(j.intake.worker(), d.arrivals, changes)
	}
}
