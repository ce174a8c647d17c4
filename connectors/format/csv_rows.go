package format

import (
	"bytes"
	"cmp"
)

// Splitting is the first records of some CSV, as one delimiter divides them.
type Splitting struct {
	Delimiter byte
	// Records leaves out those whose quotes are flawed.
	Records [][]string
}

// SplitCSV divides the start of a file whose columns are not known, by each delimiter that it might have.
func SplitCSV(head []byte, options map[string]string, records int) ([]Splitting, error) {
	decoder, err := newCSVDecoder(nil, options)
	if err != nil {
		return nil, err
	}
	d := decoder.(*csvDecoder)
	head = bytes.TrimPrefix(head, []byte(byteOrderMark))
	newline, _ := newlineOf(head, d.quote)
	delimiter, first := d.delimiter, lineFrom(head, 0, newline)
	if announced, ok := announcedDelimiter(head[:first.end]); ok {
		delimiter, head = cmp.Or(delimiter, announced), head[first.next:]
	}
	delimiters := []byte(usualDelimiters)
	if delimiter != 0 {
		delimiters = []byte{delimiter}
	}
	splittings := make([]Splitting, len(delimiters))
	for i, delimiter := range delimiters {
		s := Splitting{Delimiter: delimiter}
		for start := 0; start < len(head) && len(s.Records) < records; {
			h := d.readHeader(head, start, dialect{delimiter: delimiter, newline: newline, quote: d.quote})
			if start = h.next; h.names != nil {
				s.Records = append(s.Records, h.names)
			}
		}
		splittings[i] = s
	}
	return splittings, nil
}
