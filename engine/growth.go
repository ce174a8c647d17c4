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
	if c := x.checker(); c != nil {
		c.noteOrigin(o, x.statement.Node)
	} else if notice := growthOf(o, root, x.catalog); notice != nil {
		x.notice(notice)
	}
}

// growthOf returns nil if a plan's state is bounded.
func growthOf(o *catalog.Object, root *physical.Node, c *catalog.Catalog) *pgerr.Error {
	lines, stream := physical.Explain(root, c).Growth()
	if stream == nil {
		return nil
	}
	return pgerr.New(pgerr.SuccessfulCompletion, "the state of %s is unbounded: it can grow for ever with %s", o, stream).
		Detailf("%s", strings.Join(lines, "\n")).
		Hintf("A window or a limit in time on a column with a watermark bounds it, and so does a filter on now().")
}
