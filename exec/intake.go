package exec

import (
	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/batch"
)

// intake is where the writes to a table enter the dataflow.
type intake struct {
	watermark int64
}

// raise moves the table's watermark up to a time.
func (in *intake) raise(to int64) { in.watermark = max(in.watermark, to) }

// Write feeds committed changes to a table.
func (d *Dataflow) Write(table catalog.ID, changes *batch.Batch) {
	// A table's rows all go to one worker, where a row and its retraction meet.
	d.arrivals++
	d.jobs[table].writes.send(int(table%uint64(d.Workers)), d.arrivals, changes)
}
