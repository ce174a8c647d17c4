package format

import (
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

// column converts one field's cells. The commonest types have a loop of their own, which leaves whatever is
// unusual to appendCell.
type column struct {
	*grid
	*field
	index int
	out   *batch.Builder
}

func (g *grid) convert(index int) *batch.Vector {
	f := &g.fields[index]
	c := column{grid: g, field: f, index: index, out: batch.NewBuilder(f.Type.Kind, len(g.starts))}
	switch kind := f.Type.Kind; {
	case kind == types.Int2:
		appendIntegers[int16](&c)
	case kind == types.Int4:
		appendIntegers[int32](&c)
	case kind == types.Int8:
		appendIntegers[int64](&c)
	case kind.IsString() && !f.Type.Limited:
		c.appendStrings()
	default:
		c.appendParsed()
	}
	return c.out.Finish()
}

// values yields the column's cells in row order.
func (c *column) values(yield func(*cell) bool) {
	cells, width := c.cells, c.width
	for i := c.slots[c.index]; i < len(cells) && yield(&cells[i]); {
		i += width
	}
}

func appendIntegers[T int16 | int32 | int64](c *column) {
	for value := range c.values {
		n, ok := shortInteger(c.data, int(value.start), int(value.end))
		if ok && int64(T(n)) == n {
			batch.Append(c.out, T(n))
		} else {
			c.appendCell(value)
		}
	}
}

func (c *column) appendStrings() {
	c.reserve()
	for value := range c.values {
		if value.form == clean {
			c.out.AppendBytes(c.data[value.start:value.end])
		} else {
			c.appendCell(value)
		}
	}
}

func (c *column) appendParsed() {
	if c.Type.Kind.Width() == 0 {
		c.reserve()
	}
	for value := range c.values {
		c.appendCell(value)
	}
}

// reserve makes room for as many bytes as the values take in the chunk.
func (c *column) reserve() {
	total := 0
	for value := range c.values {
		total += int(value.end - value.start)
	}
	c.out.Grow(total)
}

// appendCell converts any cell. A bad value becomes a NULL and a fault.
func (c *column) appendCell(value *cell) {
	switch {
	case value.form > null:
		text, err := c.textForm(value)
		if err == nil {
			err = c.parse(c.out, text)
		}
		if err != nil {
			c.appendFault(badValue(c.Column, borrow(c.data[value.start:value.end]), err))
		}
	case value.form == absent && c.fallback != nil:
		c.out.AppendFrom(c.fallback, 0)
	case c.NotNull:
		c.appendFault(missingValue(c.Name, value.form))
	default:
		c.out.AppendNull()
	}
}

func (c *column) appendFault(message string) {
	row := c.out.Len()
	c.faults = append(c.faults, Fault{Row: row, Field: c.index, Start: c.starts[row], End: c.ends[row], Message: message})
	c.out.AppendNull()
}

// textForm returns a value as the column's type would be given it in SQL. It is good until the next call.
func (c *column) textForm(value *cell) (text string, err error) {
	kind, spelt := c.Type.Kind, c.data[value.start:value.end]
	switch {
	case value.quoted && kind == types.JSONBKind:
		spelt = c.data[value.start-1 : value.end+1]
	case value.form == escaped:
		c.scratch, err = appendUnescaped(c.scratch[:0], spelt)
		spelt = c.scratch
	case value.form == doubled:
		c.scratch = appendUndoubled(c.scratch[:0], spelt)
		spelt = c.scratch
	case value.form == number && isInteger(kind):
		c.scratch, err = appendWhole(c.scratch[:0], borrow(spelt))
		spelt = c.scratch
	case value.form == number && isTime(kind):
		err = errBareTime
	}
	if err == nil && isTime(kind) && types.AmbiguousDate(borrow(spelt)) {
		err = errAmbiguousDate
	}
	return borrow(spelt), err
}

func isInteger(k types.Kind) bool { return k == types.Int2 || k == types.Int4 || k == types.Int8 }

func isTime(k types.Kind) bool {
	return k == types.DateKind || k == types.TimestampKind || k == types.TimestamptzKind
}
