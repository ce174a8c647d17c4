// Package sink delivers change logs. Each sink has a Driver, a cursor on its log that reads only committed
// epochs, so a destination never sees what a crash could undo.
//
// A driver's progress commits in a later epoch, together with the purge of the log behind it. After a
// crash the sink resumes from that progress and is given the same changes again, which it must absorb.
// The same happens when it fails, is paused or is given other options in the middle of an epoch.
package sink

import (
	"cmp"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/registry"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/sql/types"
)

// New returns the connector's sink for a resolved definition, or nil if it delivers nothing. It touches nothing
// outside.
func New(o *catalog.Object) (connectors.Sink, error) {
	spec, err := registry.Find(o.Connector.Name)
	if err != nil || spec.Discards {
		return nil, err
	}
	zone, err := types.LoadZone(o.Zone)
	if err != nil {
		return nil, err
	}
	c := o.Connector
	return spec.NewSink(connectors.SinkConfig{
		Name: o.Name, Identity: c.Identity, Options: c.Options, Columns: o.Visible(), Key: c.Key, Zone: zone,
		Format: connectors.Format{Envelope: c.Envelope, Encoding: c.Encoding, Options: c.FormatOptions},
	})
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
	return other != nil && d.err == nil && other.err == nil && endpoint.SameOptions(
		d.object.Connector, other.object.Connector, endpoint.RateLimit, endpoint.MaxBacklog, endpoint.OnBacklog)
}

// destination is a connector's sink, opened when there is first something to write.
type destination struct {
	connectors.Sink
	// definition is what Sink was made from.
	definition *definition
	isOpen     bool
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

func (d *destination) open(state []byte) (err error) {
	if !d.isOpen {
		err = d.Open(state)
	}
	d.isOpen = err == nil
	return err
}

func (d *destination) close() {
	if d.isOpen {
		// Whatever a failed Close loses was not committed, and will be written again.
		_ = d.Close()
	}
	d.isOpen = false
}
