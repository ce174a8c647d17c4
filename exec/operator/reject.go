package operator

import (
	"strings"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// maxShownBytes bounds the text of a rejected row.
const maxShownBytes = 2048

// rejectRows reports the rows of b that failed, each with its weight. A row's text depends on nothing
// but the row, so that its retraction cancels its error.
func (c *Context) rejectRows(columns []types.Column, b *batch.Batch, failures kernel.Failures) error {
	for _, failure := range failures {
		var text []byte
		for i, column := range columns {
			if i > 0 {
				text = append(text, ", "...)
			}
			text = append(append(text, column.Name...), '=')
			if v := b.Columns[i]; v.IsNull(int(failure.Row)) {
				text = append(text, "NULL"...)
			} else {
				text = codec.TextPrinter(column.Type.Kind, c.Env.Zone)(text, v, int(failure.Row))
			}
		}
		shown := strings.ToValidUTF8(string(text[:min(len(text), maxShownBytes)]), "")
		if err := c.Reject(failure.Err, shown, b.Weights[failure.Row]); err != nil {
			return err
		}
	}
	return nil
}

// emitSurviving emits the rows of b on which no aggregate failed, and rejects the others under their first columns.
func (c *Context) emitSurviving(shown []types.Column, b *batch.Batch, failures kernel.Failures, emit Emit) error {
	failures = failures.Firsts()
	if err := c.rejectRows(shown, b, failures); err != nil || len(failures) == b.Len() {
		return err
	}
	return emit(b.Keep(expr.Surviving(batch.AllRows(b.Len()), failures)))
}
