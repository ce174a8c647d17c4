package file

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/millrace-db/millrace/connectors"
)

// read returns the next chunk of a split that has unread bytes, or nil if they make no whole record.
func (s *scanner) read(f *split) (*connectors.Chunk, error) {
	file, err := f.seen.open()
	if err != nil {
		return nil, err
	}
	defer file.release()
	if f.known().offset > 0 && f.records == nil {
		if err := s.rereadHeader(f, file); err != nil {
			return nil, err
		}
	}
	f.withheld = false
	for size := s.chunkBytes; ; size *= 2 {
		w, err := s.load(f, file, min(size, s.maxRecordBytes))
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
		if w.atEnd || f.drained {
			f.drained, f.withheld = true, !w.final && !f.drained
			return nil, nil
		}
	}
}

// frame takes what it can from the front of a window. It returns nil if it needs a longer one, or has set
// drained because none would help.
func (s *scanner) frame(f *split, w *window) *connectors.Chunk {
	// lead counts the bytes before the first record.
	var lead int
	switch {
	case f.offset == 0:
		if begun, refused := s.begin(f, w); !begun {
			return refused
		}
		lead = f.headerBytes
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
	case w.final:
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
		scanner: s, format: f.records, window: w, data: w.data[start:end], firstPath: f.firstPath, path: f.path,
		offset: f.offset + int64(start), line: f.lines + countLines(w.data[:start]) + 1,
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
