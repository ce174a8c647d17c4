package checkpoint

import (
	"context"
	"crypto/rand"
	"io"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/sink"
	"github.com/millrace-db/millrace/storage"
)

// Backup writes the last committed epoch, less what recovery would sweep away, and returns its number.
func (c *Clock) Backup(ctx context.Context, out io.Writer) (epoch uint64, _ error) {
	now := c.Now()
	defer now.Release()
	backup, err := storage.NewBackup(now.Snapshot, out)
	if err != nil {
		return 0, err
	}
	for _, owner := range now.Owners() {
		if o := now.Catalog.Object(owner); owner != catalog.Root && (o == nil || now.Catalog.IsTemporary(o)) {
			continue
		}
		if err := backup.Add(ctx, owner); err != nil {
			return 0, err
		}
	}
	return now.Epoch(), backup.Finish()
}

// Restored is what a backup held.
type Restored struct {
	Epoch   uint64
	Catalog *catalog.Catalog
}

// Restore makes a store of a backup. In it every source, sink and schedule is paused, and each sink has yet to compare
// its destination with the backup.
func Restore(ctx context.Context, dir string, backup io.Reader) (r Restored, _ error) {
	err := storage.Restore(ctx, dir, backup, func(store *storage.Store) (err error) {
		if r.Catalog, err = loadCatalog(store); err != nil {
			return err
		}
		snapshot := store.Committed()
		defer snapshot.Release()
		r.Epoch = snapshot.Epoch()
		pieces, err := isolate(Moment{r.Catalog, snapshot})
		if err != nil {
			return err
		}
		return store.Stage(storage.Changes{Pieces: pieces}).Commit()
	})
	return r, err
}

// isolate returns the changes that cut a copy off from what its original reads and writes.
func isolate(now Moment) (pieces []*storage.Piece, _ error) {
	var pausing catalog.Change
	for _, o := range now.Catalog.All() {
		if paused := isolated(o); paused != nil {
			pausing.Altered = append(pausing.Altered, catalog.Alteration{From: o, To: paused})
		}
		if o.Kind == catalog.Sink {
			mark, err := sink.MarkRestored(now.Snapshot, o.ID)
			if err != nil {
				return nil, err
			}
			pieces = append(pieces, mark)
		}
	}
	definitions, err := encodeChange(pausing)
	everything := []byte{0xff}
	return append(pieces, definitions, storage.Trimming(claimsOf, everything), storage.Trimming(Ledgers, everything)), err
}

// isolated returns an object as a copy must have it, or nil if that is as it was.
func isolated(o *catalog.Object) *catalog.Object {
	paused := *o
	if o.Remote != nil {
		paused.Remote = new(*o.Remote)
		paused.Remote.Detached = true
	}
	switch {
	case o.Kind == catalog.Job && o.Duty.Schedule != "":
		paused.Duty = new(*o.Duty)
		paused.Duty.Paused = true
	case o.Kind == catalog.Connection:
		// Once its captured tables have gone, the next must not take the original's slot.
		paused.Connector = o.Connector.Clone()
		paused.Connector.Identity = rand.Text()
	case o.Connector != nil:
		paused.Connector = o.Connector.Clone()
		paused.Connector.Paused = true
	case o.Remote == nil:
		return nil
	}
	return &paused
}
