package disk

import (
	"os"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// Badger writes through memory maps, where a full disk is a SIGBUS and not an error, so writes stop short of one. The
// steps between the reserves let a store that refuses new data still commit a DROP, and then collect the garbage.
const (
	admissionReserve = 144 << 20
	blobReserve      = 128 << 20
	rewriteReserve   = 40 << 20
	recordReserve    = 32 << 20
	minimumReserve   = 16 << 20
	// ballastBytes is the part of the reserves that is kept from other programs, which may fill the disk to its last byte.
	ballastBytes = 64 << 20
)

// space is what is left of the disk.
type space struct {
	dir     string
	measure func() (int64, error)

	mu sync.Mutex
	// ballast, unless it is nil, is a file with no name that holds so many bytes. They count as free.
	ballast *os.File
	held    int64
}

// need fails unless so many bytes are free, and returns how many are without the ballast.
func (s *space) need(bytes int) (atHand int64, _ error) {
	atHand, err := s.measure()
	if err != nil {
		return 0, ioError("measure free disk space", err)
	}
	if free := atHand + s.held; free < int64(bytes) {
		return atHand, pgerr.New(pgerr.DiskFull, "could not write to %q: No space left on device", s.dir).
			Detailf("%s is free and %s is needed.", humanize.IBytes(uint64(free)), humanize.IBytes(uint64(bytes))).
			Hintf("Free some disk space.")
	}
	return atHand, nil
}

func (s *space) check(bytes int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.need(bytes)
	return err
}

// claim makes room for a write that must leave a reserve, with the ballast if need be.
func (s *space) claim(bytes, reserve int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	atHand, err := s.need(bytes + reserve)
	if err == nil && atHand < int64(bytes+rewriteReserve) {
		s.jettison()
	}
	return err
}

// hasAtHand reports whether so many bytes are free without the ballast.
func (s *space) hasAtHand(bytes int) bool {
	atHand, err := s.measure()
	return err == nil && atHand >= int64(bytes)
}

func (s *space) isBallasted() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ballast != nil
}

func (s *space) jettison() {
	if s.ballast != nil {
		_ = s.ballast.Close() // it holds nothing
		s.ballast, s.held = nil, 0
	}
}

func (s *space) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.jettison()
}

// TakeBallast sets space aside for when the disk is full, unless that has been done. It takes the last of the disk only
// if Badger has nothing to write until it is asked to.
func (db *DB) TakeBallast() {
	if db.space.isBallasted() {
		return
	}
	db.writeMu.Lock() // A write that has claimed its space must not lose it.
	defer db.writeMu.Unlock()
	s := &db.space
	s.mu.Lock()
	defer s.mu.Unlock()
	atHand, err := s.measure()
	if err != nil || atHand < recordReserve || atHand < admissionReserve && !db.isQuiet() {
		return
	}
	size := min(atHand, ballastBytes)
	if s.ballast = newBallast(s.dir, size); s.ballast != nil {
		s.held = size
	}
}

// isQuiet reports that no memtable awaits its flush and level 0 is empty.
func (db *DB) isQuiet() bool {
	memTables, err := db.folder.files(".mem")
	return err == nil && len(memTables) == 1 && db.kv.Levels()[0].NumTables == 0
}

// Cramped reports that the disk is nearly too full to take more blobs.
func (db *DB) Cramped() bool { return db.space.check(2*blobReserve) != nil }

// Refusal returns why no new data should be written now, or nil. What frees space may still succeed.
func (db *DB) Refusal() error {
	if err := db.failure(); err != nil {
		return err
	}
	err := db.space.check(admissionReserve)
	if pgerr.Is(err, pgerr.DiskFull) {
		return pgerr.From(err).Hintf("Free some disk space, or DROP something. Writes and sources then go on by themselves.")
	}
	return err
}
