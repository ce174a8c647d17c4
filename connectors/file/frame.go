package file

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/millrace-db/millrace/connectors"
)

// read returns the next chunk of a split that has unread bytes, or nil if they make no whole record.
func (s *scanner) read(f *split) (chunk *connectors.Chunk, err error) {
	if f.withheld = false; f.known().offset == 0 {
		f.route = s.firstRoute()
	}
	if s.container != nil {
		chunk, err = s.readBlock(f)
	} else {
		chunk, err = s.readText(f)
	}
	if err != nil || !f.hasUnread() {
		s.endPass(f)
	}
	return chunk, err
}

func (s *scanner) readText(f *split) (*connectors.Chunk, error) {
	if f.known().offset > 0 && f.records == nil {
		if err := s.rereadHeader(f); err != nil {
			return nil, err
		}
	}
	for size, route := s.chunkBytes, f.route; ; size *= 2 {
		w, err := s.load(f, min(size, s.maxRecordBytes))
		if err != nil {
			return nil, err
		}
		if chunk := s.frame(f, w); chunk != nil {
			if _, owned := chunk.Records.(*lines); !owned {
				w.release()
			}
			return chunk, nil
		}
		w.release()
		switch {
		case f.route != route:
			s.endPass(f)
			return s.readText(f)
		case w.cause != nil && !f.hushed:
			f.withheld = errors.Is(w.cause, io.EOF) && len(w.data) > 0 && !w.final && !f.drained
			return s.conclude(f, w.cause)
		case w.atEnd || f.drained:
			f.drained, f.withheld = true, !w.final && !f.drained
			return nil, nil
		}
	}
}

// frame takes what it can from the front of a window. It returns nil if it needs a longer one, or has set
// drained because none would help, or has changed the route.
func (s *scanner) frame(f *split, w *window) *connectors.Chunk {
	// lead counts the bytes before the first record.
	var lead int
	switch {
	case f.offset == 0:
		if begun, refused := s.begin(f, w); !begun {
			return refused
		}
		lead = f.headerBytes
	case len(w.data) == 0:
		return nil
	case f.skipping:
		return f.skipLine(w, nil)
	case f.unterminated:
		lead = leadingNewline(w.data)
	}
	switch whole := f.records.Cut(w.data[lead:]); {
	case lead+whole > 0:
		return f.chunk(s.take(f, w, lead, lead+whole))
	case len(w.data) == s.maxRecordBytes:
		message := fmt.Sprintf("record is longer than %s", humanize.IBytes(uint64(s.maxRecordBytes)))
		return f.skipLine(w, f.refusal(w.data, message))
	case w.final && len(w.data) > 0:
		return s.takeUnterminated(f, w)
	}
	return nil
}

func leadingNewline(data []byte) int {
	for _, newline := range []string{"\n", "\r\n"} {
		if bytes.HasPrefix(data, []byte(newline)) {
			return len(newline)
		}
	}
	return 0
}

// take consumes a window up to end, and returns the records from start on.
func (s *scanner) take(f *split, w *window, start, end int) *lines {
	if f.unterminated && start == 0 {
		f.addSeam()
	}
	records := &lines{
		provenance: s.provenanceOf(f), format: f.records, window: w, data: w.data[start:end],
		offset: f.offset + int64(start), line: f.lines + countLines(w.data[:start]) + 1, before: f.bookmark,
	}
	if f.pass != nil {
		records.before.extent = f.pass.extent
	}
	f.consume(w, end)
	return records
}

// takeUnterminated takes the rest of a window as a record. If a mere newline would end it, the seam is
// left to be recorded when something else follows: a writer that puts its newlines first leaves none.
func (s *scanner) takeUnterminated(f *split, w *window) *connectors.Chunk {
	last := w.data[len(w.data)-1]
	records := s.take(f, w, 0, len(w.data))
	f.unterminated = last != '\n'
	if last == '\r' || f.records.Cut(append(slices.Clip(w.data), '\n')) <= len(w.data) {
		f.addSeam()
	}
	return f.chunk(records)
}

// skipLine passes over the first line of a record that is too long. The lines after it are read as
// records, for the likely cause is a stray quote, which should not take them with it.
func (f *split) skipLine(w *window, refused connectors.Records) *connectors.Chunk {
	if f.unterminated {
		f.addSeam()
	}
	if end := bytes.IndexByte(w.data, '\n'); end >= 0 {
		f.consume(w, end+1)
		f.addSeam()
	} else {
		f.consume(w, len(w.data))
		f.skipping = true
	}
	return f.chunk(refused)
}
