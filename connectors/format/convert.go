package format

import (
	"strings"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

// column converts one field's cells. The general way is through the type's text parser, into a builder. The
// commonest types write their plain values straight into the vector, and send only the odd ones that way.
type column struct {
	*grid
	*field
	index int
	// parsed holds the values that went the general way, and parsedRows the rows that they belong to.
	parsed     *batch.Builder
	parsedRows []int32
	// elements reads a JSON array, and literal is that array as SQL would spell it.
	elements jsonScanner
	literal  []byte
}

func (g *grid) convert(index int) *batch.Vector {
	c := &column{grid: g, field: &g.fields[index], index: index}
	c.parsed = batch.NewBuilder(c.Type.Kind, 0)
	if c.nulls != nil && !isDocument(c.Type.Kind) {
		c.markNulls()
	}
	switch c.Type {
	case types.Int2.Type():
		return convertFixed(c, plainInteger[int16])
	case types.Int4.Type():
		return convertFixed(c, plainInteger[int32])
	case types.Int8.Type():
		return convertFixed(c, shortInteger)
	case types.TimestampKind.Type():
		if c.times.timestamps.Layout == nil {
			return convertFixed(c, plainTimestamps())
		}
	case types.Text.Type(), types.Varchar.Type():
		return c.convertStrings()
	}
	return c.convertAny()
}

// values yields the column's rows and their cells.
func (c *column) values(yield func(int, *cell) bool) {
	cells, width, i := c.cells, c.width, c.slots[c.index]
	for row := range c.rows {
		if !yield(row, &cells[i]) {
			return
		}
		i += width
	}
}

// markNulls applies the option null to JSON's strings and numbers. CSV has seen to it, because there quotes matter.
func (c *column) markNulls() {
	for _, value := range c.values {
		if !value.quoted && value.form != number {
			continue
		}
		if text, err := c.unescape(value); err == nil && c.spellsNull(c.Type.Kind, text) {
			value.set(0, 0, null, false)
		}
	}
}

// convertFixed takes the values that plain can read as they stand.
func convertFixed[T types.Fixed](c *column, plain func(data []byte, value *cell) (T, bool)) *batch.Vector {
	values, data := make([]T, c.rows), c.data
	for row, value := range c.values {
		var ok bool
		if values[row], ok = plain(data, value); !ok {
			c.parseOdd(row, value)
		}
	}
	odd := c.parsed.Finish()
	for i, value := range batch.Fixed[T](odd) {
		values[c.parsedRows[i]] = value
	}
	return batch.FromValues(values, c.validity(odd))
}

func plainInteger[T int16 | int32](data []byte, value *cell) (T, bool) {
	n, ok := shortInteger(data, value)
	return T(n), ok && int64(T(n)) == n
}

// plainTimestamps returns a reader of timestamps. The events of a busy stream often share their time, so it
// remembers the last one.
func plainTimestamps() func([]byte, *cell) (types.Timestamp, bool) {
	var last types.Timestamp
	var lastStart, lastEnd int32
	return func(data []byte, value *cell) (types.Timestamp, bool) {
		text := borrow(data[value.start:value.end])
		if value.form != clean || text == "" {
			return 0, false
		}
		if text != borrow(data[lastStart:lastEnd]) {
			if !startsISO(text) {
				return 0, false
			}
			t, err := types.ParseTimestamp(text)
			if err != nil {
				return 0, false
			}
			last, lastStart, lastEnd = t, value.start, value.end
		}
		return last, true
	}
}

func (c *column) convertStrings() *batch.Vector {
	size := 0
	for row, value := range c.values {
		if value.form == raw && types.CheckText(borrow(c.data[value.start:value.end])) == nil {
			value.form = clean
		}
		if value.form == clean {
			size += int(value.end - value.start)
		} else {
			c.parseOdd(row, value)
		}
	}
	odd, nextOdd := c.parsed.Finish(), 0
	// Unlike make, a strings.Builder does not first clear the memory that it is about to fill.
	var text strings.Builder
	text.Grow(size + len(odd.Data))
	offsets, data := make([]int64, c.rows+1), c.data
	for row, value := range c.values {
		if value.form == clean {
			text.Write(data[value.start:value.end])
		} else {
			text.Write(odd.At(nextOdd))
			nextOdd++
		}
		offsets[row+1] = int64(text.Len())
	}
	return &batch.Vector{
		Kind: c.Type.Kind, Len: c.rows, Valid: c.validity(odd),
		Offsets: offsets, Data: lend(text.String()),
	}
}

func (c *column) convertAny() *batch.Vector {
	c.parsed = batch.NewBuilder(c.Type.Kind, c.rows)
	if c.Type.Kind.Width() == 0 {
		size := 0
		for _, value := range c.values {
			size += int(value.end - value.start)
		}
		c.parsed.Grow(size)
	}
	for row, value := range c.values {
		c.parseCell(row, value)
	}
	return c.parsed.Finish()
}

func (c *column) parseOdd(row int, value *cell) {
	c.parsedRows = append(c.parsedRows, int32(row))
	c.parseCell(row, value)
}

// validity returns the bitmap of a column whose only NULLs are among its odd values.
func (c *column) validity(odd *batch.Vector) []byte {
	if odd.Valid == nil {
		return nil
	}
	valid := batch.AllValid(c.rows)
	for i, row := range c.parsedRows {
		if odd.IsNull(i) {
			bitutil.ClearBit(valid, int(row))
		}
	}
	return valid
}

// parseCell appends any cell to parsed. A bad value becomes a NULL and a fault.
func (c *column) parseCell(row int, value *cell) {
	switch {
	case value.form > null:
		text, err := c.textForm(c.Type.Kind, value)
		if err == nil {
			err = c.parse(c.parsed, text)
		}
		if err != nil {
			c.refuse(row, badValue(c.Column, borrow(c.data[value.start:value.end]), err))
		}
	case value.form == absent && c.fallback != nil:
		c.parsed.AppendFrom(c.fallback, 0)
	case c.NotNull:
		c.refuse(row, missingValue(c.Name, value.form))
	default:
		c.parsed.AppendNull()
	}
}

func (c *column) refuse(row int, message string) {
	fault := Fault{Row: row, Field: c.index, Start: c.starts[row], End: c.ends[row], Message: message}
	c.faults = append(c.faults, fault)
	c.parsed.AppendNull()
}

// textForm returns a value as a column of the kind would be given it in SQL. It is good until the next call.
func (c *column) textForm(kind types.Kind, value *cell) (text string, err error) {
	switch {
	case value.quoted && isDocument(kind):
		return borrow(c.data[value.start-1 : value.end+1]), nil
	case value.form == nested:
		return c.nestedForm(kind, value)
	case value.form == number:
		return c.numberForm(kind, borrow(c.data[value.start:value.end]))
	}
	if text, err = c.unescape(value); err != nil {
		return "", err
	}
	return c.respell(&c.respelt, kind, text)
}

func (c *column) unescape(value *cell) (_ string, err error) {
	spelt := c.data[value.start:value.end]
	switch value.form {
	case escaped:
		c.scratch, err = appendUnescaped(c.scratch[:0], spelt)
	case doubled:
		c.scratch = appendUndoubled(c.scratch[:0], spelt, c.data[value.end])
	default:
		return borrow(spelt), nil
	}
	return borrow(c.scratch), err
}

func (c *column) nestedForm(kind types.Kind, value *cell) (string, error) {
	if element, isArray := kind.Element(); isArray && c.data[value.start] == '[' {
		c.literal = c.literal[:0]
		_, err := c.appendArrayLiteral(int(value.start), element, 1)
		return borrow(c.literal), err
	}
	if !isDocument(kind) && !isText(kind) {
		return "", errNested
	}
	return borrow(c.data[value.start:value.end]), nil
}

// numberForm is for a JSON number, whose notation is JSON's whatever the options say.
func (c *column) numberForm(kind types.Kind, text string) (_ string, err error) {
	switch {
	case isInteger(kind):
		c.scratch, err = appendWhole(c.scratch[:0], text)
		return borrow(c.scratch), err
	case isTime(kind) && c.times.epoch != nil:
		return c.times.respellCount(&c.respelt, kind, text)
	case isTime(kind) && c.times.layoutOf(kind).Layout != nil:
		return c.times.respell(&c.respelt, kind, text)
	case isTime(kind):
		return "", errBareTime
	case kind == types.TimeKind:
		return "", errBareClock
	}
	return text, nil
}

func isInteger(k types.Kind) bool { return k == types.Int2 || k == types.Int4 || k == types.Int8 }

func isDocument(k types.Kind) bool { return k == types.JSONKind || k == types.JSONBKind }

func isText(k types.Kind) bool { return k.IsString() || k == types.Char }

func isTime(k types.Kind) bool {
	return k == types.DateKind || k == types.TimestampKind || k == types.TimestamptzKind
}
