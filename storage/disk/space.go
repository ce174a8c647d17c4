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
	recordReserve    = 56 << 20
	rewriteReserve   = 40 << 20
	minimumReserve   = 16 << 20
	// ballastBytes is the part of the reserves that is kept from other programs, which may fill the disk to its last byte.
	ballastBytes = 64 << 20
)

// space is what is left of the disk.
type space struct {
	dir     string
	measure func() (int64, error)

	mu sync.Mutex
	// ballast, unless it is nil, is a file with no name that holds ballastBytes. They count as free.
	ballast *os.File
}

// need fails unless so many bytes are free, and returns how many are without the ballast.
func (s *space) need(bytes int) (atHand int64, _ error) {
	atHand, err := s.measure()
	if err != nil {
		return 0, ioError("measure free disk space", err)
	}
	free := atHand
	if s.ballast != nil {
		free += ballastBytes
	}
	if free < int64(bytes) {
		return atHand, pgerr.New(pgerr.DiskFull, "could not write to %q: No space left on device", s.dir).
			Detailf("%s is free and %s is needed.", humanize.IBytes(uint64(free)), humanize.IBytes(uint64(bytes))).
			Hintf("Free some disk space, or DROP something. Writes and sources then go on by themselves.")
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

func (s *space) jettison() {
	if s.ballast != nil {
		_ = s.ballast.Close() // it holds nothing
		s.ballast = nil
	}
}

func (s *space) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.jettison()
}

// TakeBallast sets space aside for when the disk is full, if there is enough and none is set aside yet.
func (db *DB) TakeBallast() {
	s := &db.space
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ballast == nil && s.hasAtHand(admissionReserve) {
		s.ballast = newBallast(s.dir)
	}
}

// Cramped reports that the disk is nearly too full to take more blobs.
func (db *DB) Cramped() bool { return db.space.check(2*blobReserve) != nil }

// Refusal returns why no new data should be written now, or nil. What frees space may still succeed.
func (db *DB) Refusal() error {
	if err := db.failure(); err != nil {
		return err
	}
	return db.space.check(admissionReserve)
}
