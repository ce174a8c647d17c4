package format

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// The header must be within this many lines and bytes of the start of a file.
const (
	maxHeaderLine = 100
	maxCSVHead    = 1 << 20
)

// maxShownNames is how many bytes of a list of columns a message shows.
const maxShownNames = 1000

// usualDelimiters are tried when neither an option nor the file names one. The first wins a tie.
const usualDelimiters = ",;\t|"

func (d *csvDecoder) Begin(head []byte, atEnd bool) (Records, int, error) {
	start, err := beginText(head, atEnd)
	if err != nil {
		return nil, 0, err
	}
	if len(head) >= maxCSVHead {
		head, atEnd = head[:maxCSVHead], true
	}
	newline, known := newlineOf(head, d.quote)
	if !known && !atEnd {
		return nil, 0, ErrShort
	}
	delimiter := d.delimiter
	first := lineFrom(head, start, newline)
	if announced, ok := announcedDelimiter(head[start:first.end]); ok {
		delimiter, start = cmp.Or(delimiter, announced), first.next
	}
	if empty := start == len(head) && !first.terminated; empty || !d.header {
		return d.inDeclaredOrder(dialect{delimiter: cmp.Or(delimiter, ','), newline: newline}), start, nil
	}
	delimiters := []byte(usualDelimiters)
	if delimiter != 0 {
		delimiters = []byte{delimiter}
	}
	return d.findHeader(head, start, atEnd, delimiters, newline)
}

// newlineOf returns the byte that ends lines: a carriage return only if the first line ends with a bare one.
func newlineOf(head []byte, quote byte) (newline byte, known bool) {
	i := bytes.IndexAny(head, "\r\n")
	if i < 0 {
		return '\n', false
	}
	rest := bytes.TrimLeft(head[i:], "\r")
	if inQuotes := bytes.Count(head[:i], []byte{quote})%2 == 1; len(rest) == 0 || rest[0] == '\n' || inQuotes {
		return '\n', len(rest) > 0
	}
	return '\r', true
}

// announcedDelimiter reads the line, such as sep=;, by which a file tells spreadsheets its delimiter.
func announcedDelimiter(text []byte) (delimiter byte, ok bool) {
	const prefix = "sep="
	text = bytes.Trim(text, `"`)
	if len(text) != len(prefix)+1 || !bytes.EqualFold(text[:len(prefix)], []byte(prefix)) {
		return 0, false
	}
	return text[len(prefix)], canDelimit(text[len(prefix)])
}

func (d *csvDecoder) inDeclaredOrder(file dialect) *csvRecords {
	file.quote = d.quote
	r := &csvRecords{csvDecoder: d, dialect: file, places: slices.Repeat([]int{-1}, len(d.fields))}
	for i := range d.fields {
		if d.fields[i].inRecord() {
			r.places[i] = r.dialect.width
			r.dialect.width++
		}
	}
	r.allowTrailingDelimiter()
	return r
}

// findHeader takes the first record that, under some delimiter, names every column that a file must have.
func (d *csvDecoder) findHeader(head []byte, start int, atEnd bool, delimiters []byte, newline byte) (
	Records, int, error,
) {
	var nearest header
	for n := 0; n < maxHeaderLine && (start < len(head) || !atEnd); n++ {
		var best header
		unsettled := false
		for _, delimiter := range delimiters {
			h := d.readHeader(head, start, dialect{delimiter: delimiter, newline: newline, quote: d.quote})
			if !h.terminated && !atEnd {
				unsettled = true
			} else if h.outranks(best) {
				best = h
			}
		}
		switch {
		case best.matched > 0 && len(best.missing) == 0:
			return best.accept()
		case unsettled:
			return nil, 0, ErrShort
		case best.outranks(nearest):
			nearest = best
		}
		start = lineFrom(head, start, newline).next
	}
	return nil, 0, nearest.refusal()
}

// header is a record seen as the names of columns. The zero value stands for no record at all.
type header struct {
	line
	records *csvRecords
	names   []string
	// matched counts the fields that it names. It lacks the missing ones, and names the repeated ones twice.
	matched           int
	missing, repeated []string
}

func (d *csvDecoder) readHeader(head []byte, start int, file dialect) header {
	file.padded = isPadded(head[start:lineFrom(head, start, file.newline).end], file.delimiter)
	cells, found := file.split(head, start, nil)
	h := header{line: found.line}
	if found.flaw != noFlaw || len(bytes.TrimSpace(head[start:found.end])) == 0 {
		return h
	}
	for _, c := range cells {
		name := head[c.start:c.end]
		if c.form == doubled {
			name = appendUndoubled(nil, name, file.quote)
		}
		h.names = append(h.names, string(name))
	}
	file.width = len(cells)
	for file.slack < file.width-1 && strings.TrimSpace(h.names[file.width-1-file.slack]) == "" {
		file.slack++
	}
	h.records = &csvRecords{
		csvDecoder: d, dialect: file, places: slices.Repeat([]int{-1}, len(d.fields)),
		heading: string(head[start:found.end]), names: h.names,
	}
	h.records.allowTrailingDelimiter()
	h.place(true)
	h.place(false)
	for i, f := range d.fields {
		if h.records.places[i] < 0 && f.inRecord() && !f.Optional {
			h.missing = append(h.missing, f.Name)
		}
	}
	return h
}

// isPadded reports whether a header has a space after each delimiter, and not just within some quoted name.
func isPadded(text []byte, delimiter byte) bool {
	text = bytes.TrimRight(text, string(delimiter))
	spaced := bytes.Count(text, []byte{delimiter, ' '})
	unquoted := bytes.Count(text[:bytes.IndexByte(text, delimiter)+1], []byte(`"`))%2 == 0
	return delimiter != ' ' && spaced > 0 && spaced == bytes.Count(text, []byte{delimiter}) && unquoted
}

// place gives the fields that have no place yet those of the names that match them exactly, or else loosely.
func (h *header) place(exactly bool) {
	places, before := h.records.places, slices.Clone(h.records.places)
	for place, name := range h.names {
		switch i, exact := fieldNamed(h.records.fields, name); {
		case i < 0 || exact != exactly || before[i] >= 0:
		case places[i] >= 0:
			h.repeated = append(h.repeated, name)
		default:
			places[i] = place
			h.matched++
		}
	}
}

// outranks reports whether h is more likely to be the header than other is.
func (h header) outranks(other header) bool {
	return cmp.Or(h.matched-other.matched, len(h.names)-len(other.names)) > 0
}

func (h header) accept() (Records, int, error) {
	if len(h.repeated) > 0 {
		return nil, 0, badFile("the header has more than one column named %s", quoteNames(h.repeated[:1])).
			Hintf("Rename one of them in the file.")
	}
	return h.records, h.next, nil
}

func (h header) refusal() error {
	const positional = "If the file has no header, add the option header = false."
	switch {
	case h.records == nil:
		return badFile("the file has no header")
	case h.matched == 0 && len(h.missing) == 0:
		return badFile("the header has none of the declared columns; it has %s", quoteNames(h.names)).Hintf(positional)
	}
	noun := "column"
	if len(h.missing) > 1 {
		noun = "columns"
	}
	err := badFile("the header lacks %s %s; it has %s", noun, quoteNames(h.missing), quoteNames(h.names))
	if h.matched == 0 {
		return err.Hintf(positional)
	}
	return err.Hintf("Declare a column as the file names it, or give it a DEFAULT if files may lack it.")
}

func quoteNames(names []string) string {
	return printable(`"`+strings.Join(names, `", "`)+`"`, maxShownNames)
}
