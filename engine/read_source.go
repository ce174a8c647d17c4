package engine

import (
	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/exec/operator"
	"github.com/millrace-db/millrace/exec/source"
	"github.com/millrace-db/millrace/sql/pgerr"
)

func (r *reading) pass(o *catalog.Object, columns []int) exec.Pass {
	options := &r.engine.options
	return exec.Pass{Source: o, Resolver: r.resolver(), Columns: columns, Workers: options.Workers, Clock: options.Clock}
}

// replaySource reads what the views of a source had been given at the statement's epoch.
func (r *reading) replaySource(o *catalog.Object, columns []int, emit operator.Emit) (err error) {
	pass := r.pass(o, columns)
	if pass.Until, err = exec.StoredPositions(r.now.Snapshot, o.ID); err != nil {
		return err
	}
	// What it rejects has been counted already.
	_, err = pass.Read(r.ctx, emit, func(source.Rejection) {})
	return err
}

func (r *reading) readSource(o *catalog.Object, columns []int, emit operator.Emit) error {
	var count int
	var first source.Rejection
	absent, err := r.pass(o, columns).Read(r.ctx, emit, func(rejection source.Rejection) {
		if count++; count == 1 {
			first = rejection
		}
		r.engine.activity.CountRejection(o, rejection)
	})
	if r.warnAbsent(o, absent, true); count > 0 {
		warning := pgerr.New(pgerr.Warning, "%s rejected %d of its records", o, count)
		if r.actor().SeesFailures(o) {
			warning = warning.Detailf("The first is at %s: %s", first.Position, first.Message)
		}
		r.warnOnce(o, warning)
	}
	return err
}
