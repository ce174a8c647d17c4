package engine

import (
	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/rejects"
)

// resumeView runs ALTER MATERIALIZED VIEW ... RESUME. The view has missed changes, or its state is damaged, so it is
// replaced by itself.
func (x *execution) resumeView(old *catalog.Object) error {
	if err := x.connect(old); err != nil {
		return err
	}
	r := x.replacing()
	r.resumed = old.ID
	view, _, err := (&dependent{replacing: r, old: old, next: *old}).planView(x.catalog)
	if err != nil {
		return err
	}
	return r.replaceView(old, view, old.Legacy != nil)
}

// hasFailed reports whether a view has been stopped, and the transaction has not yet done anything about it.
func (x *execution) hasFailed(view *catalog.Object) bool {
	return !x.block.Creates(view) && rejects.Stopped(x.now.Snapshot, view) != nil
}
