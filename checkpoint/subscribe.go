package checkpoint

import (
	"context"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/history"
	"github.com/millrace-db/millrace/storage"
)

// Subscribe returns a cursor on the changes to a table or view, and a moment from which on they are all recorded. The
// caller must Close the one and Release the other.
func (c *Clock) Subscribe(ctx context.Context, o *catalog.Object, maxBacklog int64) (*history.Cursor, Moment, error) {
	cursor := c.history.Subscribe(o, maxBacklog)
	// The open epoch may have had changes before the recording began.
	err := c.submit(ctx, &request{durable: true, begin: func(*loop) error { return nil }})
	now := c.Now()
	if err == nil && !now.Catalog.Has(o) {
		err = catalog.Conflict("%s was dropped or replaced", o)
	}
	if err != nil {
		now.Release()
		cursor.Close()
		return nil, Moment{}, err
	}
	return cursor, now, nil
}

// sealHistory adds to an epoch the purge of the changes that no subscriber wants.
func (l *loop) sealHistory(changes *storage.Changes) error {
	base := l.store.Staged()
	defer base.Release()
	return l.history.Seal(base, l.catalog, changes)
}
