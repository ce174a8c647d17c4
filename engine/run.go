package engine

import (
	"context"
	"slices"
	"strconv"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/locks"
	"github.com/millrace-db/millrace/engine/runs"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var runColumns = []types.Column{
	{Name: "run", Type: types.Int8.Type()}, {Name: "state", Type: types.Text.Type()},
	{Name: "rows", Type: types.Int8.Type()},
}

func (p *planning) planRun(stmt *parser.Run) (plan, error) {
	o, err := p.named(stmt.Name, catalog.Kind(stmt.Kind))
	if err == nil {
		err = p.actor().Need(o, o.Kind.Privileges())
	}
	if err != nil {
		return plan{}, err
	}
	if o.Kind == catalog.Pipeline {
		return command(o, (*execution).runPipeline), nil
	}
	return plan{runColumns, func(x *execution) (string, error) {
		run, err := x.runJob(o, !stmt.NoWait)
		if err != nil {
			return "", err
		}
		return "RUN JOB", x.emit(batch.New(1, batch.Of(int64(run.ID)), batch.Of(string(run.State)), batch.Of(run.Rows)))
	}}, nil
}

func (x *execution) runJob(job *catalog.Object, waits bool) (runs.Record, error) {
	if err := x.mayWrite("RUN JOB"); err != nil {
		return runs.Record{}, err
	}
	// The job has a transaction of its own, which would wait for this one's locks and not see its changes.
	if x.block.explicit || x.block.HasChanges() || x.locks.InTransaction() {
		return runs.Record{}, pgerr.New(pgerr.ActiveTransaction, "RUN JOB cannot run inside a transaction block").
			Hintf("Commit first, and send it by itself.")
	}
	var waiter *locks.Owner
	if waits {
		waiter = x.locks
	}
	run, isNew := x.engine.startJob(job, x.catalog, x.settings.Role, waiter)
	if !isNew {
		return runs.Record{}, pgerr.New(pgerr.ObjectInUse, "%s is already running", job).
			Detailf("That is run %d.", run.Record().ID).Hintf("Wait for it to end, or use CANCEL JOB.")
	}
	x.dropSnapshot()
	if waits {
		stop := context.AfterFunc(x.ctx, func() { run.Cancel(errRunCancelled) })
		<-run.Ended()
		stop()
	}
	// Whoever is told of a run must find it after a crash.
	err := x.engine.clock.StoreRuns(context.WithoutCancel(x.ctx))
	record := run.Record()
	if waits && record.Err != nil {
		failure := *record.Err
		if x.ctx.Err() != nil {
			failure = *pgerr.From(context.Cause(x.ctx))
		}
		if failure.Code == pgerr.AdminShutdown && x.ctx.Err() == nil { // That would end this session too.
			failure.Code = pgerr.QueryCanceled
		}
		return record, failure.Wheref("run %d of %s", record.ID, job)
	}
	return record, err
}

var errRunCancelled = pgerr.New(pgerr.QueryCanceled, "the run was cancelled")

// cancel runs CANCEL JOB and CANCEL RUN, and counts the runs that it has asked to stop.
func (x *execution) cancel(stmt *parser.Cancel) (string, error) {
	isMeant := func(r *runs.Record) bool { return r.ID == stmt.Run && r.Database == x.database.ID }
	if stmt.Job != nil {
		job, err := x.named(stmt.Job, catalog.Job)
		if err == nil && !x.actor().Knows(job) {
			err = x.actor().Need(job, catalog.Execute)
		}
		if err != nil {
			return "", err
		}
		isMeant = func(r *runs.Record) bool { return r.Subject == job.ID }
	} else if !slices.ContainsFunc(x.engine.activity.Runs.Records(x.database.ID),
		func(r runs.Record) bool { return isMeant(&r) }) {
		return "", pgerr.New(pgerr.UndefinedObject, "run %d does not exist", stmt.Run)
	}
	running := x.engine.activity.Runs.Running(isMeant)
	for _, run := range running {
		if r := run.Record(); !x.actor().ActsAs(r.Owner) && (r.Starter == 0 || !x.actor().ActsAs(r.Starter)) {
			return "", pgerr.New(pgerr.InsufficientPrivilege, "must own run %d, or have started it, to cancel it", r.ID)
		}
		run.Logf("cancelled by %s", x.roleName(x.settings.Role))
		run.Cancel(errRunCancelled)
	}
	if running == nil {
		x.notice(pgerr.New(pgerr.SuccessfulCompletion, "it is not running, so there is nothing to cancel"))
	}
	return "CANCEL " + strconv.Itoa(len(running)), nil
}
