package sink

import (
	"cmp"
	"context"
	"encoding/binary"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/storage"
)

// A sink's stored progress lags its delivery, so the destination of a restored sink may rightly have any of the
// backup's own log. The sink therefore delivers that first, as after a crash. Whatever more the destination then has,
// the original sent after the backup.

// resealEvery is how often progress that is awaited is offered again, in case the epoch that had it failed.
const resealEvery = time.Second

// rejoin takes a restored sink to where it may deliver epochs of its own, if the attempt covers any.
func (c *courier) rejoin(a *attempt, snapshot *storage.Snapshot) error {
	if c.restored != 0 {
		c.offered, c.rejoining = c.restored, true
		if a.through <= c.restored {
			return nil
		}
		if err := c.deliverLog(&attempt{ctx: a.ctx, through: c.restored}, snapshot); err != nil {
			return err
		}
		as, err := c.firstAfterBackup(snapshot)
		if err != nil {
			return err
		}
		log := snapshot.Read(relation.Collection(c.id, catalog.RowsSlot))
		if err := c.visit(a.ctx, as, func() error { return c.checkLevel(as.object.Connector, log) }); err != nil {
			return endpoint.Redact(as.object.Connector, err)
		}
		level := c.progress
		level.restored = 0
		c.advance(level)
	}
	return c.awaitRejoined(a.ctx)
}

// firstAfterBackup returns the definition that is to deliver the first changes that the backup did not have.
func (c *courier) firstAfterBackup(snapshot *storage.Snapshot) (*definition, error) {
	later := snapshot.Read(relation.Collection(c.id, catalog.RowsSlot)).Scan(relation.EpochKey(c.restored+1), nil)
	if !later.Next() {
		return c.tried, later.Err()
	}
	first := relation.EpochKey(binary.BigEndian.Uint64(later.Key()))
	formers := snapshot.Read(relation.Collection(c.id, catalog.FormersSlot)).Scan(first, nil)
	if !formers.Next() {
		return c.tried, formers.Err()
	}
	o, err := catalog.Decode(formers.Value())
	if err != nil {
		return nil, err
	}
	return define(o, endpoint.Resolver{Key: c.Key}), nil
}

func (c *courier) checkLevel(as *catalog.Connector, log storage.Reader) error {
	if !c.destination.isOpen {
		if err := c.resume(as, log); err != nil {
			return err
		}
	}
	return c.endReplay()
}

// refuseShortfall fails if a destination that has just been opened lacks what the backup says it was sent. The sink
// keeps trying, since that can be put right.
func (c *courier) refuseShortfall() error {
	audited, ok := c.destination.Sink.(connectors.Audited)
	if !ok || c.restored == 0 {
		return nil
	}
	lack, err := audited.Shortfall()
	if lack == "" || err != nil {
		return err
	}
	return pgerr.New(pgerr.ObjectNotInPrerequisiteState,
		"the sink's destination is behind the backup of epoch %d: %s", c.restored, lack).
		Hintf("Bring the destination back as the original left it, and the sink goes on. Or: %s", recreateHint)
}

// awaitRejoined waits until the store has forgotten the backup. Were the sink to go on before, a crash would have it
// take its own changes for the original's.
func (c *courier) awaitRejoined(ctx context.Context) error {
	for c.rejoining {
		snapshot := c.Store.Committed()
		stored, err := loadProgress(snapshot, c.id)
		snapshot.Release()
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if c.rejoining = stored.restored != 0; !c.rejoining {
			break
		}
		select {
		case <-c.wake:
		case <-ctx.Done():
		case <-time.After(resealEvery):
			c.advance(c.progress)
		}
	}
	return nil
}
