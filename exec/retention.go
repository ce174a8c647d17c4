package exec

import (
	"bytes"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/operator"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/internal/fault"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/storage"
)

// A relation with a retention is stored in order of time, and the frontier of its Store is its horizon. The epoch in
// which that moves cuts off the rows below it, unread. Only an index needs them, once, to find its own entries.

// forget returns the pieces that remove what has fallen behind a horizon. It must be called before the tasks are
// sealed, and its pieces staged after theirs.
func (d *Dataflow) forget() (pieces []*storage.Piece, _ error) {
	for _, j := range d.timed {
		if !j.object.Forgets() || j.halted.Load() {
			continue
		}
		forgotten, err := j.forget()
		if pieces = append(pieces, forgotten...); err != nil {
			if j.halt(err); j.fatal() != nil {
				return nil, j.fatal()
			}
		}
	}
	return pieces, nil
}

func (j *job) forget() (_ []*storage.Piece, err error) {
	defer fault.Contain("a retention", &err)
	// Gauges are listed from the leaves up, so that of the Store is last.
	horizon := j.timeline.gauges[len(j.timeline.gauges)-1]
	floor := batch.AppendTimeKey(nil, horizon.node.Frontier.Type.Kind, horizon.reached)
	if horizon.reached == operator.Beginning || bytes.Equal(floor, j.forgotten) {
		return nil, nil
	}
	j.forgotten = floor
	pieces, err := j.unindex(horizon.operators, floor)
	return append(pieces,
		storage.Trimming(relation.Collection(j.object.ID, catalog.RowsSlot), floor),
		storage.Trimming(relation.Collection(j.object.ID, catalog.MarksSlot), floor),
	), err
}

// unindex returns the pieces that take the rows below a key out of the relation's indexes. It may also name rows that
// have been retracted. An index's keys include the time, so those are not the keys of any that are kept.
func (j *job) unindex(stores []operator.Operator, floor []byte) (pieces []*storage.Piece, _ error) {
	var erasers []*relation.Eraser
	for _, s := range j.readers {
		if s.job.object.Kind == catalog.Index {
			erasers = append(erasers, relation.NewEraser(s.job.object))
		}
	}
	if erasers == nil {
		return nil, nil
	}
	parts := []storage.Reader{j.flow.step.Base.Read(relation.Collection(j.object.ID, catalog.RowsSlot))}
	for _, store := range stores {
		unsealed, err := store.(operator.Sorted).Unsealed()
		if err != nil {
			return nil, err
		}
		parts = append(parts, unsealed)
	}
	for _, part := range parts {
		err := relation.ScanBelow(part, j.object, floor, func(b *batch.Batch) error {
			for _, eraser := range erasers {
				eraser.Erase(b)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	for _, eraser := range erasers {
		pieces = append(pieces, eraser.Finish()...)
	}
	return pieces, nil
}
