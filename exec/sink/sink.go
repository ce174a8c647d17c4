// Package sink delivers change logs. Each sink has a Driver, a cursor on its log that reads only committed
// epochs, so a destination never sees what a crash could undo.
//
// A driver's progress commits in a later epoch, together with the purge of the log behind it. After a
// crash the sink resumes from that progress and is given the same changes again, which it must absorb.
// The same happens when it fails, is paused or is given other options in the middle of an epoch.
package sink

import (
	"cmp"
	"context"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/registry"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/internal/fault"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// New returns the connector's sink for a resolved definition, or nil if it delivers nothing. It touches nothing
// outside.
func New(o *catalog.Object) (connectors.Sink, error) {
	spec, err := registry.Find(o.Connector.Name)
	if err != nil {
		return nil, err
	}
	if spec.Discards {
		return nil, refuseRate(o.Connector)
	}
	zone, err := types.LoadZone(o.Zone)
	if err != nil {
		return nil, err
	}
	c := o.Connector
	return spec.NewSink(connectors.SinkConfig{
		Name: cmp.Or(c.Title, o.Name), Identity: c.Identity, Options: c.Options, Columns: o.Visible(), Key: c.Key, Zone: zone,
		Format: connectors.Format{Envelope: c.Envelope, Encoding: c.Encoding, Options: c.FormatOptions},
	})
}

// refuseRate fails if a sink that delivers nothing is given a rate at which to do so.
func refuseRate(c *catalog.Connector) error {
	if limits, err := endpoint.LimitsOf(c); err != nil || limits.Rate == 0 {
		return err
	}
	err := pgerr.Unsupported("a rate limit on a sink with the connector %s", c.Name).
		Hintf("It has no delivery to limit. Limit its sources instead.")
	return &connectors.OptionError{Name: endpoint.RateLimit, Err: err}
}

// definition is a sink as its driver sees it. It never changes.
type definition struct {
	// object is resolved, unless err says why it cannot be.
	object *catalog.Object
	err    error
	endpoint.Limits
}

func define(o *catalog.Object, r endpoint.Resolver) *definition {
	resolved, err := r.Resolve(o)
	d := &definition{object: cmp.Or(resolved, o)}
	d.Limits, d.err = endpoint.LimitsOf(d.object.Connector)
	d.err = cmp.Or(err, d.err)
	return d
}

// connectsAs reports whether a destination that was opened for another definition will do for this one.
func (d *definition) connectsAs(other *definition) bool {
	if other == nil || d.err != nil || other.err != nil {
		return false
	}
	a, b := d.object.Connector, other.object.Connector
	return a.Identity == b.Identity &&
		endpoint.SameOptions(a, b, endpoint.RateLimit, endpoint.MaxBacklog, endpoint.OnBacklog)
}

// destination is a connector's sink, opened when there is first something to write.
type destination struct {
	connectors.Sink
	// definition is what Sink was made from.
	definition *definition
	isOpen     bool
	// ctx is what Sink is opened with. It outlasts the attempts that are not interrupted.
	ctx    context.Context
	cancel context.CancelFunc
}

// serve lets the end of an attempt's context interrupt the destination, until the function that it returns is called.
func (d *destination) serve(attempt context.Context) (done func()) {
	if d.ctx == nil {
		d.ctx, d.cancel = context.WithCancel(context.Background())
	}
	spare := context.AfterFunc(attempt, d.cancel)
	return func() {
		if !spare() {
			d.close()
			d.ctx = nil
		}
	}
}

// adopt makes the destination follow a definition.
func (d *destination) adopt(next *definition) (err error) {
	if next == d.definition || next.connectsAs(d.definition) {
		return nil
	}
	d.close()
	if d.definition = nil; next.err != nil {
		return next.err
	}
	if d.Sink, err = New(next.object); err == nil {
		d.definition = next
	}
	return err
}

func (d *destination) open(state []byte) error {
	if err := fault.At(fault.SinkOpen, d.definition.object.Name); err != nil {
		return err
	}
	err := d.Open(d.ctx, state)
	d.isOpen = err == nil
	return err
}

// Write and Commit are the connector's, with the steps at which a test may fail them.
func (d *destination) Write(epoch uint64, changes *batch.Batch) error {
	return cmp.Or(d.Sink.Write(epoch, changes), fault.At(fault.SinkWrite, d.definition.object.Name))
}

func (d *destination) Commit() ([]byte, error) {
	if err := fault.At(fault.SinkCommit, d.definition.object.Name); err != nil {
		return nil, err
	}
	state, err := d.Sink.Commit()
	return state, cmp.Or(err, fault.At(fault.SinkCommitted, d.definition.object.Name))
}

func (d *destination) close() {
	if d.isOpen {
		// Whatever a failed Close loses was not committed, and will be written again.
		_ = fault.Call("a sink", d.Close)
	}
	d.isOpen = false
}
