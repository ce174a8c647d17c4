package engine

import (
	"cmp"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/exec/rejects"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// replaceSink runs CREATE OR REPLACE SINK. The log and the position in it stay.
func (r *replacing) replaceSink(old, sink *catalog.Object) error {
	was, err := physical.Decode(old.Plan)
	if err != nil {
		return err
	}
	sameDestination, err := r.reconnect(old, sink)
	if err != nil {
		return err
	}
	plan, err := physical.Decode(sink.Plan)
	if err != nil {
		return err
	}
	if !r.block.Creates(old) && logsAsBefore(old, sink, was, plan) {
		sink.Revision, sink.Plan, sink.AppendOnly = old.Revision, old.Plan, old.AppendOnly
		r.alter(old, sink)
		r.block.Define(r.change)
		return nil
	}
	if (old.Remote != nil || sink.Remote != nil) && !r.isUnborn(old) {
		return errNewJob(old)
	}
	r.rebuild(old, sink)
	if s := sink.Succession; s != nil {
		s.Silent = s.Silent || !sameDestination || !canRetract(sink) || r.skipsSnapshot(sink)
		if s.Silent && !sink.AppendOnly {
			r.notice(pgerr.New(pgerr.SuccessfulCompletion, "%s will send only what changes from now on", sink).
				Hintf("To send all its rows again, drop it and create it."))
		}
		if sink.Plan, err = physical.Encode(admitDifference(sink, plan)); err != nil {
			return err
		}
	}
	r.block.Define(r.change)
	return nil
}

// reconnect gives the next version of a sink the last one's identity at its destination, if it can write on from where
// that stops. It reports whether the destination is the same, and knows rows by the same key.
func (r *replacing) reconnect(old, sink *catalog.Object) (same bool, _ error) {
	was, c := old.Connector, sink.Connector
	before, _ := endpoint.Spec(old) // both have been found already
	now, _ := endpoint.Spec(sink)
	if before.Discards != now.Discards {
		return false, pgerr.Unsupported("changing a sink's connector from %s to %s", was.Name, c.Name).
			Hintf("One of them has no position to keep. Drop the sink and create it again.")
	}
	c.Title, c.Paused = was.Title, was.Paused
	err := r.inClear(sink, func(resolved *catalog.Object) error {
		former, err := r.resolver().Resolve(old)
		same = err == nil && was.Name == c.Name && was.Envelope == c.Envelope && was.Encoding == c.Encoding &&
			keepsFixed(former, resolved) == nil && slices.Equal(keyColumns(old), keyColumns(sink))
		if !same || old.Zone != sink.Zone || !slices.Equal(old.Visible(), sink.Visible()) {
			return r.connect(sink)
		}
		c.Identity, c.Start = was.Identity, was.Start
		return r.reachChanged(former, resolved, true)
	})
	return same, err
}

func keyColumns(sink *catalog.Object) (columns []types.Column) {
	for _, position := range sink.Connector.Key {
		columns = append(columns, sink.Columns[position].Column)
	}
	return columns
}

func (n names) skipsSnapshot(sink *catalog.Object) bool {
	resolved, err := n.resolver().Resolve(sink)
	return err == nil && resolved.Connector.Options[endpoint.Snapshot] == "false"
}

// logsAsBefore reports whether the running plan of a sink will do for its next version.
func logsAsBefore(old, sink *catalog.Object, was, plan *physical.Node) bool {
	return plan.Result().SameAs(was.Result()) && old.Zone == sink.Zone &&
		slices.Equal(old.Connector.Key, sink.Connector.Key) && (old.AppendOnly == sink.AppendOnly || canRetract(sink))
}

// canRetract reports whether a sink can tell its destination that a row has gone. If an append-only one has several
// rows for a key, their order is what counts, and a log of net changes would lose it.
func canRetract(sink *catalog.Object) bool {
	c := sink.Connector
	return c.Envelope != "" && c.Envelope != "plain" && (!sink.AppendOnly || c.Key == nil || isKey(sink, c.Key))
}

// admitDifference readies a sink and its plan for what its succession will bring.
func admitDifference(sink *catalog.Object, plan *physical.Node) *physical.Node {
	if log, _ := plan.Op.(*physical.Log); log != nil && !sink.Succession.Silent && canRetract(sink) {
		sink.AppendOnly, log.AppendOnly = false, false
		plan.AdmitDifference()
	}
	return plan
}

// followAsSink keeps the sink's state if that can take any difference. Otherwise the sink is built again, and logs how
// its own rows differ.
func (d *dependent) followAsSink(plan *physical.Node) error {
	log, _ := plan.Op.(*physical.Log)
	inlines := slices.ContainsFunc(d.inputs, version.isInlined)
	sink, next, err := d.planSink(d.wary(), log)
	if err == nil && !d.block.Creates(d.old) &&
		(next.Result().SameAs(plan.Result()) || !inlines && d.old.Remote == nil && next.KeepsStateOf(plan)) {
		if d.next.Keys, d.next.AppendOnly = sink.Keys, sink.AppendOnly; d.old.Remote != nil {
			next.Remote().Op = plan.Remote().Op // Its checkpoints are of the script as it was written.
		}
		return d.keep(next)
	}
	if err := d.refuseNewJob(); err != nil {
		return err
	}
	if stopped := rejects.Stopped(d.now.Snapshot, d.old); stopped != nil {
		return d.refuse(d.inputs[0]).Detailf("It has stopped, so there is no telling which rows it has sent.")
	}
	if sink, next, err = d.planSink(d.draft, log); err != nil {
		return d.refuse(d.inputs[0]).Detailf("Over the new version, %s.", pgerr.From(err).Message)
	}
	sink.Uses, sink.Columns, sink.LooksUp, sink.SkipErrors = d.next.Uses, d.next.Columns, physical.LookedUp(next), true
	d.rebuild(d.old, sink)
	if s := sink.Succession; s != nil {
		s.Silent, s.Cause = s.Silent || log == nil, cmp.Or(s.Cause, d.inputs[0].next)
		next = admitDifference(sink, next)
	}
	sink.Plan, err = physical.Encode(next)
	return err
}

// planSink plans the sink's query into a log like the one it has, which may be nil.
func (d *dependent) planSink(in *catalog.Catalog, log *physical.Log) (*catalog.Object, *physical.Node, error) {
	p, sink, err := d.reopen(in)
	if err != nil {
		return nil, nil, err
	}
	stmt := p.statement.Node.(*parser.CreateSink)
	q, err := p.standing(stmt.Query, nil, stmt.OnClose, sink)
	if err = cmp.Or(err, p.NoteUses(sink)); err != nil {
		return nil, nil, err
	}
	sink.Connector, sink.Keys = d.old.Connector, physical.UniqueKeys(q)
	if sink.AppendOnly = d.old.AppendOnly && logical.AppendOnly(q.Root); log == nil {
		return sink, physical.Sink(q, nil), nil
	}
	switch key := d.old.Connector.Key; {
	case d.old.AppendOnly && !sink.AppendOnly && !canRetract(d.old):
		return nil, nil, pgerr.New(pgerr.FeatureNotSupported, "rows can change or go, which its format and key cannot say")
	case key != nil && isKey(d.old, key) && !isKey(sink, key):
		return nil, nil, pgerr.New(pgerr.FeatureNotSupported, "its key is not unique")
	}
	next := *log
	next.AppendOnly = sink.AppendOnly
	return sink, physical.Sink(q, &next), nil
}
