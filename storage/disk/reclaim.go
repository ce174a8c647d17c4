package disk

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"github.com/dgraph-io/badger/v4"

	"github.com/millrace-db/millrace/internal/fault"
)

const (
	// sweepPage is how many keys one iterator visits.
	sweepPage = 4096
	// compactionPatience bounds the wait for an empty level 0, which steady writes may never allow.
	compactionPatience = 5 * time.Second
)

// Coalesce sorts extents in place and joins those that touch.
func Coalesce(extents []Extent) []Extent {
	slices.SortFunc(extents, func(a, b Extent) int { return cmp.Compare(a.From, b.From) })
	joined := extents[:0]
	for _, e := range extents {
		if last := len(joined) - 1; last >= 0 && e.From <= joined[last].To {
			joined[last].To = max(joined[last].To, e.To)
		} else {
			joined = append(joined, e)
		}
	}
	return joined
}

// Sweep deletes the blobs of closed batches that are not in the extents that live returns, and says how many bytes
// they held. The space comes back with Compact and Collect.
func (db *DB) Sweep(ctx context.Context, live func() []Extent) (deleted int64, err error) {
	// The horizon is read first, so that a batch which closes in between is covered by one or the other.
	s := sweep{end: db.ids.horizon()}
	s.keep = Coalesce(live())
	for s.next < s.end && err == nil {
		s.orphans = nil
		if err = cmp.Or(ctx.Err(), db.view(s.findOrphans), fault.At(fault.Sweep, "")); err == nil {
			err = db.writeAll(s.orphans)
		}
	}
	return s.bytes, err
}

type sweep struct {
	next, end uint64
	keep      []Extent
	orphans   []mutation
	bytes     int64
}

func (s *sweep) findOrphans(txn *badger.Txn) error {
	it := txn.NewIterator(badger.IteratorOptions{Prefix: []byte{blobPrefix}})
	defer it.Close()
	visited := 0
	for it.Seek(blobKey(s.next)); it.Valid(); it.Next() {
		s.next = binary.BigEndian.Uint64(it.Item().Key()[1:])
		if visited++; visited > sweepPage || s.next >= s.end {
			return nil
		}
		for len(s.keep) > 0 && s.keep[0].To <= s.next {
			s.keep = s.keep[1:]
		}
		if len(s.keep) == 0 || s.next < s.keep[0].From {
			s.orphans = append(s.orphans, mutation{key: blobKey(s.next)})
			s.bytes += it.Item().ValueSize()
		}
	}
	s.next = s.end
	return nil
}

// Compact pushes past deletions through a compaction, which is the only way that Collect learns of them. Badger has
// no call to flush a memtable, so this overfills one with expired values. They lie at both ends of the key space, so
// that the flushed table overlaps every other.
func (db *DB) Compact(ctx context.Context) error {
	if err := fault.At(fault.Compact, ""); err != nil {
		return err
	}
	value := make([]byte, recordPartBytes)
	filler := make([]mutation, (memTableBytes+2*maxTreeBytes)/len(value))
	for i := range filler {
		end := byte(i%2) * 0xff
		filler[i] = mutation{key: binary.BigEndian.AppendUint32([]byte{end}, uint32(i)), value: value, expired: true}
	}
	if err := db.writeAll(filler); err != nil {
		return err
	}
	for deadline := time.Now().Add(compactionPatience); time.Now().Before(deadline); {
		if done, err := db.compacted(); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(25 * time.Millisecond):
		}
	}
	return nil
}

func (db *DB) compacted() (done bool, err error) {
	err = db.whileOpen(func() error {
		done = db.isQuiet()
		return nil
	})
	return done, err
}

// Collect rewrites the value log files that are at least half garbage, and reports whether there were any. If so,
// deleted blobs may have come back, and another Sweep is due.
func (db *DB) Collect(ctx context.Context) (rewrote bool, err error) {
	for db.space.hasAtHand(minimumReserve) {
		if err := cmp.Or(ctx.Err(), db.failure(), fault.At(fault.Collect, "")); err != nil {
			return rewrote, err
		}
		garbage := 0.5
		if !db.space.hasAtHand(rewriteReserve) {
			garbage = 0.9 // What is live must be written again first.
		}
		err := db.whileOpen(func() error { return db.kv.RunValueLogGC(garbage) })
		if errors.Is(err, badger.ErrNoRewrite) {
			return rewrote, nil
		}
		if err != nil {
			return rewrote, ioError("collect the value log", err)
		}
		rewrote = true
	}
	return rewrote, nil
}
