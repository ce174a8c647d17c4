package operator

import (
	"slices"

	"github.com/millrace-db/millrace/sql/batch"
)

// maxPartialGroups keeps a partial aggregation's table within the processor's caches.
const maxPartialGroups = 1 << 15

// partialAggregation adds up a step's rows by key before they cross an exchange, and emits each key with
// its accumulators for the final aggregation to merge. It keeps nothing from step to step.
type partialAggregation struct {
	*groups
	emit Emit
}

func (p *partialAggregation) Push(_ int, b *batch.Batch) error {
	if p.add(b, p.assign(b)); p.keys.Len() < maxPartialGroups {
		return nil
	}
	return p.Flush()
}

func (p *partialAggregation) Flush() error {
	for numbers := range slices.Chunk(batch.AllRows(p.keys.Len()), batch.Size) {
		states, _ := p.rows(numbers) // only results can fail
		if err := p.emit(states); err != nil {
			return err
		}
	}
	p.reset()
	return nil
}
