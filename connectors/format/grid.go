package format

import (
	"cmp"
	"slices"
	"sync"
	"unsafe"

	"github.com/millrace-db/millrace/sql/batch"
)

// form says how a value is spelt.
type form uint8

const (
	// absent is the form of a field that the record does not mention.
	absent form = iota
	null
	// clean text is known to be valid, and raw text has not been checked. Neither has escapes.
	clean
	raw
	// escaped is a JSON string with backslashes, and doubled a CSV field with doubled quotes.
	escaped
	doubled
	// The rest are JSON values other than strings. A nested one is an array or an object.
	number
	boolean
	nested
)

// cell locates a value in a chunk. Quotes around the value lie outside it.
type cell struct {
	start, end int32
	form       form
	// quoted marks a JSON string, which jsonb takes with its quotes, and a quoted CSV field until it is copied
	// into the grid.
	quoted bool
	// exact marks a value whose key is precisely the field's name, which a looser match must not replace.
	exact bool
}

// set stores a field at a time. Assigning a whole cell would build it on the stack and stall on loading it.
func (c *cell) set(start, end int, f form, quoted bool) {
	c.start, c.end, c.form, c.quoted = int32(start), int32(end), f, quoted
}

// spare is the slot that takes unwanted values, so that a scanner stores each value without asking.
const spare = 0

// grid is what the first pass makes of a chunk: a row of cells for each sound record, with a slot in it for
// each wanted field. Noting values and not converting them makes it free to abandon a record half way, or to
// overwrite a duplicate, and tells the second pass how much memory each column needs.
type grid struct {
	data   []byte
	fields []field
	// slots gives each field's place in a row, which has width cells.
	slots        []int
	width, rows  int
	cells        []cell
	starts, ends []int32
	faults       []Fault
	// scratch holds one value without its escapes, and respelt holds it in SQL's notation.
	scratch, respelt []byte
}

var grids = sync.Pool{New: func() any { return new(grid) }}

func newGrid(data []byte, fields []field, wanted []bool) *grid {
	g := grids.Get().(*grid)
	g.data, g.fields, g.width, g.rows = data, fields, spare+1, 0
	g.slots, g.starts, g.ends = g.slots[:0], g.starts[:0], g.ends[:0]
	for i := range fields {
		slot := spare
		if wanted[i] && fields[i].inRecord() {
			slot = g.width
			g.width++
		}
		g.slots = append(g.slots, slot)
	}
	return g
}

// nextRow returns absent cells for a record to fill. They become a row only if accept follows.
func (g *grid) nextRow() []cell {
	used := g.rows * g.width
	if used+g.width > len(g.cells) {
		g.cells = append(g.cells, make([]cell, used+g.width)...)
	}
	row := g.cells[used : used+g.width]
	clear(row)
	return row
}

func (g *grid) accept(start, end int) {
	g.rows++
	g.starts = append(g.starts, int32(start))
	g.ends = append(g.ends, int32(end))
}

func (g *grid) reject(start, end int, message string) {
	g.faults = append(g.faults, Fault{Row: -1, Field: -1, Start: int32(start), End: int32(end), Message: message})
}

// finish runs the second pass. The grid must not be used again.
func (g *grid) finish() *Decoded {
	d := &Decoded{
		Columns: make([]*batch.Vector, len(g.fields)),
		Rows:    g.rows,
		Starts:  slices.Clone(g.starts),
		Ends:    slices.Clone(g.ends),
	}
	for i, slot := range g.slots {
		if slot != spare {
			d.Columns[i] = g.convert(i)
			if g.lacks(slot) {
				d.Absent = append(d.Absent, i)
			}
		}
	}
	slices.SortFunc(g.faults, func(a, b Fault) int { return cmp.Or(int(a.Start-b.Start), a.Field-b.Field) })
	d.Faults = g.faults
	g.release()
	return d
}

func (g *grid) release() {
	g.faults, g.data = nil, nil
	grids.Put(g)
}

// lacks reports whether there are rows, and none has a value in the slot, not even a null.
func (g *grid) lacks(slot int) bool {
	for row := range g.rows {
		if g.cells[row*g.width+slot].form != absent {
			return false
		}
	}
	return g.rows > 0
}

// lend views a string as bytes, which must not be changed.
func lend(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// borrow views bytes as a string, which must not outlive them.
func borrow(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
