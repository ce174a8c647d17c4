package engine

import (
	"cmp"
	"errors"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/exec/sink"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/planner/optimize"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

func (p *planning) defineSink(stmt *parser.CreateSink, o *catalog.Object) (*physical.Node, error) {
	spec, err := p.findConnector(stmt.Options, stmt.Name)
	if err != nil {
		return nil, err
	}
	if spec.NewSink == nil && !spec.Discards {
		return nil, pgerr.Unsupported("a sink with the connector %s", spec.Name).At(stmt.Name.Location)
	}
	options, err := p.place(o, stmt.Options, slices.Concat(spec.SinkOptions, spec.ConnectionOptions))
	if err != nil {
		return nil, err
	}
	q, err := p.sinkQuery(stmt, o)
	if err != nil {
		return nil, err
	}
	o.Keys, o.AppendOnly, o.SkipErrors = physical.UniqueKeys(q), logical.AppendOnly(q.Root), true
	after, options := takeOption(options, parser.AfterOption)
	_, options = takeOption(options, lostHistory.Name)
	if err := p.defineConnector(o, spec, options, stmt.Format); err != nil {
		return nil, err
	}
	if after != nil {
		leader, err := p.relationOfKind(after.Object, catalog.Sink)
		if err == nil {
			err = p.actor().Need(leader, catalog.Select)
		}
		if err != nil {
			return nil, err
		}
		o.Connector.After = leader.ID
	}
	log := &physical.Log{AppendOnly: o.AppendOnly}
	err = p.inClear(o, func(resolved *catalog.Object) error {
		if spec.Envelope != nil {
			o.Connector.Envelope, err = spec.Envelope(resolved.Connector.Options, o.AppendOnly)
			if err != nil && p.once { // Where the choice is left open, it is as for a sink that is deployed.
				o.Connector.Envelope, err = spec.Envelope(resolved.Connector.Options, true)
			}
			if err != nil {
				return err
			}
			resolved.Connector.Envelope = o.Connector.Envelope
		}
		resolved.AppendOnly = resolved.AppendOnly || p.once
		err := cmp.Or(checkSink(resolved), p.mayHoldUp(resolved))
		log.Key, log.SkipSnapshot = resolved.Connector.Key, resolved.Connector.Options[endpoint.Snapshot] == "false"
		if log.SkipSnapshot && o.Remote != nil {
			return notWithEngine(endpoint.Snapshot)
		}
		return err
	})
	if o.Connector.Key = log.Key; spec.Discards {
		log = nil
	}
	if err != nil || p.once {
		return nil, atConnectorOption(err, stmt.Options, stmt.Format)
	}
	return physical.Sink(q, log), nil
}

// sinkQuery gives a sink its columns. One that is filled once may have any query.
func (p *planning) sinkQuery(stmt *parser.CreateSink, o *catalog.Object) (logical.Query, error) {
	if !p.once {
		return p.standing(stmt.Query, nil, stmt.OnClose, o)
	}
	q, err := p.Query(stmt.Query)
	if err != nil {
		return q, err
	}
	for _, c := range q.Columns {
		if _, taken := o.ColumnNamed(c.Name); taken {
			return q, pgerr.New(pgerr.DuplicateColumn, "column %q specified more than once", c.Name)
		}
		o.Columns = append(o.Columns, catalog.Column{Column: c.Column})
	}
	return optimize.Query(q, p.Zone()), nil
}

// checkSink chooses a sink's key, and sees that its format can carry its changes.
func checkSink(o *catalog.Object) error {
	c := o.Connector
	if c.Envelope == "plain" && !o.AppendOnly {
		return pgerr.Unsupported("FORMAT PLAIN for a result whose rows can change or go").
			Hintf("Use FORMAT UPSERT or FORMAT DEBEZIUM, which carry updates and deletes, or EMIT ON WINDOW CLOSE.")
	}
	if names, named := c.Options[endpoint.PrimaryKey]; named {
		var err *pgerr.Error
		if c.Key, err = o.ColumnsNamed(endpoint.PrimaryKey, names); err != nil {
			return &connectors.OptionError{Name: endpoint.PrimaryKey, Err: err}
		}
	} else if len(o.Keys) > 0 {
		c.Key = o.Keys[0]
	}
	return checkOptions(o)
}

// hasSoundKey reports whether deleting a row by the sink's key cannot take another row with it.
func hasSoundKey(o *catalog.Object) bool {
	return o.AppendOnly || o.Connector.Key == nil || logical.Translate(o.Keys, o.Connector.Key, o.Connector.Key) != nil
}

func (s *Session) warnOfUnsoundKey(o *catalog.Object) {
	if o.Kind == catalog.Sink && !hasSoundKey(o) {
		s.warn(pgerr.New(pgerr.Warning, "nothing in the query makes primary_key unique").
			Detailf("If two rows share a key, the destination keeps only one, and loses it when either is deleted.").
			Hintf("Group by the key, or include the primary key of each table."))
	}
}

// trySink opens the destination of a new, resolved sink, fits the plan to it, and returns its state.
func (x *execution) trySink(o *catalog.Object) ([]byte, error) {
	// The rows that are to be left out must have been read, which under Bounded waits until something asks.
	if x.engine.options.Bounded && o.Connector.Options[endpoint.Snapshot] == "false" {
		if err := x.engine.clock.CatchUp(x.ctx, exec.Everyone); err != nil {
			return nil, err
		}
	}
	destination, err := sink.New(o)
	if destination == nil || err != nil {
		return nil, err
	}
	if err = destination.Open(x.ctx, nil); err != nil {
		return nil, err
	}
	state, err := destination.Commit()
	if err == nil {
		err = spareTombstones(o, destination)
	}
	return state, errors.Join(err, destination.Close())
}

// spareTombstones keeps an UPSERT sink from deleting the rows that it leaves out. A destination that is not blank may
// have them from an earlier sink, and a missing tombstone does harm where a needless one does none.
func spareTombstones(o *catalog.Object, destination connectors.Sink) error {
	keyed, ok := destination.(connectors.Keyed)
	if !ok || o.AppendOnly || o.Connector.Envelope != "upsert" || o.Connector.Options[endpoint.Snapshot] != "false" {
		return nil
	}
	if blank, err := keyed.IsBlank(); !blank || err != nil {
		return err
	}
	root, err := physical.Decode(o.Plan)
	if err == nil {
		root.Op.(*physical.Log).SkipRetractions = true
		o.Plan, err = physical.Encode(root)
	}
	return err
}
