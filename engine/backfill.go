package engine

import (
	"context"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/checkpoint"
	"github.com/millrace-db/millrace/engine/runs"
)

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
