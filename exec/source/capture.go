package source

import (
	"slices"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/capture"
	"github.com/millrace-db/millrace/exec/wall"
	"github.com/millrace-db/millrace/sql/batch"
)

// Captured returns the source if it is a captured table that can be used, or else nil.
func (s *Schema) Captured() *capture.Source {
	captured, _ := s.source.(*capture.Source)
	return captured
}

// Convert does to a chunk of a captured table, on the caller's goroutine, what a Reader would.
func (s *Schema) Convert(split string, chunk *connectors.Chunk, clock *wall.Clock) (*Delivery, error) {
	if s.converter == nil {
		every := make([]int, len(s.places))
		for i := range every {
			every[i] = i
		}
		s.converter = newWorker(s.Config(every, clock))
	}
	j := &job{chunk: chunk, split: newSplit(split, Position{Watermark: NoWatermark}, clock.Now())}
	if err := s.converter.do(j); err != nil {
		return nil, err
	}
	d := j.deliveries[0]
	switch d.CaughtUp = true; {
	case d.Batch == nil:
	case s.object.Keys == nil:
		s.weigh(d)
	default:
		s.deleteRejected(d)
	}
	return d, nil
}

// weigh makes each deletion the row itself, retracted, since there is no key to store it under.
func (s *Schema) weigh(d *Delivery) {
	weights := make([]int64, d.Batch.Len())
	for row, retracts := range s.retracts(d.Batch) {
		weights[row] = 1 - 2*int64(retracts)
	}
	d.Batch = &batch.Batch{Columns: d.Batch.Columns, Weights: weights}
}

// deleteRejected has a row that is rejected take its last version with it, as a new snapshot would. Otherwise a later
// update could take unchanged values from a row that is out of date.
func (s *Schema) deleteRejected(d *Delivery) {
	key, retracts := s.placesOf(s.object.Keys[0]), s.retracts(d.Batch)
	d.Bad = slices.DeleteFunc(d.Bad, func(bad BadValue) bool {
		retracts[bad.Row] = 1
		return !slices.Contains(key, bad.Column)
	})
}

// retracts returns a byte for each row that says whether it is a deletion, or nil if the source has none.
func (s *Schema) retracts(b *batch.Batch) []byte {
	if last := len(s.places) - 1; s.object.Columns[last].Include == connectors.IncludeRetracts {
		return b.Columns[s.places[last]].Data[:b.Len()]
	}
	return nil
}
