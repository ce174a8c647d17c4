package txn

import (
	"context"
	"slices"
	"sync"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// A serializable transaction that writes commits only if all that it read is unchanged, so it might as well have run
// whole at its commit. One that only reads has seen a prefix of that order, and needs no check.

var errReadChanged = pgerr.New(pgerr.SerializationFailure,
	"could not serialize access due to read/write dependencies among transactions").
	Hintf("The transaction might succeed if retried.")

// reading is what a serializable transaction has read of one table, view or index.
type reading struct {
	relation.Footprint
	store *catalog.Object
	// upstream lists the relations that a write must be to, to change it.
	upstream []catalog.ID
	// own says that the transaction created it, so that it may never have been committed.
	own bool
}

// NoteRead is told of the stored rows that a statement asks for.
func (t *Txn) NoteRead(c *catalog.Catalog, store *catalog.Object, rows relation.Extent) {
	if t.Serializable {
		t.readingOf(store, c.Upstream).Add(rows)
	}
}

// noteRows is NoteRead for some rows of a table.
func (t *Txn) noteRows(table *catalog.Object, rows *keyed) {
	if t.Serializable {
		r := t.readingOf(table, func(o *catalog.Object) []*catalog.Object { return []*catalog.Object{o} })
		for _, id := range rows.all {
			r.AddKey(id)
		}
	}
}

func (t *Txn) readingOf(store *catalog.Object, upstream func(*catalog.Object) []*catalog.Object) *reading {
	for _, r := range t.reads {
		if r.store.ID == store.ID {
			return r
		}
	}
	r := &reading{store: store, own: t.Creates(store)}
	for _, o := range upstream(store) {
		r.upstream = append(r.upstream, o.ID)
	}
	t.reads = append(t.reads, r)
	return r
}

// checkReads fails if the last commit differs from the transaction's epoch in anything that it has read.
func (t *Txn) checkReads(ctx context.Context) error {
	if len(t.reads) == 0 {
		return nil
	}
	latest := t.manager.clock.Now()
	defer latest.Release()
	for _, r := range t.reads {
		if !r.own && latest.Catalog.Object(r.store.ID) == nil {
			return catalog.Conflict("%s was dropped", r.store)
		}
		switch differs, err := r.Differs(ctx, t.pinned.Read(rowsOf(r.store)), latest.Read(rowsOf(r.store))); {
		case err != nil:
			return err
		case differs:
			return errReadChanged.Detailf("Meanwhile, rows that this transaction read in %s have changed.", r.store)
		}
	}
	return nil
}

// flights is the commits that are under way, and so not yet in the latest epoch.
type flights struct {
	mu  sync.Mutex
	all []*flight
}

type flight struct {
	written []catalog.ID
	// read is empty unless the transaction is serializable.
	read []*reading
	// landed is made by the first to wait.
	landed chan struct{}
}

// takeOff registers a commit. A serializable one must wait for the channels, which stand for the earlier commits that
// may change what it read, or that have checked reads which it may change: it must not be seen before those.
func (fs *flights) takeOff(f *flight, serializable bool) (earlier []<-chan struct{}) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	for i := 0; serializable && i < len(fs.all); i++ {
		if other := fs.all[i]; other.mayChange(f) || f.mayChange(other) {
			if other.landed == nil {
				other.landed = make(chan struct{})
			}
			earlier = append(earlier, other.landed)
		}
	}
	fs.all = append(fs.all, f)
	return earlier
}

func (f *flight) mayChange(reader *flight) bool {
	return slices.ContainsFunc(reader.read, func(r *reading) bool {
		return slices.ContainsFunc(f.written, func(table catalog.ID) bool { return slices.Contains(r.upstream, table) })
	})
}

func (fs *flights) land(f *flight) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.all = slices.DeleteFunc(fs.all, func(other *flight) bool { return other == f })
	if f.landed != nil {
		close(f.landed)
	}
}

// clearToCommit waits for some earlier commits, and then checks the reads.
func (t *Txn) clearToCommit(ctx context.Context, earlier []<-chan struct{}) error {
	for _, landed := range earlier {
		select {
		case <-landed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return t.checkReads(ctx)
}
