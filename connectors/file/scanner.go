package file

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// scanner is one pass over a file source.
type scanner struct {
	*source
	scope connectors.Scope
	files finder
	// splits is nil until the first poll.
	splits map[string]*split
	// polled is when the last poll began.
	polled time.Time
	// newest is when the latest of the files that the last poll found appeared.
	newest moment
	// passing lists the splits that have a pass, the one last read at the end.
	passing []*split
}

func (s *scanner) Poll() ([]string, error) {
	if err := s.start(); err != nil {
		return nil, err
	}
	s.polled = time.Now()
	if err := s.retryStale(s.takeCensus); err != nil {
		return nil, err
	}
	var ready []string
	s.newest = moment{}
	for id, f := range s.splits {
		if !f.missing && f.appeared.after(s.newest) {
			s.newest = f.appeared
		}
		if f.missing {
			s.endPass(f)
		}
		if f.withheld && s.isStill(f) || f.hushed && s.mayReject(f) {
			f.drained, f.hushed = false, false
		}
		if f.moved || f.forgotten || f.hasUnread() {
			ready = append(ready, id)
		}
	}
	return ready, nil
}

func (s *scanner) start() (err error) {
	switch {
	case s.splits != nil:
	case s.scope.Until != nil:
		s.splits, err = replayedSplits(s.scope.From, s.scope.Until)
	default:
		if s.scope.Once {
			if err := s.files.check(); err != nil {
				return err
			}
		}
		s.splits, err = resumedSplits(s.scope.From)
	}
	return err
}

func resumedSplits(from connectors.Offsets) (map[string]*split, error) {
	splits := make(map[string]*split, len(from))
	for id, stored := range from {
		b, err := parseBookmark(stored)
		if err != nil {
			return nil, err
		}
		splits[id] = &split{bookmark: b}
	}
	return splits, nil
}

func replayedSplits(from, until connectors.Offsets) (map[string]*split, error) {
	splits, err := resumedSplits(until)
	if err != nil {
		return nil, err
	}
	for id, f := range splits {
		var start bookmark
		if from[id] != nil {
			if start, err = parseBookmark(from[id]); err != nil {
				return nil, err
			}
		}
		f.until, f.progress = new(f.bookmark), start.progress
		f.route = f.until.route
		f.moved = !bytes.Equal(from[id], until[id])
	}
	return splits, nil
}

// splitID names a new split. Ids sort by path, and a rotated file comes before its successor.
func splitID(path string, found time.Time) string {
	return fmt.Sprintf("%s #%016x", path, found.UnixNano())
}

func (s *scanner) isStill(f *split) bool { return s.scope.Once || s.polled.Sub(f.since) >= s.stillFor }

func (s *scanner) Next(id string) (chunk *connectors.Chunk, err error) {
	f := s.splits[id]
	chunk, err = s.next(id, f)
	if !errors.Is(err, errStale) {
		return chunk, err
	}
	err = s.retryStale(func() (err error) {
		f.seen.inode = inode{} // makes the census verify the file, whatever its size and time
		if err = s.takeCensus(); err == nil {
			chunk, err = s.next(id, f)
		}
		return err
	})
	return chunk, err
}

func (s *scanner) next(id string, f *split) (*connectors.Chunk, error) {
	if f.lost > 0 {
		message := fmt.Sprintf("file was removed with at least %d bytes unread", f.lost)
		f.lost = 0
		return f.chunk(f.refusal(nil, message)), nil
	}
	if f.forgotten {
		delete(s.splits, id)
		return &connectors.Chunk{}, nil
	}
	if f.hasUnread() {
		if chunk, err := s.read(f); chunk != nil || err != nil {
			return chunk, err
		}
	}
	if f.moved {
		return f.chunk(nil), nil
	}
	return nil, nil
}

// retryStale repeats an attempt that lost a race with a rename or a write.
func (s *scanner) retryStale(attempt func() error) error {
	for range 10 {
		if err := attempt(); !errors.Is(err, errStale) {
			return err
		}
	}
	return pgerr.New(pgerr.ObjectInUse, "files at %q are replaced faster than they can be read", s.pattern)
}

func (s *scanner) Withholds(at time.Time) bool {
	for _, f := range s.splits {
		if f.withheld && !f.since.After(at) {
			return true
		}
	}
	return false
}

func (s *scanner) Close() {
	for len(s.passing) > 0 {
		s.endPass(s.passing[0])
	}
	s.files.close()
}
