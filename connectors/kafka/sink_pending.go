package kafka

import (
	"slices"

	"github.com/millrace-db/millrace/connectors/format/encode"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

// What holding a batch and netting a row cost, in bytes, beyond their values.
const batchOverhead, rowOverhead = 1024, 64

// part is changes that are encoded together, as of an epoch.
type part struct {
	epoch   uint64
	changes *batch.Batch
}

// pending holds the changes of the next transaction.
type pending struct {
	// key is nil if each change is to be sent.
	key   []int
	parts []part
	bytes int
}

func (p *pending) add(epoch uint64, changes *batch.Batch) {
	p.parts = append(p.parts, part{epoch, changes})
	p.bytes += batchOverhead + rowOverhead*changes.Len() + changes.Bytes()
}

// take gives up what is held. With a key, that is one net change for each, as of the last epoch.
func (p *pending) take() []part {
	parts := p.parts
	p.parts, p.bytes = nil, 0
	if p.key == nil || len(parts) == 0 {
		return parts
	}
	last := parts[len(parts)-1]
	all := concat(parts)
	rows, bounds := netRows(all, p.key)
	parts = nil
	for i := 1; i < len(bounds); i++ {
		parts = append(parts, part{last.epoch, all.Take(rows[bounds[i-1]:bounds[i]])})
	}
	return parts
}

func concat(parts []part) *batch.Batch {
	var kinds []types.Kind
	for _, column := range parts[0].changes.Columns {
		kinds = append(kinds, column.Kind)
	}
	batches := make([]*batch.Batch, len(parts))
	for i, part := range parts {
		batches[i] = part.changes
	}
	return batch.Concat(kinds, batches)
}

// netRows chooses for each key its first row if that is a retraction, and its last if that is an insertion, unless the
// two cancel. The bounds cut the rows into batches, between keys.
func netRows(changes *batch.Batch, key []int) (rows []int32, bounds []int) {
	bounds = []int{0}
	for _, span := range keySpans(changes, key) {
		existed, exists := changes.Weights[span.first] < 0, changes.Weights[span.last] > 0
		if existed && exists && encode.Identical(changes, int(span.first), int(span.last)) {
			continue
		}
		if existed {
			rows = append(rows, span.first)
		}
		if exists {
			rows = append(rows, span.last)
		}
		if len(rows)-bounds[len(bounds)-1] >= batch.Size {
			bounds = append(bounds, len(rows))
		}
	}
	return rows, slices.Compact(append(bounds, len(rows)))
}

// keySpan is the first and the last row with some key.
type keySpan struct{ first, last int32 }

func keySpans(changes *batch.Batch, key []int) (spans []keySpan) {
	var keys batch.Packed
	keys.EncodeKeys(changes.Pick(key).Columns, nil, changes.Len())
	text := string(keys.Data) // which the map's keys share
	spanOf := make(map[string]int32, changes.Len())
	for row := range int32(changes.Len()) {
		k := text[keys.Offsets[row]:keys.Offsets[row+1]]
		if i, seen := spanOf[k]; seen {
			spans[i].last = row
		} else {
			spanOf[k], spans = int32(len(spans)), append(spans, keySpan{row, row})
		}
	}
	return spans
}
