package operator

import (
	"bytes"

	"github.com/millrace-db/millrace/sql/batch"
)

// presorted is a sorter whose input is already in the order of its leading keys. It stops the input once
// the quota is full and those keys have moved on, so that ties at the limit fall as they would in a full sort.
type presorted struct {
	*sorter
	// unfilled is the part of the quota that the input has yet to cover.
	unfilled quota
	// edge is the leading keys of a row at or past the end of the quota.
	edge []byte
	keys batch.Packed
}

func (p *presorted) Push(input int, b *batch.Batch) error {
	if err := p.sorter.Push(input, b); err != nil || b.Len() == 0 {
		return err
	}
	for _, weight := range b.Weights {
		p.unfilled.admit(weight)
	}
	if p.unfilled.take > 0 {
		return nil
	}
	last := b.Pick(p.spec.Key[:p.spec.Presorted]).Take([]int32{int32(b.Len() - 1)})
	switch p.keys.EncodeKeys(last.Columns, nil, 1); {
	case p.edge == nil:
		p.edge = bytes.Clone(p.keys.At(0))
	case !bytes.Equal(p.edge, p.keys.At(0)):
		return ErrEnough
	}
	return nil
}
