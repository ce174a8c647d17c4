package file

import (
	"bytes"
	"errors"
	"math/bits"
	"strings"
	"unicode/utf8"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// begin reads the header in a file's first window, and reports whether records can be read after it. If
// not, it returns what frame should.
func (s *scanner) begin(f *split, w *window) (begun bool, refused *connectors.Chunk) {
	if f.known().offset > 0 { // a replay, which has reread the header
		return f.headerBytes <= len(w.data), nil
	}
	if f.route == inPlace && (isCompressed(w.data) || s.charset.wideFor(w.data) != nil) {
		f.route = inOrder
		return false, nil
	}
	records, skip, err := s.decoder.Begin(w.data, w.final)
	switch {
	case errors.Is(err, format.ErrNotLines) && f.route != reframed:
		f.route = reframed
		return false, nil
	case errors.Is(err, format.ErrShort) && !w.final && len(w.data) < s.maxRecordBytes:
		return false, nil
	case notText(w.data) != "":
		return false, s.reject(f, w.data, notText(w.data))
	case err != nil && s.charset == charset{}:
		firstLine, _, _ := bytes.Cut(w.data, []byte{'\n'})
		return false, s.reject(f, w.data, adviseOnCharset(explainRefusal(err), firstLine))
	case err != nil:
		return false, s.reject(f, w.data, explainRefusal(err))
	}
	// Nothing is gained by consuming a header that nothing follows, and it may be unfinished.
	if f.drained = w.atEnd && skip == len(w.data) || f.until != nil; f.drained {
		return false, nil
	}
	f.records, f.headerBytes, f.shown = records, skip, showing{int64(len(w.data)), w.final}
	return true, nil
}

// rereadHeader learns how to read a file that an earlier pass began.
func (s *scanner) rereadHeader(f *split) error {
	shown := f.known().shown
	head, err := s.headOf(f, shown.length)
	if err != nil {
		return err
	}
	records, skip, err := s.decoder.Begin(head, shown.atEnd)
	if err != nil {
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState,
			"could not resume file %q: %s", f.path, explainRefusal(err))
	}
	f.records, f.headerBytes = records, skip
	return nil
}

func (s *scanner) headOf(f *split, length int64) ([]byte, error) {
	if f.route != inPlace {
		p, err := s.passOver(f)
		if err != nil {
			return nil, err
		}
		return bytes.Clone(p.text.peek(0, int(length))), p.verify()
	}
	file, err := f.seen.open()
	if err != nil {
		return nil, err
	}
	defer file.release()
	head := make([]byte, min(length, f.seen.size))
	return head, file.fill(head, 0)
}

// reject refuses the rest of a file, and says so again when it has changed, because more records are then being
// lost. Nothing is consumed, so a corrected file is read.
func (s *scanner) reject(f *split, data []byte, message string) *connectors.Chunk {
	f.drained = true
	if f.rejected && (f.until != nil || f.refused == f.seen.stamp()) {
		return nil
	}
	if f.hushed = !s.mayReject(f); f.hushed {
		return nil
	}
	f.rejected, f.refused, f.rejectedAt = true, f.seen.stamp(), s.polled
	if f.route == inPlace {
		f.head = headOf(data)
	}
	return f.chunk(f.refusal(data, message))
}

func (s *scanner) mayReject(f *split) bool { return s.polled.Sub(f.rejectedAt) >= s.rejectEvery }

// explainRefusal puts an error's message and its advice on one line.
func explainRefusal(err error) string {
	e := pgerr.From(err)
	if advice := strings.TrimSpace(e.Detail + " " + e.Hint); advice != "" {
		return e.Message + ". " + advice
	}
	return e.Message
}

// explainDamage words the error of a container or a decompressor.
func explainDamage(err error) string {
	if _, ok := errors.AsType[*pgerr.Error](err); ok {
		return explainRefusal(err)
	}
	return connectors.ValidText("the file is damaged: " + err.Error())
}

// adviseOnCharset adds a hint to what is said of text that is not UTF-8.
func adviseOnCharset(message string, text []byte) string {
	if utf8.Valid(text) || strings.Contains(message, charsetOption+" = ") {
		return message
	}
	return strings.TrimSuffix(message, ".") + ". " + charsetHint
}

// notText says what a file is if it is not text, and is empty otherwise.
func notText(head []byte) string {
	if err := format.Foreign(head); err != nil {
		return explainRefusal(err)
	}
	if looksBinary(head) {
		return "the file holds binary data, not text"
	}
	return ""
}

// looksBinary recognises a file that would give a rejected record for every stray newline. Random bytes
// are one part in nine control characters. Text may have a damaged record, or use a control character as
// its delimiter, so it takes several kinds of them, or a majority of NULs, to condemn a file.
func looksBinary(head []byte) bool {
	head = head[:min(len(head), fingerprintBytes)]
	var controls int
	var kinds uint32
	for _, b := range head {
		if b < ' ' && b != '\t' && b != '\n' && b != '\r' {
			controls, kinds = controls+1, kinds|1<<b
		}
	}
	return controls > len(head)/16 && bits.OnesCount32(kinds) >= 6 ||
		bytes.Count(head, []byte{0}) > max(len(head)/2, 64)
}
