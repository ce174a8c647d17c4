package format

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// csvOptions are Fixed if they decide where records are, and so what a stored position means.
var csvOptions = append([]connectors.Option{
	{Name: "delimiter", Doc: "The character between fields. By default the header shows it, or it is a comma."},
	{
		Name: "header", Fixed: true,
		Doc: "Whether each file names its columns, as by default. If not, they are in declared order.",
	},
	{Name: "without_header", Fixed: true, Doc: "The opposite of header."},
	{
		Name: "quote", Fixed: true,
		Doc: "The character around a field that holds others which are special. It may be empty.",
	},
	{Name: "trailing_delimiter", Doc: "Whether a record may end in a delimiter that the header lacks."},
	{
		Name: "total_rows", Doc: "What to do with a row that looks like a total of others.",
		OneOf: []string{"reject", "skip", "read"}, Default: "reject",
	},
}, notationOptions...)

// csvDecoder holds what all of a source's CSV files share.
type csvDecoder struct {
	fields []field
	// delimiter is 0 if each file shows its own.
	delimiter, quote          byte
	header, trailingDelimiter bool
	totalRows                 string
}

func newCSVDecoder(fields []field, given map[string]string) (Decoder, error) {
	given, err := connectors.Resolve(csvOptions, given)
	if err != nil {
		return nil, err
	}
	d := &csvDecoder{fields: fields, totalRows: given["total_rows"]}
	if d.header, err = headerOption(given); err != nil {
		return nil, err
	}
	if d.trailingDelimiter, err = boolOption(given, "trailing_delimiter", false); err != nil {
		return nil, err
	}
	if d.quote, err = quoteOption(given); err != nil {
		return nil, err
	}
	if text, ok := given["delimiter"]; ok {
		if text == `\t` {
			text = "\t"
		}
		if len(text) != 1 || !canDelimit(text[0]) || text[0] == d.quote {
			return nil, connectors.InvalidOption("delimiter", text,
				`Give one ASCII character other than a quote or a newline, or '\t' for a tab.`)
		}
		d.delimiter = text[0]
	}
	return d, nil
}

func quoteOption(given map[string]string) (byte, error) {
	switch text, ok := given["quote"]; {
	case !ok:
		return '"', nil
	case text == "":
		return noQuote, nil
	case len(text) == 1 && ' ' < text[0] && text[0] <= '~' && !strings.Contains(usualDelimiters, text):
		return text[0], nil
	default:
		return 0, connectors.InvalidOption("quote", text, "Give one ASCII character that is no delimiter, or '' for none.")
	}
}

func canDelimit(b byte) bool { return 0 < b && b < 0x80 && !strings.ContainsRune("\"\r\n", rune(b)) }

// IsPositional reports whether an encoding, whose options are valid, tells a record's fields only by their order.
func IsPositional(encoding string, options map[string]string, inFiles bool) bool {
	header, _ := headerOption(options)
	return encoding == "csv" && (!inFiles || !header)
}

func headerOption(given map[string]string) (bool, error) {
	name, inverted := "header", false
	if _, ok := given["without_header"]; ok {
		if _, ok := given[name]; ok {
			return false, pgerr.New(pgerr.InvalidParameterValue, `options "header" and "without_header" conflict`)
		}
		name, inverted = "without_header", true
	}
	value, err := boolOption(given, name, true)
	return value != inverted, err
}

func boolOption(given map[string]string, name string, unset bool) (bool, error) {
	text, ok := given[name]
	if !ok {
		return unset, nil
	}
	value, err := types.ParseBool(text)
	if err != nil {
		return false, connectors.InvalidOption(name, text, "Valid values are: true, false.")
	}
	return value, nil
}

// csvRecords reads one CSV file.
type csvRecords struct {
	*csvDecoder
	dialect dialect
	// places gives each field's position in a record, or -1.
	places []int
	// heading is the text of the header, and names are its fields. Both are empty if there is none.
	heading string
	names   []string
}

func (r *csvRecords) allowTrailingDelimiter() {
	if r.trailingDelimiter {
		r.dialect.width++
		r.dialect.slack++
	}
}

func (r *csvRecords) Cut(data []byte) int { return r.dialect.cut(data) }

func (r *csvRecords) Decode(data []byte, wanted []bool) *Decoded {
	g := newGrid(data, r.fields, wanted)
	// Fields end at ASCII bytes, so one check of the chunk usually vouches for them all.
	valid := types.CheckText(borrow(data)) == nil
	cells := make([]cell, 0, r.dialect.width)
	var found record
	for start := 0; start < len(data); start = found.next {
		cells, found = r.dialect.split(data, start, cells[:0])
		switch text := data[start:found.end]; {
		case found.flaw == noFlaw && cells[0].start == cells[0].end && r.isEmptyRow(cells):
		case r.mayRepeatHeader(text) && r.repeatsHeader(text):
		case found.flaw != noFlaw || !r.fits(data, cells):
			if len(bytes.TrimSpace(text)) > 0 {
				g.reject(start, found.end, r.explainLine(found.flaw, data, cells))
			}
		case r.mayRepeatHeader(text) && r.reordersHeader(data, cells):
			g.reject(start, found.end, reorderedMessage)
		case r.header && isTotal(data, cells) && r.totalRows != "read":
			if r.totalRows == "reject" {
				g.reject(start, found.end, totalsMessage)
			}
		default:
			r.fillRow(g, cells, valid)
			g.accept(start, found.end)
		}
	}
	decoded := g.finish()
	decoded.Absent = nil // the header has answered for that
	return decoded
}

// fits reports whether a record has the right number of fields, and nothing after the last heading.
func (r *csvRecords) fits(data []byte, cells []cell) bool {
	return r.dialect.fits(len(cells)) && (r.dialect.slack == 0 || r.strayField(data, cells) == 0)
}

// strayField returns the number of the first field after the last heading that has a value, or 0. The likely cause is
// an unquoted delimiter, which has shifted the fields before it too.
func (r *csvRecords) strayField(data []byte, cells []cell) int {
	for i := r.dialect.width - r.dialect.slack; i < len(cells); i++ {
		if len(bytes.TrimSpace(data[cells[i].start:cells[i].end])) > 0 {
			return i + 1
		}
	}
	return 0
}

// fillRow copies a record's wanted cells into the grid's next row, and decides which are NULL.
func (r *csvRecords) fillRow(g *grid, cells []cell, valid bool) {
	row := g.nextRow()
	for i, slot := range g.slots {
		if slot == spare || uint(r.places[i]) >= uint(len(cells)) {
			continue
		}
		value, f := &cells[r.places[i]], &r.fields[i]
		switch plain := value.start < value.end && !mayWrap[g.data[value.start]] && f.nulls == nil; {
		case !plain && f.unwrapsToNull(g.data, value):
			row[slot].form = null
		case valid && value.form == raw:
			row[slot].set(int(value.start), int(value.end), clean, false)
		default:
			row[slot].set(int(value.start), int(value.end), value.form, false)
		}
	}
}

// unwrapsToNull narrows a cell to its value, and reports whether that is NULL. Text in quotes never is.
func (f *field) unwrapsToNull(data []byte, value *cell) bool {
	if value.start < value.end && mayWrap[data[value.start]] {
		unwrap(data, value, f.Type.Kind)
	}
	text := borrow(data[value.start:value.end])
	return (text == "" || f.spellsNull(f.Type.Kind, text)) && (!value.quoted || !isText(f.Type.Kind))
}

// explainLine is explain for a line of a file, which may have been given a delimiter too many.
func (r *csvRecords) explainLine(f flaw, data []byte, cells []cell) string {
	if f == noFlaw && r.dialect.fits(len(cells)) && (!r.trailingDelimiter || len(cells) < r.dialect.width) {
		return fmt.Sprintf("field %d has a value but no heading. %s", r.strayField(data, cells), r.quotingHint())
	}
	message, last := r.explain(f, len(cells)), cells[len(cells)-1]
	if f == noFlaw && !r.trailingDelimiter && len(cells) == r.dialect.width+1 && last.start == last.end {
		return message + " If every record ends in a delimiter, add the option trailing_delimiter = true."
	}
	return message
}

func (r *csvRecords) explain(f flaw, count int) string {
	width := r.dialect.width
	if r.trailingDelimiter {
		width--
	}
	const quoteHint = "Within a quoted field, write each quote twice."
	switch f {
	case unclosedQuote:
		return "a quote opened on this line is not closed, or not within a well-formed record of at most 1 MiB"
	case tooManyFields:
		return fmt.Sprintf("the record has more than %d fields", maxFields)
	case textAfterQuote:
		return fmt.Sprintf("field %d goes on after its closing quote. %s", count, quoteHint)
	}
	message := fmt.Sprintf("wrong number of fields: expected %d, found %d", width, count)
	if count < width {
		return message
	}
	return message + ". " + r.quotingHint()
}

func (r *csvRecords) quotingHint() string {
	if r.dialect.delimiter == ',' {
		return "Quote any value that has a comma, and write numbers without one."
	}
	return fmt.Sprintf("Quote any value that contains %q.", r.dialect.delimiter)
}
