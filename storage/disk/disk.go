// Package disk keeps two kinds of thing in a folder, using Badger, and hides Badger's limits and traps from the rest
// of storage:
//
//   - A blob is an immutable byte string under a number that is never used again. Blobs go to the value log, and
//     stay until a Sweep is not told to keep them.
//   - A record is a value under a key of the caller's. Any number of records change atomically in a commit.
//
// Both may be of any size, and both are checksummed. A DB is safe for concurrent use. docs/storage.md lists the
// traps and the reasons for the options.
package disk

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"

	"github.com/millrace-db/millrace/internal/fault"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// The first byte of a Badger key says what it holds.
const (
	blobPrefix    = 'b' // + id: a part of a blob
	ceilingPrefix = 'c' // a number above every blob id ever used
	journalPrefix = 'j' // the blob that holds a commit too big for one transaction
	recordPrefix  = 'r' // + key + part number: a part of a record
)

const (
	memTableBytes = 4 << 20
	valueLogBytes = 32 << 20
	// valueThreshold is the size from which a value goes to the value log. Nearly every compressed block is above
	// it, which keeps the tree that compactions rewrite small.
	valueThreshold = 1 << 10
)

// ErrClosed is the result of using a closed DB.
var ErrClosed = pgerr.New(pgerr.AdminShutdown, "the store is closed")

// Options configure a DB.
type Options struct {
	Logger *slog.Logger
	// FreeSpace returns how many bytes can still be written. If nil, the file system is asked.
	FreeSpace func() (int64, error)
}

// DB is an open folder.
type DB struct {
	folder *folder
	kv     *badger.DB
	space  space
	ids    allocator

	// use is held shared around every call into Badger, which unmaps its files on closing.
	use    sync.RWMutex
	closed bool

	writeMu sync.Mutex
	version uint64 // of the last transaction
	// broken is set by a failed write. Whether that write is on disk is unknown, so nothing may be built on it.
	broken atomic.Pointer[pgerr.Error]

	commitMu    sync.Mutex
	recordParts map[string]int // of the records that have more than one
}

// Open opens the store in dir, creating one if dir is missing or empty, and returns it with its records in key order.
func Open(dir string, o Options) (*DB, []Record, error) {
	folder, err := openFolder(dir)
	if err != nil {
		return nil, nil, err
	}
	db := &DB{folder: folder, space: space{dir: dir, measure: o.FreeSpace}, recordParts: map[string]int{}}
	if o.FreeSpace == nil {
		db.space.measure = folder.freeSpace
	}
	if err := db.openBadger(o.Logger); err != nil {
		return nil, nil, errors.Join(err, folder.close())
	}
	records, err := db.recover()
	if err != nil {
		return nil, nil, errors.Join(err, db.Close())
	}
	db.TakeBallast()
	return db, records, nil
}

// openBadger uses managed mode, because otherwise every read waits for the fsync of any write in flight.
func (db *DB) openBadger(log *slog.Logger) (err error) {
	if err := db.space.check(minimumReserve); err != nil {
		return err
	}
	db.kv, err = badger.OpenManaged(badger.DefaultOptions(db.folder.data.Name()).
		WithLogger(badgerLog{db, log}).
		WithBypassLockGuard(true).
		WithSyncWrites(true).
		WithMemTableSize(memTableBytes).
		WithValueThreshold(valueThreshold).
		WithValueLogFileSize(valueLogBytes).
		WithNumLevelZeroTables(1).
		WithNumLevelZeroTablesStall(32).
		WithNumCompactors(2).
		WithBaseLevelSize(1 << 40).
		WithCompression(options.None).
		WithBlockCacheSize(0).
		WithChecksumVerificationMode(options.OnTableRead).
		WithDetectConflicts(false).
		WithMetricsEnabled(false))
	if err != nil && strings.Contains(err.Error(), "checksum") { // Badger does not wrap its errors.
		return corrupt("the store's own index files are damaged").Detailf("%v", err)
	}
	return ioError("open the store", err)
}

func (db *DB) recover() ([]Record, error) {
	db.version = db.kv.MaxVersion()
	db.kv.SetDiscardTs(db.version)
	if err := cmp.Or(fault.At(fault.RecoverStore, ""), db.loadCeiling()); err != nil {
		return nil, err
	}
	if err := db.replayJournal(); err != nil {
		return nil, err
	}
	return db.loadRecords()
}

// Close waits for the reads and writes in flight and unlocks the folder.
func (db *DB) Close() error {
	db.use.Lock()
	defer db.use.Unlock()
	if db.closed {
		return nil
	}
	db.closed = true
	db.space.close()
	return errors.Join(ioError("close the store", db.kv.Close()), db.folder.close())
}

// whileOpen runs f, keeping Close away.
func (db *DB) whileOpen(f func() error) error {
	db.use.RLock()
	defer db.use.RUnlock()
	if db.closed {
		return ErrClosed
	}
	return f()
}

// view runs f in a transaction that sees the latest of everything. Keep it short: an iterator stops reclamation.
func (db *DB) view(f func(*badger.Txn) error) error {
	return db.whileOpen(func() error {
		txn := db.kv.NewTransactionAt(math.MaxUint64, false)
		defer txn.Discard()
		return f(txn)
	})
}

// get passes the value of a key to use, which must not keep it. For a missing key it does nothing.
func (db *DB) get(key []byte, use func([]byte) error) error {
	return db.view(func(txn *badger.Txn) error {
		item, err := txn.Get(key)
		if errors.Is(err, badger.ErrKeyNotFound) {
			return nil
		}
		if err != nil {
			return ioError("read the store", err)
		}
		return item.Value(use)
	})
}

func ioError(action string, err error) error {
	if err == nil {
		return nil
	}
	return pgerr.New(pgerr.IOError, "could not %s: %v", action, err)
}

func corrupt(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerr.DataCorrupted, format, args...).Hintf("Restore the data directory from a backup.")
}

// badgerLog passes on Badger's complaints at debug level: those that matter also surface as errors.
type badgerLog struct {
	db  *DB
	log *slog.Logger
}

func (l badgerLog) Errorf(format string, args ...any) {
	if strings.HasPrefix(format, "Error while curlf sync") { // A failed fsync of the value log is only logged.
		l.db.breakDown(fmt.Errorf(strings.TrimSpace(format), args...))
	}
	l.Warningf(format, args...)
}

func (l badgerLog) Warningf(format string, args ...any) {
	l.log.Debug("badger", "message", strings.TrimSpace(fmt.Sprintf(format, args...)))
}

func (badgerLog) Infof(string, ...any)  {}
func (badgerLog) Debugf(string, ...any) {}
