package exec

import (
	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/source"
)

// noteRejection is told, within a step, of each record that a source or table has rejected.
func (d *Dataflow) noteRejection(o *catalog.Object, r source.Rejection) {
	d.Activity.CountRejection(o, r)
}
