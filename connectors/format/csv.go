package format

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var csvOptions = []connectors.Option{
	{Name: "delimiter", Doc: "The character between fields. By default the header shows it, or it is a comma."},
	{Name: "header", Doc: "Whether each file names its columns, as by default. If not, they are in declared order."},
	{Name: "without_header", Doc: "The opposite of header."},
	{Name: "null", Doc: "What stands for NULL, besides an empty field."},
}

// csvDecoder holds what all of a source's CSV files share.
type csvDecoder struct {
	fields []field
	// delimiter is 0 if each file shows its own.
	delimiter byte
	header    bool
	null      string
}

func newCSVDecoder(fields []field, given map[string]string) (Decoder, error) {
	if _, err := connectors.Resolve(csvOptions, given); err != nil {
		return nil, err
	}
	d := &csvDecoder{fields: fields, null: given["null"]}
	var err error
	if d.header, err = headerOption(given); err != nil {
		return nil, err
	}
	if text, ok := given["delimiter"]; ok {
		if text == `\t` {
			text = "\t"
		}
		if len(text) != 1 || !canDelimit(text[0]) {
			return nil, connectors.InvalidOption("delimiter", text,
				`Give one ASCII character other than a quote or a newline, or '\t' for a tab.`)
		}
		d.delimiter = text[0]
	}
	return d, nil
}

func canDelimit(b byte) bool { return 0 < b && b < 0x80 && !strings.ContainsRune("\"\r\n", rune(b)) }

func headerOption(given map[string]string) (bool, error) {
	name, inverted := "header", false
	if _, ok := given["without_header"]; ok {
		if _, ok := given[name]; ok {
			return false, pgerr.New(pgerr.InvalidParameterValue, `options "header" and "without_header" conflict`)
		}
		name, inverted = "without_header", true
	}
	text, ok := given[name]
	if !ok {
		return true, nil
	}
	value, err := types.ParseBool(text)
	if err != nil {
		return false, connectors.InvalidOption(name, text, "Valid values are: true, false.")
	}
	return value != inverted, nil
}

// csvRecords reads one CSV file.
type csvRecords struct {
	*csvDecoder
	dialect dialect
	// places gives each field's position in a record, or -1.
	places []int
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
		// A line of nothing but delimiters is skipped. In a file of one column, a blank line is how COPY spells NULL.
		case found.flaw == noFlaw && len(text) < len(cells) && (r.dialect.width != 1 || len(text) > 0):
		case found.flaw == noFlaw && len(cells) == r.dialect.width:
			r.fillRow(g, cells, valid)
			g.accept(start, found.end)
		case len(bytes.TrimSpace(text)) > 0:
			g.reject(start, found.end, r.explain(found.flaw, len(cells)))
		}
	}
	return g.finish()
}

// fillRow copies a record's wanted cells into the grid's next row, and decides which are NULL.
func (r *csvRecords) fillRow(g *grid, cells []cell, valid bool) {
	row := g.nextRow()
	for i, slot := range g.slots {
		if slot == spare || r.places[i] < 0 {
			continue
		}
		value := &cells[r.places[i]]
		text := g.data[value.start:value.end]
		switch marked := len(text) == 0 || string(text) == r.null; {
		case marked && (!value.quoted || !isText(r.fields[i].Type.Kind)):
			row[slot].form = null
		case valid && value.form == raw:
			row[slot].set(int(value.start), int(value.end), clean, false)
		default:
			row[slot].set(int(value.start), int(value.end), value.form, false)
		}
	}
}

func (r *csvRecords) explain(f flaw, count int) string {
	const quoteHint = "Within a quoted field, write each quote twice."
	switch f {
	case unclosedQuote:
		return "a quote opened on this line is not closed, or not within a well-formed record of at most 1 MiB"
	case textAfterQuote:
		return fmt.Sprintf("field %d goes on after its closing quote. %s", count, quoteHint)
	}
	message := fmt.Sprintf("wrong number of fields: expected %d, found %d", r.dialect.width, count)
	switch {
	case count < r.dialect.width:
		return message
	case r.dialect.delimiter == ',':
		return message + ". Quote any value that has a comma, and write numbers without one."
	}
	return fmt.Sprintf("%s. Quote any value that contains %q.", message, r.dialect.delimiter)
}
