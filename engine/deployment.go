package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors/kafka"
	"github.com/millrace-db/millrace/engine/remote"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// tryJob has the cluster plan the job of a new remote view or sink, so that CREATE is where a refusal shows.
func (x *execution) tryJob(o *catalog.Object) error {
	if old := x.catalog.Object(o.ID); o.Remote == nil || x.isOffline() || old != nil && !x.isUnborn(old) {
		return nil
	}
	return x.inClear(x.catalog.Object(o.Remote.Engine), func(*catalog.Object) error {
		return remote.Try(x.ctx, x.resolver(), o)
	})
}

// isUnborn reports whether no version of an object has been committed, so that nobody can miss its rows.
func (x *execution) isUnborn(o *catalog.Object) bool {
	return x.block.Creates(o) && o.Succession == nil
}

// handOverJob gives the next version of a view or sink the job of the last. That serves only if it computes the same.
func (x *execution) handOverJob(old, next *catalog.Object) error {
	switch was, r := old.Remote, next.Remote; {
	case was == nil || r == nil || x.isUnborn(old):
	case was.Engine != r.Engine:
		return errNewJob(old)
	default:
		r.Identity, r.Paused, r.Detached = was.Identity, was.Paused, was.Detached
	}
	return nil
}

func errNewJob(o *catalog.Object) error {
	return pgerr.Unsupported("building %s again with a job on Flink", o).
		Detailf("It would lose its rows until the job had caught up.").
		Hintf("Drop it and create it again, or create another and rename the two.")
}

func (d *dependent) refuseNewJob() error {
	if d.old.Remote == nil || d.isUnborn(d.old) {
		return nil
	}
	return d.refuse(d.inputs[0]).Detailf("It runs on Flink, and its job could not take the difference.")
}

func errDetached(o *catalog.Object) *pgerr.Error {
	return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "%s was restored from a backup, and has no job", o).
		Hintf("Drop it and create it again.")
}

// awaitDeployments returns when the jobs are as a committed change has them, and the new ones have caught up. Since the
// change stands whatever happens, it only warns if they cannot.
func (s *Session) awaitDeployments(ctx context.Context, change catalog.Change) {
	fleet := s.engine.activity.Fleet
	fleet.Review()
	hasNoJob := func(o *catalog.Object) bool { return o.Remote == nil || o.Remote.Detached }
	changed := slices.DeleteFunc(slices.Clone(change.Dropped), hasNoJob)
	for _, a := range change.Altered {
		if !hasNoJob(a.From) && (a.From.HasPausedJob() != a.To.HasPausedJob() || !a.From.IsPlacedLike(a.To)) {
			changed = append(changed, a.To)
		}
	}
	err := fleet.Settle(ctx, changed)
	if added := slices.DeleteFunc(slices.Clone(change.Added), hasNoJob); len(added) > 0 && !s.engine.options.Bounded {
		err = cmp.Or(err, fleet.CatchUp(ctx, these(added), remote.Ending{}))
	}
	if err != nil {
		cause := pgerr.From(err)
		s.warn(pgerr.New(pgerr.Warning, "the change has committed, but Flink has yet to follow: %s", cause.Message).
			Hintf("%s", strings.TrimSpace(cause.Hint+" Millrace keeps trying.")))
	}
}

// these is the audience of one who has just created some objects.
type these []*catalog.Object

func (t these) Awaits(o *catalog.Object) bool {
	return slices.ContainsFunc(t, func(own *catalog.Object) bool { return own.ID == o.ID })
}

func (t these) SeesFailures(o *catalog.Object) bool { return t.Awaits(o) }

// warnOfUnawaitedJob says what FLUSH has left out of a remote view or sink.
func (s *Session) warnOfUnawaitedJob(c *catalog.Catalog, o *catalog.Object) {
	switch {
	case o.Remote.Detached:
		s.warn(pgerr.New(pgerr.Warning, "FLUSH did not wait: %s", errDetached(o).Message))
	case o.Remote.Paused:
		s.warn(pgerr.New(pgerr.Warning, "FLUSH did not wait for %s, which is paused", o))
	}
	for _, id := range o.Remote.Reads {
		switch source := c.Object(id); {
		case source.Connector.Paused:
			s.warn(pgerr.New(pgerr.Warning, "FLUSH did not wait for %s, because %s is paused", o, source))
		case source.Connector.Name == kafka.Connector.Name:
			s.warn(pgerr.New(pgerr.Warning, "FLUSH did not wait for %s to read %s, which Flink does by itself", o, source))
		}
	}
}
