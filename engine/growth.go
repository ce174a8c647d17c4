package engine

import (
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// noticeGrowth tells the creator of a view or sink that its operators will never let go of some of their state.
func (x *execution) noticeGrowth(o *catalog.Object, root *physical.Node) {
	if o.Kind != catalog.View && o.Kind != catalog.Sink {
		return
	}
	var notice *pgerr.Error
	if lines, stream := physical.Explain(root, x.catalog).Growth(); stream != nil {
		notice = pgerr.
			New(pgerr.SuccessfulCompletion, "the state of %s is unbounded: it can grow for ever with %s", o, stream).
			Detailf("%s", strings.Join(lines, "\n")).
			Hintf("A window or a limit in time on a column with a watermark bounds it, and so does a filter on now().")
	}
	if c := x.checker(); c != nil {
		c.noteGrowth(o, x.statement.Node, notice)
	} else if notice != nil {
		x.notice(notice)
	}
}
