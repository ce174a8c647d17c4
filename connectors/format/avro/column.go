package avro

import (
	"cmp"
	"math"

	"github.com/millrace-db/millrace/connectors/format/schemas"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

// appender appends the next value to a column. It appends nothing if it leaves the cursor with an error of either kind.
type appender func(*cursor, *batch.Builder)

// columnOf returns the SQL type of a field, and how to read it.
func columnOf(n *node) (types.Type, appender) {
	inner := n.optional()
	t, appendValue := types.JSONBKind.Type(), appender(nil)
	switch {
	case inner.scalar != nil:
		t, appendValue = inner.sqlType, inner.append
	case inner.class == arrayClass && inner.items.optional().scalar != nil:
		t, appendValue = inner.items.optional().sqlType.Array(), inner.appendArray
	default:
		return t, n.appendDocument
	}
	if inner == n {
		return t, appendValue
	}
	return t, func(c *cursor, b *batch.Builder) {
		if c.branch(n) == inner {
			appendValue(c, b)
		} else {
			b.AppendNull()
		}
	}
}

func (c *cursor) sound() bool { return c.err == nil && c.bad == nil }

func (s *scalar) append(c *cursor, b *batch.Builder) {
	if stored := s.read(c); c.sound() {
		b.AppendDatum(types.Datum{Stored: stored})
	}
}

func (n *node) appendArray(c *cursor, b *batch.Builder) {
	element := n.items.optional()
	array, length := types.BeginArray(b.Buffer(), element.sqlType.Kind), 0
	for range c.items {
		if length++; length > types.MaxElements {
			c.refuse(types.ErrArraySize)
		}
		if c.branch(n.items) != element {
			array.AppendNull()
		} else if stored := element.read(c); c.sound() {
			array.Append(types.Datum{Kind: element.sqlType.Kind, Stored: stored})
		}
	}
	if c.sound() {
		b.Commit(array.End())
	}
}

func (n *node) appendDocument(c *cursor, b *batch.Builder) {
	text := c.json(n)
	switch {
	case !c.sound():
	case string(text) == "null":
		b.AppendNull()
	default:
		stored, err := c.JSONB(text)
		if c.refuse(err); err == nil {
			b.AppendString(stored)
		}
	}
}

// json returns the next value as JSON, which is good until the next call. It skips the value first, so that what it
// then spells is known to be whole and of bounded size and depth.
func (c *cursor) json(n *node) []byte {
	value := c.span(n)
	if c.err != nil {
		return nil
	}
	after := c.place
	c.place = place{data: value, allowance: math.MaxInt}
	c.document = c.appendJSON(c.document[:0], n)
	c.place = after
	return c.document
}

// appendJSON spells scalars as to_jsonb does, a union as the value that it holds, and a bad value as null.
func (c *cursor) appendJSON(dst []byte, n *node) []byte {
	switch n = c.branch(n); {
	case n.scalar != nil:
		earlier := c.bad
		c.bad = nil
		stored := n.read(c)
		sound := c.sound()
		if c.bad = cmp.Or(earlier, c.bad); sound {
			return c.Print(dst, n.toJSON, types.Datum{Kind: n.sqlType.Kind, Stored: stored})
		}
	case n.class == recordClass:
		dst = append(dst, '{')
		for i := range n.fields {
			dst = append(types.AppendJSONString(dst, n.fields[i].name), ':')
			dst = append(c.appendJSON(dst, n.fields[i].node), ',')
		}
		return schemas.EndList(dst, '}')
	case n.class == mapClass:
		dst = append(dst, '{')
		for range c.items {
			dst = append(types.AppendJSONString(dst, c.text()), ':')
			dst = append(c.appendJSON(dst, n.items), ',')
		}
		return schemas.EndList(dst, '}')
	case n.class == arrayClass:
		dst = append(dst, '[')
		for range c.items {
			dst = append(c.appendJSON(dst, n.items), ',')
		}
		return schemas.EndList(dst, ']')
	}
	return append(dst, "null"...)
}
