package engine

import (
	"cmp"
	"context"
	"net/netip"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/locks"
	"github.com/millrace-db/millrace/engine/runs"
	"github.com/millrace-db/millrace/internal/fault"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// scheduledJobs returns none for an engine that only runs some scripts and ends.
func (e *Engine) scheduledJobs() []*catalog.Object {
	if e.options.Bounded || e.life.Err() != nil {
		return nil
	}
	return e.committed().Jobs()
}

func (e *Engine) committed() *catalog.Catalog {
	now := e.clock.Now()
	defer now.Release()
	return now.Catalog
}

var errJobDropped = pgerr.New(pgerr.QueryCanceled, "the job was dropped")

// reviewJobs follows a change of definitions.
func (e *Engine) reviewJobs() {
	e.activity.Timetable.Review()
	isOrphan := func(r *runs.Record) bool { return r.Kind == runs.Job && e.committed().Object(r.Subject) == nil }
	for _, run := range e.activity.Runs.Running(isOrphan) {
		run.Cancel(errJobDropped)
	}
}

func (e *Engine) startOnSchedule(job *catalog.Object) {
	if now := e.committed(); now.Object(job.ID) != nil {
		if run, isNew := e.startJob(now.Object(job.ID), now, 0, nil); !isNew {
			run.Logf("the job is due again, which is skipped")
		}
	}
}

// startJob is as runs.Journal.Begin, and lets a new run go on in the background. The waiter, unless it is nil,
// does nothing until that has ended.
func (e *Engine) startJob(
	job *catalog.Object, c *catalog.Catalog, starter catalog.ID, waiter *locks.Owner,
) (_ *runs.Run, isNew bool) {
	schema := c.Object(job.Parent)
	run, isNew := e.activity.Runs.Begin(e.life, runs.Record{
		Kind: runs.Job, Database: schema.Parent, Subject: job.ID, Schema: schema.Name, Name: job.Name,
		Owner: job.Owner, Starter: starter,
	})
	if isNew {
		e.background.Go(func() {
			err := fault.Call("a job", func() error { return e.work(job, run, waiter) })
			if err != nil && run.Context().Err() != nil && pgerr.Is(err, pgerr.QueryCanceled) {
				err = context.Cause(run.Context())
			}
			run.End(err)
			if ended := run.Record(); err != nil {
				e.options.Logger.Warn("a job did not succeed", "job", job.Name, "run", ended.ID, "cause", ended.Err)
			}
		})
	}
	return run, isNew
}

// work runs a job's script as one transaction, in a session of its owner.
func (e *Engine) work(job *catalog.Object, run *runs.Run, waiter *locks.Owner) error {
	ctx := run.Context()
	if err := e.clock.StoreRuns(ctx); err != nil { // Nothing may happen that the history would not show.
		return err
	}
	s, err := e.connectJob(job, run)
	if err != nil {
		return err
	}
	defer s.Close()
	if waiter != nil {
		defer e.transactions.Locks().Delegate(waiter, s.locks)()
	}
	statements, err := s.Parse(job.Duty.Script)
	if err != nil {
		return err
	}
	var rows atomic.Int64
	run.Count(rows.Load)
	for _, stmt := range statements {
		if len(statements) > 1 {
			s.InScript()
		}
		var tag string
		p, err := s.Prepare(stmt, nil, false)
		if err == nil {
			tag, err = s.Execute(ctx, p, nil, func(*batch.Batch) error { return nil })
		}
		if err != nil {
			rows.Store(0)
			return err
		}
		run.Logf("%s", tag)
		count, _ := strconv.ParseInt(tag[strings.LastIndexByte(tag, ' ')+1:], 10, 64) // some tags count nothing
		rows.Add(count)
	}
	if err = context.Cause(ctx); err == nil {
		err = s.Sync(ctx)
	}
	if err != nil {
		rows.Store(0)
	}
	return err
}

// connectJob is Connect for an owner who need not be able to log in.
func (e *Engine) connectJob(job *catalog.Object, run *runs.Run) (*Session, error) {
	client := jobClient{run: run}
	s := e.newSession(client)
	e.mu.Lock()
	defer e.mu.Unlock()
	n := names{s, e.committed()}
	owner := n.catalog.Role(job.Owner)
	if s.database = n.catalog.Object(run.Record().Database); s.database == nil || owner == nil {
		return nil, errJobDropped
	}
	var path []string
	for _, schema := range job.Path {
		path = append(path, parser.QuoteIdentifier(schema))
	}
	asked := map[string]string{
		"search_path": strings.Join(path, ", "), "TimeZone": job.Zone, "application_name": job.String(),
	}
	if err := cmp.Or(n.catalog.As(owner.ID).Need(s.database, catalog.Connect), n.assume(owner, asked)); err != nil {
		return nil, err
	}
	s.process.peer = client
	s.admit()
	s.publish()
	return s, nil
}

// jobClient is the Peer of a job's session, whose messages go to the run's log.
type jobClient struct {
	deafClient
	run *runs.Run
}

func (c jobClient) Notice(severity string, n *pgerr.Error) {
	c.run.Logf("%s", strings.TrimSpace(severity+": "+n.Message+". "+n.Detail))
}

func (jobClient) Address() netip.AddrPort           { return netip.AddrPort{} }
func (c jobClient) Interrupt()                      { c.run.Cancel(errRunCancelled) }
func (c jobClient) Terminate()                      { c.run.Cancel(errRunCancelled) }
func (jobClient) ServerSettings() map[string]string { return nil }
