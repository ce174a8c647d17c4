package format

import "bytes"

// maxQuotedSpan is how far from its record's start a quote may close, if not on the first line.
const maxQuotedSpan = 1 << 20

// maxFields bounds the cells of a record, each of which takes many times the one byte that it can be written in.
const maxFields = 100_000

// dialect is the punctuation of one CSV file.
type dialect struct {
	delimiter, newline, quote byte
	// padded says that spaces after a delimiter are not part of a field.
	padded bool
	// width is the number of fields in a record, or 0 while that is not known.
	width int
	// slack is how many fields at the end have no heading, and so may be left out.
	slack int
}

// noQuote is the quote of a file that has none. UTF-8 never uses it.
const noQuote = 0xff

func (d *dialect) fits(fields int) bool { return d.width-d.slack <= fields && fields <= d.width }

// flaw is what is wrong with a record's quotes or delimiters.
type flaw uint8

const (
	noFlaw flaw = iota
	unclosedQuote
	textAfterQuote
	tooManyFields
)

// record is the extent of a CSV record. Unless it is terminated, more data could change it.
type record struct {
	line
	flaw flaw
}

// split finds the fields of the record at start, and appends their cells.
//
// A quote is special only as a field's first byte. If it is still open at the end of the line, the record goes
// on only if it proves sound: its quotes close in time and at the ends of fields, and it has the right width.
// Otherwise the first line alone is flawed, and the next line starts a record. Running out of data gives
// that same verdict, so Decode agrees with Cut even though it cannot see as far.
func (d *dialect) split(data []byte, start int, cells []cell) ([]cell, record) {
	first := lineFrom(data, start, d.newline)
	last, window := first, max(first.end, start+maxQuotedSpan)
	for i := start; ; i++ {
		cells = append(cells, cell{})
		for d.padded && i < last.end && data[i] == ' ' {
			i++
		}
		value, from := &cells[len(cells)-1], i
		if i < last.end && data[i] == d.quote {
			var f form
			if i, f = d.closingQuote(data, i+1, window); i == invalid {
				return cells, unclosed(first, len(data) > window)
			}
			value.set(from+1, i, f, true)
			if i++; i > last.end {
				last = lineFrom(data, i, d.newline)
			}
		} else {
			if n := bytes.IndexByte(data[i:last.end], d.delimiter); n >= 0 {
				i += n
			} else {
				i = last.end
			}
			value.set(from, i, raw, false)
		}
		more := i < last.end && data[i] == d.delimiter
		switch {
		case last.next == first.next && more:
			if len(cells) == maxFields {
				return cells, record{line: first, flaw: tooManyFields}
			}
		case last.next == first.next && i < last.end:
			return cells, record{line: first, flaw: textAfterQuote}
		case last.next == first.next, i == last.end && (d.width == 0 || d.fits(len(cells))):
			return cells, record{line: last}
		case !more || d.width > 0 && len(cells) >= d.width:
			return cells, unclosed(first, last.terminated)
		}
	}
}

// unclosed is the record for a line that leaves a quote open. Settled says that no more data could help it.
func unclosed(first line, settled bool) record {
	first.terminated = first.terminated && settled
	return record{line: first, flaw: unclosedQuote}
}

// closingQuote returns the offset of the first quote from i, and before limit, that is not doubled.
func (d *dialect) closingQuote(data []byte, i, limit int) (int, form) {
	f := raw
	for limit = min(limit, len(data)); i < limit; i, f = i+2, doubled {
		n := bytes.IndexByte(data[i:limit], d.quote)
		if n < 0 {
			break
		}
		if i += n; i+1 == len(data) || data[i+1] != d.quote {
			return i, f
		}
	}
	return invalid, f
}

func appendUndoubled(dst, spelt []byte, quote byte) []byte {
	for {
		i := bytes.IndexByte(spelt, quote)
		if i < 0 {
			return append(dst, spelt...)
		}
		dst, spelt = append(dst, spelt[:i+1]...), spelt[i+2:]
	}
}

// cut leaps from quote to quote, and splits a record only if its first line may leave one open.
func (d *dialect) cut(data []byte) int {
	var cells []cell
	for start := 0; ; {
		n := bytes.IndexByte(data[start:], d.quote)
		if n < 0 {
			return start + bytes.LastIndexByte(data[start:], d.newline) + 1
		}
		quote := start + n
		r := record{line: lineFrom(data, quote, d.newline)}
		if !r.terminated || d.mayLeaveOpen(data[start:r.end]) {
			start += bytes.LastIndexByte(data[start:quote], d.newline) + 1
			if cells, r = d.split(data, start, cells[:0]); !r.terminated {
				return start
			}
		}
		start = r.next
	}
}

// mayLeaveOpen reports whether the last run of an odd number of quotes in text begins a field. Only such a
// run opens a field and leaves it open, and any later odd run would close it.
func (d *dialect) mayLeaveOpen(text []byte) bool {
	for {
		end := bytes.LastIndexByte(text, d.quote) + 1
		if end == 0 {
			return false
		}
		start := end - 1
		for start > 0 && text[start-1] == d.quote {
			start--
		}
		if (end-start)%2 == 1 {
			for d.padded && start > 0 && text[start-1] == ' ' {
				start--
			}
			return start == 0 || text[start-1] == d.delimiter || text[start-1] == d.newline
		}
		text = text[:start]
	}
}
