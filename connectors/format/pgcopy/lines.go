package pgcopy

import (
	"io"

	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// endMarker, followed by a line end, ends the data. In csv it must also begin its line.
const endMarker = `\.`

// readLine returns the next line without its end, good until the next call, or io.EOF.
func (r *Reader) readLine() ([]byte, error) {
	r.line++
	measure := r.measureTextLine
	if r.options.csv {
		measure = r.measureCSVLine
	}
	length, marked, problem := measure()
	if problem != nil {
		return nil, r.atLine(problem)
	}
	ended := !marked && length < len(r.in.data)
	line, _ := r.in.take(length)
	if ended {
		r.in.take(len(r.newline))
	} else {
		// Let go of the buffer, which the last line is still in.
		r.in.buffer = nil
		if r.in.drain(); length == 0 || r.in.failure() != nil {
			return nil, io.EOF
		}
	}
	r.batchBytes += length
	if err := types.CheckText(view(line)); err != nil {
		return nil, r.atLine(err)
	}
	return line, nil
}

// nextStop returns the offset of the next byte that may end or quote a line, or of the end of the data.
func (r *Reader) nextStop(from int) (offset int, found bool) {
	for r.in.has(from + 1) {
		if from = indexIn(&r.stops, r.in.data, from); from < len(r.in.data) {
			return from, true
		}
	}
	return len(r.in.data), false
}

// measureTextLine returns the length of the next line, and whether the end marker follows it.
func (r *Reader) measureTextLine() (length int, marked bool, _ *pgerr.Error) {
	for i, found := r.nextStop(0); found; i, found = r.nextStop(i + len(`\x`)) {
		if r.in.data[i] != '\\' {
			return i, false, r.checkNewline(i)
		}
		if r.in.peek(i+1) == '.' {
			_, err := r.checkMarker(i)
			return i, true, err
		}
	}
	return len(r.in.data), false, nil
}

func (r *Reader) measureCSVLine() (length int, marked bool, _ *pgerr.Error) {
	if r.in.peek(0) == endMarker[0] && r.in.peek(1) == endMarker[1] {
		if isMarker, err := r.checkMarker(0); isMarker {
			return 0, true, err
		}
	}
	quote, escape, quoted := r.options.quote, r.options.escape, false
	for i, found := r.nextStop(0); found; i, found = r.nextStop(i + 1) {
		switch c := r.in.data[i]; {
		case quoted && c == escape && (r.in.peek(i+1) == quote || r.in.peek(i+1) == escape):
			i++
		case c == quote:
			quoted = !quoted
		case c != '\r' && c != '\n':
		case !quoted:
			return i, false, r.checkNewline(i)
		case (c == '\n') == (r.newline == "\n"):
			r.line++
		}
	}
	return len(r.in.data), false, nil
}

// checkNewline holds the line end at offset i to the style of the first.
func (r *Reader) checkNewline(i int) *pgerr.Error {
	newline, name, escape := "\n", "newline", `\n`
	if r.in.data[i] == '\r' {
		newline, name, escape = "\r", "carriage return", `\r`
		if r.newline != "\r" && r.in.peek(i+1) == '\n' {
			newline = "\r\n"
		}
	}
	switch {
	case r.newline == newline || r.newline == "":
		r.newline = newline
		return nil
	case r.options.csv:
		return malformed("unquoted %s found in data", name).Hintf("Use quoted CSV field to represent %s.", name)
	}
	return malformed("literal %s found in data", name).Hintf(`Use "%s" to represent %s.`, escape, name)
}

// checkMarker examines what follows the \. at offset i. What is no marker is an error in text, data in csv.
func (r *Reader) checkMarker(i int) (isMarker bool, _ *pgerr.Error) {
	const mismatch = "end-of-copy marker does not match previous newline style"
	i += len(endMarker)
	c := r.in.peek(i)
	if r.newline == "\r\n" {
		switch c {
		case '\n':
			return false, malformed(mismatch)
		case '\r':
			c = r.in.peek(i + 1)
		}
	}
	switch {
	case c != '\r' && c != '\n':
		return false, malformed("end-of-copy marker corrupt")
	case r.newline != "" && c != r.newline[len(r.newline)-1]:
		return true, malformed(mismatch)
	}
	return true, nil
}
