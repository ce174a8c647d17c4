package engine

import (
	"context"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/checkpoint"
	"github.com/millrace-db/millrace/engine/runs"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// Watcher is a Client that wants to hear how a commit that takes long is getting on.
type Watcher interface {
	// ProgressInterval is the time until the first notice, and between the others.
	ProgressInterval() time.Duration
}

// commitRecorded commits the open transaction, with a run in the history for each relation that has to be built.
// Cancelling any of those cancels the commit.
func (s *Session) commitRecorded(ctx context.Context) ([]checkpoint.Write, error) {
	if len(s.block.Created()) == 0 {
		return s.block.Commit(ctx)
	}
	now, err := s.block.Now()
	if err != nil {
		return nil, err
	}
	now.Release()
	var backfills []*runs.Run
	for _, o := range s.block.Created() {
		if o.Inputs != nil && o.Plan != nil && !now.Catalog.IsTemporary(o) {
			run := s.beginBackfill(ctx, o, now.Catalog.Object(o.Parent))
			backfills, ctx = append(backfills, run), run.Context()
		}
	}
	writes, err := s.commitWatched(ctx)
	cancelled := context.Cause(ctx)
	for _, run := range backfills {
		if cancelled != nil {
			run.Cancel(cancelled)
		}
		run.End(err)
	}
	return writes, err
}

func (s *Session) beginBackfill(ctx context.Context, o, schema *catalog.Object) *runs.Run {
	run, _ := s.engine.activity.Runs.Begin(ctx, runs.Record{
		Kind: runs.Backfill, Database: s.database.ID, Subject: o.ID, Schema: schema.Name, Name: o.Name,
		Owner: s.settings.Role, Starter: s.settings.Role,
	})
	builtAs := o.ID
	if o.Succession != nil {
		builtAs = o.Succession.Shadow
	}
	run.Count(s.engine.activity.Meter(builtAs).Built.Load)
	run.Logf("building %s", o)
	return run
}

// commitWatched commits the open transaction, and meanwhile tells a Watcher how far its new relations are built.
func (s *Session) commitWatched(ctx context.Context) ([]checkpoint.Write, error) {
	created := s.block.Created()
	watcher, watches := s.client.(Watcher)
	if !watches {
		return s.block.Commit(ctx)
	}
	// The session's goroutine leaves the client alone until this one has ended.
	committed, ended := make(chan struct{}), make(chan struct{})
	defer func() {
		close(committed)
		<-ended
	}()
	go func() {
		defer close(ended)
		for ticks := time.Tick(watcher.ProgressInterval()); ; {
			select {
			case <-ticks:
				s.noticeProgress(created)
			case <-committed:
				return
			}
		}
	}()
	return s.block.Commit(ctx)
}

func (s *Session) noticeProgress(created []*catalog.Object) {
	for _, build := range s.engine.activity.Builds() {
		isBuilt := func(o *catalog.Object) bool { return o.ID == build.Of() && o.Inputs != nil }
		if slices.ContainsFunc(created, isBuilt) {
			s.notice(pgerr.New(pgerr.SuccessfulCompletion, "building %s: %s rows read", build.Object,
				humanize.Comma(build.Rows)))
		}
	}
}
