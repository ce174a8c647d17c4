package pgcopy

import "unicode/utf8"

// byteClass is what a byte means to splitPlainLine.
type byteClass uint8

const (
	ordinaryByte byteClass = iota
	// delimiterByte and newlineByte end a field.
	delimiterByte
	newlineByte
	// wideByte is part of a character that must be checked.
	wideByte
	// unusualByte takes the general way.
	unusualByte
)

func classify(o Options) (classes [256]byteClass) {
	for c := utf8.RuneSelf; c < len(classes); c++ {
		classes[c] = wideByte
	}
	classes[o.delimiter], classes['\n'] = delimiterByte, newlineByte
	classes[0], classes['\r'], classes['\\'] = unusualByte, unusualByte, unusualByte
	if o.csv {
		classes[o.quote] = unusualByte
	}
	return classes
}

// splitPlainLine does the work of readLine and split in one pass, for the usual line: one that has arrived whole, with
// a field for each column and nothing quoted or escaped. It consumes nothing of any other, and returns false.
func (r *Reader) splitPlainLine() bool {
	if r.newline != "\n" {
		return false
	}
	data, fields, start, wide := r.in.data, r.fields[:0], 0, false
	for i, c := range data {
		class := r.classes[c]
		switch {
		case class == ordinaryByte:
			continue
		case class == wideByte:
			wide = true
			continue
		case class == unusualByte || len(fields) == len(r.columns):
			return false
		}
		text := view(data[start:i])
		fields, start = append(fields, field{text, text == r.options.null}), i+1
		if class == newlineByte {
			if len(fields) < len(r.columns) || wide && !utf8.Valid(data[:i]) {
				return false
			}
			r.fields, r.in.data, r.line, r.batchBytes = fields, data[start:], r.line+1, r.batchBytes+i
			return true
		}
	}
	return false
}
