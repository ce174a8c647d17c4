package socket

import (
	"bytes"
	"fmt"
	"io"
)

const (
	readBytes = 128 << 10
	// shownBytes is how much of a line that is too long is kept, to show.
	shownBytes = 1 << 10
)

// line is one without its ending. If flaw is not empty, it says why the line is no record.
type line struct {
	text []byte
	flaw string
}

// framer cuts a stream into lines, and leaves out blank ones.
type framer struct {
	limit int
	// partial is the start of a line. While skipping, that line has been found too long and is not kept.
	partial  []byte
	skipping bool
}

// frame emits the lines that each read completes, until the stream ends.
func (f *framer) frame(stream io.Reader, emit func([]line)) error {
	buffer := make([]byte, readBytes)
	for {
		n, err := stream.Read(buffer)
		lines := f.take(bytes.Clone(buffer[:n]))
		if err != nil && len(bytes.TrimSpace(f.partial)) > 0 {
			// Part of a line of CSV could pass for a whole one.
			lines = append(lines, line{f.partial, "the connection ended before the line did"})
		}
		if lines != nil {
			emit(lines)
		}
		if err != nil {
			return err
		}
	}
}

// take returns the lines that some data completes, which may refer to it.
func (f *framer) take(data []byte) (lines []line) {
	for len(data) > 0 {
		text, rest, ended := bytes.Cut(data, []byte("\n"))
		if data = rest; f.skipping {
			f.skipping = !ended
			continue
		}
		if f.partial != nil || !ended {
			text = append(f.partial, text...)
		}
		f.partial = nil
		switch content := bytes.TrimSuffix(text, []byte("\r")); {
		case len(content) > f.limit:
			flaw := fmt.Sprintf("the line is longer than %s, which is %d bytes", optionMaxLine, f.limit)
			lines, f.skipping = append(lines, line{bytes.Clone(text[:min(f.limit, shownBytes)]), flaw}), !ended
		case !ended:
			f.partial = text
		case len(content) > 0:
			lines = append(lines, line{text: content})
		}
	}
	return lines
}
