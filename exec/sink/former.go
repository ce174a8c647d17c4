package sink

import (
	"encoding/binary"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/storage"
)

// A replacement that writes otherwise, or elsewhere, has another identity at its destination. What was logged before
// it is still delivered under the former definition, so the shape of a row never depends on how fast that went.

// Retire returns the record that has a definition deliver the log up to and including an epoch.
func Retire(o *catalog.Object, r endpoint.Resolver, through uint64) (*storage.Piece, error) {
	former := r.Detach(o)
	former.Plan, former.SQL = nil, ""
	stored, err := catalog.Encode(former)
	record := storage.NewWriter(relation.Collection(o.ID, catalog.FormersSlot))
	record.Put(relation.EpochKey(through), relation.EpochKeySize, stored)
	return record.Finish(), err
}

// CanDeliver reports whether a sink's next version could deliver what has been logged for the last.
func CanDeliver(next, last *catalog.Object) bool {
	return slices.Equal(next.Visible(), last.Visible()) && slices.Equal(next.Connector.Key, last.Connector.Key) &&
		(last.AppendOnly || next.Connector.Envelope == last.Connector.Envelope)
}

// deliverFormers sends what the attempt covers of the epochs that belong to former definitions.
func (c *courier) deliverFormers(a *attempt, snapshot *storage.Snapshot) error {
	log := snapshot.Read(relation.Collection(c.id, catalog.RowsSlot))
	formers := snapshot.Read(relation.Collection(c.id, catalog.FormersSlot)).Scan(relation.EpochKey(c.next), nil)
	for formers.Next() && a.ctx.Err() == nil {
		through := min(binary.BigEndian.Uint64(formers.Key()), a.through)
		if owed := c.undelivered(log, through); !owed.Next() && owed.Err() == nil {
			continue
		}
		o, err := catalog.Decode(formers.Value())
		if err != nil {
			return err
		}
		former := define(o, endpoint.Resolver{Key: c.Key})
		if err := c.deliverAs(a.ctx, former, log, through); err != nil {
			return pgerr.From(endpoint.Redact(former.object.Connector, err)).
				Wheref("delivering what came before the sink was replaced")
		}
	}
	return formers.Err()
}
