package main

import (
	"bufio"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/width"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/types"
)

// table prints a result as psql's aligned format does. It holds all the rows, since the last may be the widest.
type table struct {
	out      *bufio.Writer
	columns  []types.Column
	printers []codec.Printer
	widths   []int
	batches  []*batch.Batch
	scratch  []byte
}

// cell is the lines of one value.
type cell []line

// line is text that is safe for a terminal, and the columns that it takes there.
type line struct {
	text  string
	width int
}

func newTable(out *bufio.Writer, columns []types.Column, zone *time.Location) (printer, error) {
	t := &table{out: out, columns: columns, widths: make([]int, len(columns))}
	for _, column := range columns {
		t.printers = append(t.printers, codec.TextPrinter(column.Type.Kind, zone))
	}
	return t, nil
}

func (t *table) print(b *batch.Batch) error {
	t.batches = append(t.batches, b)
	return nil
}

func (t *table) finish() error {
	header := make([]cell, len(t.columns))
	for c, column := range t.columns {
		header[c] = header[c].set(column.Name)
	}
	t.widen(header)
	var count int64
	for row := range t.rows {
		t.widen(row)
		count++
	}
	t.writeRow(header, true)
	rules := make([]string, len(t.widths))
	for c, width := range t.widths {
		rules[c] = strings.Repeat("-", width)
	}
	fmt.Fprintf(t.out, "-%s-\n", strings.Join(rules, "-+-"))
	for row := range t.rows {
		t.writeRow(row, false)
	}
	// A bufio.Writer keeps its first error, so the last write speaks for all.
	_, err := fmt.Fprintf(t.out, "(%s)\n\n", countRows(count))
	return err
}

// rows yields the cells of each row, which are good until the next.
func (t *table) rows(yield func([]cell) bool) {
	cells := make([]cell, len(t.columns))
	for _, b := range t.batches {
		for row := range b.Len() {
			for c, printer := range t.printers {
				if t.scratch = t.scratch[:0]; !b.Columns[c].IsNull(row) {
					t.scratch = printer(t.scratch, b.Columns[c], row)
				}
				cells[c] = cells[c].set(string(t.scratch))
			}
			if !yield(cells) {
				return
			}
		}
	}
}

func (t *table) widen(row []cell) {
	for c, lines := range row {
		for _, l := range lines {
			t.widths[c] = max(t.widths[c], l.width)
		}
	}
}

func (t *table) writeRow(row []cell, header bool) {
	for n := 0; slices.ContainsFunc(row, func(lines cell) bool { return n < len(lines) }); n++ {
		text := t.scratch[:0]
		for c, lines := range row {
			if c > 0 {
				text = append(text, '|')
			}
			text = t.appendLine(append(text, ' '), c, lines[min(n, len(lines)):], header)
		}
		t.scratch = append(text, '\n')
		_, _ = t.out.Write(t.scratch)
	}
}

// appendLine appends the first of a cell's remaining lines, and a plus if there are more. Numbers stand
// to the right and names in the middle.
func (t *table) appendLine(dst []byte, column int, remaining cell, header bool) []byte {
	var l line
	if len(remaining) > 0 {
		l = remaining[0]
	}
	left, spare := 0, t.widths[column]-l.width
	if header {
		left = spare / 2
	} else if len(remaining) > 0 && t.columns[column].Type.Kind.Category() == types.NumericKind.Category() {
		left = spare
	}
	dst = append(appendSpaces(dst, left), l.text...)
	switch {
	case len(remaining) > 1:
		return append(appendSpaces(dst, spare-left), '+')
	case header || column < len(t.columns)-1:
		return appendSpaces(dst, spare-left+1)
	}
	return dst
}

func appendSpaces(dst []byte, n int) []byte {
	for range n {
		dst = append(dst, ' ')
	}
	return dst
}

// set returns the cell for a value, in c's memory.
func (c cell) set(value string) cell {
	c = c[:0]
	for text := range strings.SplitSeq(value, "\n") {
		c = append(c, display(text))
	}
	return c
}

// display expands tabs and spells out control characters.
func display(text string) line {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return line{text, len(text)}
	}
	var shown strings.Builder
	columns := 0
	for _, r := range text {
		if spelled := spell(r, columns); spelled != "" {
			shown.WriteString(spelled)
			columns += len(spelled)
		} else {
			shown.WriteRune(r)
			columns += runeWidth(r)
		}
	}
	return line{shown.String(), columns}
}

// spell returns the ASCII that stands for a control character in a column, and nothing for any other.
func spell(r rune, column int) string {
	const tabStop = 8
	switch {
	case !unicode.IsControl(r):
		return ""
	case r == '\t':
		return strings.Repeat(" ", tabStop-column%tabStop)
	case r == '\r':
		return `\r`
	case r <= unicode.MaxASCII:
		return fmt.Sprintf(`\x%02X`, r)
	}
	return fmt.Sprintf(`\u%04X`, r)
}

func runeWidth(r rune) int {
	if unicode.In(r, unicode.Mn, unicode.Me) {
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

func countRows(n int64) string {
	if n == 1 {
		return "1 row"
	}
	return fmt.Sprintf("%d rows", n)
}
