package parquet

import (
	"time"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/functions/jsonb"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// column puts one of the file's columns together from its leaves.
func (b *block) column(n *node, failures *kernel.Failures) (column *batch.Vector) {
	if n.shape == scalarShape {
		return b.scalars[n.first].convert(b.runs[n.first].spread(), failures)
	}
	kind := n.sqlType(b.scalars).Kind
	defer func() {
		// The leaves of a damaged file can disagree about its shape, and send a cursor past its end.
		if cause := recover(); cause != nil {
			column, *failures = batch.Nulls(kind, b.rows), nil
			for row := range b.rows {
				failures.Add(row, damaged(cause))
			}
		}
	}()
	a := b.newAssembler(n)
	into := batch.NewBuilder(kind, b.rows)
	for row := range b.rows {
		if err := a.appendRow(into, n); err != nil {
			into.AppendNull()
			failures.Add(row, err)
		}
	}
	return into.Finish()
}

// assembler walks the leaves of one column in step.
type assembler struct {
	// cursors has one for each leaf, from first on.
	cursors []cursor
	first   int
	// document is the current row, and err the failure of one of its values.
	document []byte
	err      error
}

// cursor is a place in a leaf, whose values and failures are indexed by slot.
type cursor struct {
	*run
	slot     int
	failures kernel.Failures
	print    codec.Printer
}

func (b *block) newAssembler(n *node) *assembler {
	a := &assembler{cursors: make([]cursor, n.end-n.first), first: n.first}
	for i := range a.cursors {
		c, s := &a.cursors[i], b.scalars[n.first+i]
		c.run, c.print = b.runs[n.first+i], jsonb.Encoder(s.Kind, time.UTC)
		c.values = s.convert(c.spread(), &c.failures)
	}
	return a
}

// lead returns the cursor that tells a node's shape. Any of its leaves would do.
func (a *assembler) lead(n *node) *cursor { return &a.cursors[n.first-a.first] }

func (c *cursor) definition() int16 {
	if c.definitions == nil {
		return 0
	}
	return c.definitions[c.slot]
}

// continues reports whether the next slot belongs to the same list or map.
func (c *cursor) continues(n *node) bool {
	return c.slot < c.slots && c.repetitions[c.slot] == n.repetition
}

// advance goes past one slot of each of a node's leaves, which is all that a scalar, a NULL or an empty list takes.
func (a *assembler) advance(n *node) {
	for i := n.first; i < n.end; i++ {
		c := &a.cursors[i-a.first]
		if len(c.failures) > 0 && int(c.failures[0].Row) == c.slot {
			a.err, c.failures = c.failures[0].Err, c.failures[1:]
		}
		c.slot++
	}
}

// appendRow appends the next value of a column, or nothing if it fails.
func (a *assembler) appendRow(into *batch.Builder, n *node) error {
	a.err, a.document = nil, a.document[:0]
	switch c := a.lead(n); {
	case c.definition() < n.definition:
		a.advance(n)
		into.AppendNull()
	case n.isArray():
		from := c.slot
		if c.definition() == n.definition {
			from++
		}
		for a.advance(n); c.continues(n); {
			a.advance(n)
		}
		if a.err == nil {
			into.AppendArray(c.values, from, c.slot)
		}
	default:
		if a.spell(n); a.err != nil {
			break
		}
		document, err := types.AppendJSONB(into.Buffer(), string(a.document))
		if err != nil {
			return err
		}
		into.Commit(document)
	}
	return a.err
}

// spell adds a node's next value to the document.
func (a *assembler) spell(n *node) {
	switch c := a.lead(n); {
	case c.definition() < n.definition:
		a.document = append(a.document, "null"...)
		a.advance(n)
	case n.shape == scalarShape:
		a.document = appendJSON(a.document, c.print, c.values, c.slot)
		a.advance(n)
	case n.shape == structShape:
		opening := byte('{')
		for _, field := range n.children {
			a.document, opening = append(types.AppendJSONString(append(a.document, opening), field.name), ':'), ','
			a.spell(field)
		}
		a.document = append(a.document, '}')
	case n.shape == listShape:
		a.spellEntries(n, "[]")
	default:
		a.spellEntries(n, "{}")
	}
}

func (a *assembler) spellEntries(n *node, brackets string) {
	c := a.lead(n)
	if c.definition() == n.definition {
		a.document = append(a.document, brackets...)
		a.advance(n)
		return
	}
	for opening := brackets[0]; opening != ',' || c.continues(n); opening = ',' {
		if a.document = append(a.document, opening); n.shape == mapShape {
			a.spellKey(n.children[0])
		}
		a.spell(n.children[len(n.children)-1])
	}
	a.document = append(a.document, brackets[1])
}

// spellKey quotes a key that is not a string, as JSON requires.
func (a *assembler) spellKey(key *node) {
	start := len(a.document)
	if a.spell(key); a.document[start] != '"' {
		a.document = types.AppendJSONString(a.document[:start], string(a.document[start:]))
	}
	a.document = append(a.document, ':')
}

func appendJSON(dst []byte, printer codec.Printer, v *batch.Vector, row int) []byte {
	if v.IsNull(row) {
		return append(dst, "null"...)
	}
	return printer(dst, v, row)
}
