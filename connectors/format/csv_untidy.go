package format

import (
	"bytes"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/sql/types"
)

const (
	totalsMessage = "the row looks like a total of other rows. " +
		"Add the option total_rows = 'skip' to leave such rows out, or 'read' if they are data."
	reorderedMessage = "the line is a header with the columns in another order, which the rows after it do not take. " +
		"Keep the joined files apart."
)

// isEmptyRow reports whether a record is nothing but delimiters, or what a writer that quotes every field makes of
// that. In a file of one column a blank line is how COPY spells NULL, and in one of only text "" is a value.
func (r *csvRecords) isEmptyRow(cells []cell) bool {
	quoted := cells[0].quoted
	if slices.ContainsFunc(cells, func(c cell) bool { return c.start < c.end || c.quoted != quoted }) {
		return false
	}
	if quoted {
		return len(cells) > 1 &&
			slices.ContainsFunc(r.fields, func(f field) bool { return f.inRecord() && !isText(f.Type.Kind) })
	}
	return len(cells) > 1 || r.dialect.width != 1
}

// mayRepeatHeader is the quick test for a line that joining files has left: any such has the header's length.
func (r *csvRecords) mayRepeatHeader(text []byte) bool {
	return len(text) == len(r.heading) || len(text) == len(r.heading)+len(byteOrderMark)
}

// repeatsHeader is never true in a file of one column, where a value may well equal the heading.
func (r *csvRecords) repeatsHeader(text []byte) bool {
	return len(r.names) > 1 && strings.EqualFold(strings.TrimPrefix(borrow(text), byteOrderMark), r.heading)
}

// reordersHeader reports whether the cells are the header's names, each once.
func (r *csvRecords) reordersHeader(data []byte, cells []cell) bool {
	missing := func(name string) bool {
		return !slices.ContainsFunc(cells, func(c cell) bool {
			return strings.TrimPrefix(borrow(data[c.start:c.end]), byteOrderMark) == name
		})
	}
	return len(r.names) > 1 && !slices.ContainsFunc(r.names, missing)
}

var totalLabels = []string{"total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt", "totale", "totaal"}

// isTotal reports whether a record is a label such as Total and then only numbers. It has to be refused whole: as a
// bad value, the label would go unseen by a view that only sums another column.
func isTotal(data []byte, cells []cell) bool {
	for len(cells) > 1 && cells[0].start == cells[0].end {
		cells = cells[1:]
	}
	label := data[cells[0].start:cells[0].end]
	if len(label) < len("Sum") || label[0] != 'T' && label[0] != 'S' && label[0] != 'G' {
		return false
	}
	name := borrow(bytes.TrimRight(label, ": "))
	matches := func(known string) bool { return len(known) == len(name) && strings.EqualFold(known, name) }
	if !slices.ContainsFunc(totalLabels, matches) {
		return false
	}
	figures := 0
	for _, c := range cells[1:] {
		value := bytes.TrimSpace(data[c.start:c.end])
		if len(bytes.Trim(value, "0123456789.,'’ \u00a0\u202f+-−()%$€£")) > 0 || startsISO(borrow(value)) {
			return false
		}
		figures += len(value)
	}
	return figures > 0
}

// nbspLead is the first byte of a no-break space.
const nbspLead = 0xc2

// mayWrap marks the bytes that can start a field which has something around its value.
var mayWrap = [256]bool{' ': true, '\t': true, '=': true, '\'': true, nbspLead: true}

// unwrap narrows a cell to its value. Spreadsheets are told to keep one as it is by ="007" or '007. In a column of text
// only the former is undone, and only outside quotes, where no writer of plain CSV would have left it.
func unwrap(data []byte, value *cell, kind types.Kind) {
	text := data[value.start:value.end]
	narrow := func(before, after int) {
		value.start, value.end = value.start+int32(before), value.end-int32(after)
		text = data[value.start:value.end]
	}
	if !isText(kind) {
		narrow(len(text)-len(bytes.TrimLeft(text, " \t\u00a0")), 0)
	}
	switch quotes := bytes.Count(text, []byte(`"`)); {
	case !value.quoted && quotes == 2 && isWrapped(text, `="`, `"`):
		narrow(len(`="`), len(`"`))
		value.quoted = true
	case isText(kind):
	case value.form == doubled && data[value.end] == '"' && quotes == 4 && isWrapped(text, `=""`, `""`):
		narrow(len(`=""`), len(`""`))
		value.form = raw
	case value.form == raw && bytes.HasPrefix(text, []byte("'")):
		narrow(len("'"), 0)
	}
}

func isWrapped(text []byte, prefix, suffix string) bool {
	rest, ok := strings.CutPrefix(borrow(text), prefix)
	return ok && strings.HasSuffix(rest, suffix)
}
