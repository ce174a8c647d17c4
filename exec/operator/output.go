package operator

import (
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/sql/types"
)

// output emits encoded rows in bounded batches. The rows must stay unchanged until flush.
type output struct {
	kinds []types.Kind
	emit  Emit
	rows  relation.Gatherer
}

// add takes a row, unless its weight is zero.
func (o *output) add(row []byte, weight int64) error {
	if weight == 0 {
		return nil
	}
	if o.rows.Add(row, weight); !o.rows.Full() {
		return nil
	}
	return o.flush()
}

func (o *output) flush() error {
	if o.rows.Len() == 0 {
		return nil
	}
	return o.emit(o.rows.Batch(o.kinds, nil))
}
