package file

import "slices"

const (
	// An object of up to smallObject bytes is fetched whole. A larger one is fetched in spans, which double from minSpan
	// to maxSpan while it is read in order.
	smallObject = 1 << 20
	minSpan     = 64 << 10
	maxSpan     = 8 << 20
	// maxAheadBytes and maxSpans bound what is held.
	maxAheadBytes = 32 << 20
	maxSpans      = 512
)

// readAhead turns small reads into few requests. Each run of reads has a span of its own, for Parquet reads its columns
// in turns.
type readAhead struct {
	// spans has the one last used at the end.
	spans []span
	bytes int
}

// span is a stretch of one version of an object.
type span struct {
	of    entry
	start int64
	data  []byte
}

func (s *span) end() int64 { return s.start + int64(len(s.data)) }

// fill reads bytes that are within an object.
func (r *readAhead) fill(e entry, buffer []byte, offset int64, fetch func([]byte, int64) error) error {
	for len(buffer) > 0 {
		s, held := r.take(func(s *span) bool { return s.start <= offset && offset < s.end() && s.of == e })
		if !held {
			s = r.plan(e, offset, len(buffer))
			if err := fetch(s.data, s.start); err != nil {
				return err
			}
		}
		n := copy(buffer, s.data[offset-s.start:])
		buffer, offset = buffer[n:], offset+int64(n)
		r.keep(s)
	}
	return nil
}

// plan returns the span to fetch for a read. It takes the place of one that the read goes on from.
func (r *readAhead) plan(e entry, offset int64, wanted int) span {
	if e.size <= smallObject {
		return span{e, 0, make([]byte, e.size)}
	}
	before, continues := r.take(func(s *span) bool { return s.end() == offset && s.of == e })
	runs := 1
	for i := range r.spans {
		if r.spans[i].of == e {
			runs++
		}
	}
	size := min(max(wanted, minSpan, min(2*len(before.data), maxAheadBytes/2/runs)), maxSpan)
	// A window begins a little before the last one ended, so those bytes are fetched again.
	start := offset
	if continues {
		start = max(offset-fingerprintBytes, 0)
	}
	return span{e, start, make([]byte, min(offset+int64(size), e.size)-start)}
}

func (r *readAhead) take(matches func(*span) bool) (span, bool) {
	for i := len(r.spans) - 1; i >= 0; i-- {
		if matches(&r.spans[i]) {
			s := r.spans[i]
			r.spans, r.bytes = slices.Delete(r.spans, i, i+1), r.bytes-len(s.data)
			return s, true
		}
	}
	return span{}, false
}

func (r *readAhead) keep(s span) {
	r.spans, r.bytes = append(r.spans, s), r.bytes+len(s.data)
	for r.bytes > maxAheadBytes || len(r.spans) > maxSpans {
		r.bytes -= len(r.spans[0].data)
		r.spans = slices.Delete(r.spans, 0, 1)
	}
}
