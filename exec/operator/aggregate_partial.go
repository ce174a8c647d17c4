package operator

import (
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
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
	keyKinds := p.node.Kinds()[:len(p.spec.Key)]
	for start := 0; start < p.keys.Len(); start += batch.Size {
		spellings := make([][]byte, min(batch.Size, p.keys.Len()-start))
		states := batch.NewBuilder(types.Opaque, len(spellings))
		for i := range spellings {
			group := int32(start + i)
			spellings[i] = p.spelling(group)
			states.Commit(p.appendState(states.Buffer(), group))
		}
		columns := append(batch.DecodeRows(spellings, keyKinds, nil), states.Finish())
		if err := p.emit(batch.New(len(spellings), columns...)); err != nil {
			return err
		}
	}
	p.reset()
	return nil
}
