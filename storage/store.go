// Package storage keeps everything that is on disk: tables, views, operator state, positions and the catalog. Each is
// a collection, an ordered map from byte strings to byte strings, held as a short list of immutable sorted runs.
//
// Changes arrive as pieces, built by a Writer or a Draft on any goroutine. Stage adds the pieces of an epoch to the
// staged view, in memory. Epoch.Commit makes them durable, all or none, and adds them to the committed view. Both
// views are read through snapshots, which never change. In the background, runs are merged and space is reclaimed.
//
// One goroutine stages and another may commit, in order, while later epochs are staged. Everything else on a Store or
// a Snapshot is safe from any goroutine. docs/storage.md describes the format and the commit protocol.
package storage

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/millrace-db/millrace/storage/disk"
	"github.com/millrace-db/millrace/storage/run"
)

const defaultCacheBytes = 128 << 20

// ID names a collection. One that was never written is empty.
type ID struct {
	Owner uint64
	Slot  uint32
}

func (id ID) compare(other ID) int {
	return cmp.Or(cmp.Compare(id.Owner, other.Owner), cmp.Compare(id.Slot, other.Slot))
}

// Options configure a Store.
type Options struct {
	// CacheBytes bounds the cache of decompressed blocks. Zero means 128 MiB.
	CacheBytes int64
	// Logger is told of failures in the background. If nil, no one is.
	Logger *slog.Logger
	// FreeSpace returns how many bytes can still be written. If nil, the file system is asked.
	FreeSpace func() (int64, error)
}

// Store is an open data directory.
type Store struct {
	db        *disk.DB
	cache     *run.Cache
	log       *slog.Logger
	merger    *merger
	janitor   *janitor
	explainer atomic.Pointer[Explainer]

	stop       context.CancelFunc
	background sync.WaitGroup

	// commitMu is held from reading the committed view to replacing it, across the write to disk. It is taken
	// before mu, which is never held for long.
	commitMu sync.Mutex

	mu sync.Mutex
	// The staged view is always the committed view with the pending epochs applied.
	committed, staged atomic.Pointer[Snapshot]
	pending           []*Epoch
	snapshots         []*Snapshot // all that may still be held
	lastSeq           uint64
}

// Open opens the store in dir, and creates one if dir is missing or empty. It refuses a directory that is in use, that
// holds something else, or that a newer format was written to.
func Open(dir string, o Options) (*Store, error) {
	log := cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	db, records, err := disk.Open(dir, disk.Options{Logger: log, FreeSpace: o.FreeSpace})
	if err != nil {
		return nil, err
	}
	loaded, err := decodeRecords(records)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	s := &Store{db: db, cache: run.NewCache(db, cmp.Or(o.CacheBytes, defaultCacheBytes)), log: log}
	s.merger, s.janitor = newMerger(s), newJanitor(s)
	s.publish(&s.committed, loaded)
	s.publish(&s.staged, loaded)

	var ids []ID
	for c := range loaded.tree.all {
		ids, s.lastSeq = append(ids, c.id), max(s.lastSeq, c.runs[len(c.runs)-1].seq)
	}
	s.merger.review(ids)
	s.startBackground()
	return s, nil
}

func (s *Store) startBackground() {
	ctx, stop := context.WithCancel(context.Background())
	s.stop = stop
	for _, l := range s.merger.lanes {
		s.background.Go(func() { s.merger.work(ctx, l) })
	}
	s.background.Go(func() { s.merger.survey(ctx) })
	s.background.Go(func() { s.janitor.work(ctx) })
}

// Close abandons the background work in flight and closes the store. Commits, and reads from disk, then fail.
func (s *Store) Close() error {
	s.stop()
	s.background.Wait()
	s.merger.close()
	return s.db.Close()
}

// Committed returns the last durable epoch. The caller must Release it.
func (s *Store) Committed() *Snapshot { return acquire(&s.committed) }

// Staged is like Committed, but also holds the epochs that are staged and not yet committed.
func (s *Store) Staged() *Snapshot { return acquire(&s.staged) }

// Refusal returns why the store takes no new data now, or nil. On a full disk a small commit may succeed all the same.
func (s *Store) Refusal() error { return s.db.Refusal() }
