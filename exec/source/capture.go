package source

import (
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
	// With no key to store it under, a deletion is the row itself, retracted.
	if d.CaughtUp = true; d.Batch != nil && s.object.Keys == nil {
		weights := make([]int64, d.Batch.Len())
		for row, retracts := range d.Batch.Columns[s.fields-1].Data[:len(weights)] {
			weights[row] = 1 - 2*int64(retracts)
		}
		d.Batch = &batch.Batch{Columns: d.Batch.Columns, Weights: weights}
	}
	return d, nil
}
