package checkpoint

import (
	"context"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/storage"
)

// Ledgers is the collection that has an entry for each job on another engine, under its identity.
var Ledgers = relation.Collection(catalog.Root, catalog.DeploymentsSlot)

// Exchange is one dealing with such a job. It commits whole, which is what makes each change count once.
type Exchange struct {
	// Ledger says how far both sides have come. If it is nil, the entry is removed.
	Identity string
	Ledger   []byte
	// Relayed has the key below which each of the owner's logs has been passed on.
	Relayed map[catalog.Slot][]byte
	exec.Harvest
}

// Record returns once an exchange has committed, or certainly will not.
func (c *Clock) Record(x Exchange) error {
	if err := c.mayReap(x.Harvest); err != nil {
		return err
	}
	return c.submit(context.Background(), &request{durable: true, begin: func(l *loop) error {
		if !x.IsEmpty() || len(x.Relayed) > 0 {
			if !l.catalog.Object(x.Owner).IsDeployedAs(x.Identity) || !l.flow.Runs(x.Owner) {
				return catalog.Conflict("the view or sink was stopped, replaced or dropped")
			}
			if err := l.flow.Frozen(x.Owner); err != nil {
				return err
			}
			l.harvests = append(l.harvests, x.Harvest)
		}
		draft := storage.NewDraft(Ledgers)
		if key := []byte(x.Identity); x.Ledger == nil {
			draft.Delete(key, len(key))
		} else {
			draft.Put(key, len(key), x.Ledger)
		}
		l.open.pieces = append(l.open.pieces, draft.Seal())
		for slot, floor := range x.Relayed {
			l.open.pieces = append(l.open.pieces, storage.Trimming(relation.Collection(x.Owner, slot), floor))
		}
		return nil
	}})
}

// mayReap leaves changes where they are while the disk is full, or a sink that they would reach has no room.
func (c *Clock) mayReap(h exec.Harvest) error {
	if len(h.Changes) == 0 {
		return nil
	}
	now := c.Now()
	now.Release()
	isOwner := func(o *catalog.Object) bool { return o.ID == h.Owner }
	for _, r := range c.sinks.all() {
		if o := now.Catalog.Object(r.object.ID); o != nil && r.holdsInputs() &&
			slices.ContainsFunc(now.Catalog.Upstream(o), isOwner) {
			return overflow("the job's output is held back", o, r.status())
		}
	}
	return c.store.Refusal()
}
