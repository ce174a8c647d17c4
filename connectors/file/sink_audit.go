package file

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/millrace-db/millrace/connectors"
)

// These find out whether a folder has more or less than a sink's state says, as it may once the store is an older copy.

// CheckEnd implements connectors.Rewriting.
func (s *sink) CheckEnd() error {
	successor, _, err := s.series.readLedger(s.end.File)
	if err != nil {
		return sinkError(err)
	}
	if successor != 0 {
		return connectors.AheadError(fmt.Sprintf("file %q was not begun from here", s.series.name(successor)))
	}
	switch info, err := os.Stat(s.series.path(s.end.File)); {
	case s.end.File == 0 || errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return sinkError(err)
	case info.Size() > s.end.Length:
		return connectors.AheadError(fmt.Sprintf("file %q has %d bytes, of which only %d were sent from here",
			s.series.name(s.end.File), info.Size(), s.end.Length))
	}
	return nil
}

// checkOverlap fails if the current file has other bytes where those that are pending belong.
func (s *sink) checkOverlap() error {
	path := s.series.path(s.end.File)
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() <= s.written() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	present := make([]byte, len(s.pending))
	n, err := file.ReadAt(present, s.written())
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if bytes.Equal(present[:n], s.pending[:n]) {
		return nil
	}
	for i, b := range present[:n] {
		// A power cut can leave zeros in the place of what was not synced.
		if b != s.pending[i] && b != 0 {
			return connectors.AheadError(fmt.Sprintf("file %q has records at byte %d that were not sent from here",
				s.series.name(s.end.File), s.written()+int64(i)))
		}
	}
	return nil
}

// Shortfall implements connectors.Audited.
func (s *sink) Shortfall() (string, error) {
	lines, err := s.series.ledgerLines()
	if err != nil || s.end.File == 0 || slices.Contains(lines, s.series.claim(s.end.File)) {
		return "", sinkError(err)
	}
	return s.series.unrecorded(s.end.File), nil
}

// Shortfall implements connectors.Audited.
func (s *wholeSink) Shortfall() (string, error) {
	last, err := s.series.lastSeal()
	if err != nil || last.File >= s.sealed.File {
		return "", sinkError(err)
	}
	return s.series.unrecorded(s.sealed.File), nil
}

func (s series) name(number int) string { return filepath.Base(s.path(number)) }

func (s series) unrecorded(number int) string {
	return fmt.Sprintf("%q is missing or has no record of file %q", s.ledgerPath(), s.name(number))
}
