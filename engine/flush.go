package engine

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/checkpoint"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/exec/rejects"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

func (x *execution) flush(*parser.Flush) (string, error) {
	if err := x.engine.catchUpAndClose(x.ctx, x.actor(), false); err != nil {
		return "", err
	}
	if err := x.engine.clock.Deliver(x.ctx, x.actor()); err != nil {
		return "", err
	}
	now := x.engine.clock.Now()
	defer now.Release()
	committed := names{Session: x.Session, catalog: now.Catalog}
	for _, o := range now.Catalog.All() {
		if o.Kind == catalog.View && x.actor().Awaits(o) && rejects.Stopped(now.Snapshot, o) != nil {
			x.warn(pgerr.New(pgerr.Warning, "FLUSH did not wait for %s, which has failed", o))
		}
		if o.Remote != nil && x.actor().Awaits(o) {
			x.warnOfUnawaitedJob(now.Catalog, o)
		}
		if o.Kind != catalog.Sink && (o.Kind != catalog.Source || !now.Catalog.IsRead(o)) || !x.actor().Awaits(o) {
			continue
		}
		if o.Kind == catalog.Source {
			x.warnAbsent(o, absentNow(now, o), false)
			// Any other failure would have failed the statement.
			if x.engine.activity.Source(o.ID).Err != nil && committed.pausing(o) == nil {
				x.warn(pgerr.New(pgerr.Warning, "FLUSH did not wait for %s, which is failing", o))
			}
		}
		if paused := committed.pausing(o); paused == o {
			x.warn(pgerr.New(pgerr.Warning, "FLUSH did not wait for %s, which is paused", o))
		} else if paused != nil {
			x.warn(pgerr.New(pgerr.Warning, "FLUSH did not wait for %s, because %s is paused", o, paused))
		}
	}
	return "FLUSH", nil
}

// refresh runs REFRESH MATERIALIZED VIEW. A view is always fresh but for what its sources have not given yet.
func (x *execution) refresh(stmt *pg.RefreshMatViewStmt) (string, error) {
	if stmt.SkipData {
		return "", pgerr.Unsupported("WITH NO DATA").At(stmt.Relation.Location)
	}
	_, err := x.find(subject{kind: catalog.View, name: stmt.Relation})
	if err == nil {
		_, err = x.flush(nil)
	}
	return "REFRESH MATERIALIZED VIEW", err
}

// pausing returns a source or sink if it is paused, or else a paused sink that it comes after, or nil.
func (n names) pausing(o *catalog.Object) *catalog.Object {
	for ; o != nil; o = n.catalog.Object(o.Connector.After) {
		if n.resolver().IsPaused(o) {
			return o
		}
	}
	return nil
}

// warnOfInputs tells the creator of some relations, which have committed, what they lack.
func (s *Session) warnOfInputs(created []*catalog.Object) {
	now := s.engine.clock.Now()
	defer now.Release()
	resolver := endpoint.Resolver{Catalog: now.Catalog, Key: s.engine.key}
	counted := map[catalog.ID]bool{}
	for _, o := range created {
		if now.Catalog.Object(o.ID) == nil {
			continue
		}
		if o.Remote != nil && !s.engine.options.Bounded && now.Catalog.Author(o).SeesFailures(o) {
			s.warnOfRejections(now, o)
		}
		for _, id := range o.Inputs {
			input := now.Catalog.Object(id)
			if input.Kind != catalog.Source {
				continue
			}
			if absent := absentNow(now, input); absent != nil {
				s.warnAbsent(input, readBy(o, input, absent), true)
			}
			// Under Bounded nothing has been read yet, and the run ends with its own count.
			if !counted[id] && !s.engine.options.Bounded && now.Catalog.Author(o).SeesFailures(input) {
				counted[id] = true
				s.warnOfRejections(now, input)
			}
			if resolver.IsPaused(input) {
				s.warn(pgerr.New(pgerr.Warning, "%s is paused, so %s has only what was read before", input, o))
			}
		}
	}
}

// warnOfRejections tells of the records that a source, or the job of a view or sink, had rejected by an epoch.
func (s *Session) warnOfRejections(now checkpoint.Moment, o *catalog.Object) {
	// A store that cannot be read fails louder than this.
	counts, _ := rejects.Counts(now.Snapshot, o.ID)
	records, _ := rejects.Records(now.Snapshot, o.ID)
	if len(records) == 0 {
		return
	}
	var total int64
	for _, count := range counts {
		total += count
	}
	latest := records[len(records)-1]
	s.warn(pgerr.New(pgerr.Warning, "%s rejected %d of its records", o, total).
		Detailf("The latest is at %s: %s", latest.Position, latest.Message).Hintf("mr_catalog.rejected_rows lists them."))
}
