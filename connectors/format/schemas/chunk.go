package schemas

import (
	"cmp"
	"slices"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// mostReserved bounds the rows for which memory is set aside on the word of the input.
const mostReserved = 8192

// Layout is the columns of a writer's schema, in its own types, matched with the fields of a source.
type Layout struct {
	natural []types.Column
	*format.Adapter
}

// NewLayout matches by name.
func NewLayout(c connectors.SourceConfig, natural []types.Column) (*Layout, error) {
	adapter, err := format.NewAdapter(c, natural)
	return &Layout{natural, adapter}, err
}

// CheckComplete fails if the schema lacks a column that has no DEFAULT.
func (l *Layout) CheckComplete() error {
	missing := l.Missing()
	if len(missing) == 0 {
		return nil
	}
	names := make([]string, len(l.natural))
	for i, column := range l.natural {
		names[i] = column.Name
	}
	err := pgerr.New(pgerr.UndefinedColumn, "the schema has no field %q", missing[0]).Suggest(missing[0], names)
	if err.Hint == "" {
		err = err.Hintf("Give the column a DEFAULT if it may be absent.")
	}
	return err
}

// Chunk gathers the rows of some records. Those of each schema are decoded apart, in its own types, and are put back
// in order at the end. One goroutine uses it.
type Chunk struct {
	// Wanted is indexed like the source's fields.
	Wanted  []bool
	fields  []connectors.Field
	records int
	parts   []*Rows
	broken  []format.Fault
}

// NewChunk starts on about so many records.
func NewChunk(fields []connectors.Field, wanted []bool, records int) *Chunk {
	return &Chunk{Wanted: wanted, fields: fields, records: min(records, mostReserved)}
}

// Reject notes a record that has no row.
func (c *Chunk) Reject(record int, err error) {
	message := connectors.ValidText(err.Error())
	c.broken = append(c.broken, format.Fault{Row: -1, Field: -1, Start: int32(record), Message: message})
}

// Rows is the rows of a chunk that have one layout. To add a row, append a value to each column and call Keep.
type Rows struct {
	// Columns is indexed like the layout's, and is nil for those to be skipped.
	Columns    []*batch.Builder
	layout     *Layout
	wanted     []bool
	retracts   bool
	records    []int32
	unreadable []format.Unreadable
}

// Insertions starts a run of rows.
func (c *Chunk) Insertions(l *Layout) *Rows { return c.newRows(l, c.Wanted, false) }

// Retractions starts a run of rows that delete their keys, and so have nothing else.
func (c *Chunk) Retractions(l *Layout) *Rows {
	keys := slices.Clone(c.Wanted)
	for i, f := range c.fields {
		keys[i] = keys[i] && f.Key
	}
	return c.newRows(l, keys, true)
}

func (c *Chunk) newRows(l *Layout, wanted []bool, retracts bool) *Rows {
	room := 0
	if len(c.parts) == 0 {
		room = c.records
	}
	r := &Rows{layout: l, wanted: wanted, retracts: retracts, records: make([]int32, 0, room)}
	r.Columns = make([]*batch.Builder, len(l.natural))
	for i, needed := range l.Needs(wanted) {
		if needed {
			r.Columns[i] = batch.NewBuilder(l.natural[i].Type.Kind, room)
		}
	}
	c.parts = append(c.parts, r)
	return r
}

// Refuse appends a bad value to a column.
func (r *Rows) Refuse(column int, cause error) {
	r.Columns[column].AppendNull()
	r.unreadable = append(r.unreadable, format.Unreadable{Row: len(r.records), Column: column, Cause: cause})
}

// Keep ends a row.
func (r *Rows) Keep(record int) { r.records = append(r.records, int32(record)) }

// Discard forgets what has been appended since the last row.
func (r *Rows) Discard() {
	for _, column := range r.Columns {
		if column != nil {
			column.Truncate(len(r.records))
		}
	}
	for n := len(r.unreadable); n > 0 && r.unreadable[n-1].Row == len(r.records); n-- {
		r.unreadable = r.unreadable[:n-1]
	}
}

// Finish returns the rows in the order of their records, in which a retraction comes first.
func (c *Chunk) Finish() *format.Decoded {
	c.parts = slices.DeleteFunc(c.parts, func(r *Rows) bool { return len(r.records) == 0 })
	var d *format.Decoded
	if len(c.parts) == 1 {
		d = c.adapt(c.parts[0])
	} else {
		d = c.merge()
	}
	d.Faults = append(d.Faults, c.broken...)
	slices.SortStableFunc(d.Faults, func(a, b format.Fault) int { return cmp.Compare(a.Start, b.Start) })
	return d
}

// supplies reports whether the result has a column for a field.
func (c *Chunk) supplies(field int) bool {
	include := c.fields[field].Include
	return c.Wanted[field] && (include == "" || include == connectors.IncludeRetracts)
}

func (c *Chunk) adapt(r *Rows) *format.Decoded {
	natural := make([]*batch.Vector, len(r.Columns))
	for i, column := range r.Columns {
		if column != nil {
			natural[i] = column.Finish()
		}
	}
	d := r.layout.Adapt(natural, len(r.records), r.wanted, r.unreadable...)
	d.Starts = r.records
	for i := range d.Faults {
		d.Faults[i].Start = r.records[d.Faults[i].Row]
	}
	for i, f := range c.fields {
		switch {
		case !c.supplies(i):
		case f.Include == connectors.IncludeRetracts:
			d.Columns[i] = batch.Of(r.retracts).Repeat(d.Rows)
		case d.Columns[i] == nil:
			d.Columns[i] = batch.Nulls(f.Type.Kind, d.Rows)
		}
	}
	return d
}

func (c *Chunk) merge() *format.Decoded {
	var parts []*format.Decoded
	for _, retracts := range []bool{true, false} {
		for _, r := range c.parts {
			if r.retracts == retracts {
				parts = append(parts, c.adapt(r))
			}
		}
	}
	d := c.concatenate(parts)
	order := slices.Clone(batch.AllRows(d.Rows))
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(int(d.Starts[a]-d.Starts[b]), int(a-b)) })
	slices.Sort(d.Starts)
	for i, column := range d.Columns {
		if column != nil {
			d.Columns[i] = column.Take(order)
		}
	}
	moved := make([]int, d.Rows)
	for to, from := range order {
		moved[from] = to
	}
	for i := range d.Faults {
		d.Faults[i].Row = moved[d.Faults[i].Row]
	}
	return d
}

func (c *Chunk) concatenate(parts []*format.Decoded) *format.Decoded {
	d := &format.Decoded{Columns: make([]*batch.Vector, len(c.fields))}
	for i, part := range parts {
		for _, fault := range part.Faults {
			fault.Row += d.Rows
			d.Faults = append(d.Faults, fault)
		}
		d.Rows, d.Starts = d.Rows+part.Rows, append(d.Starts, part.Starts...)
		if i == 0 {
			d.Absent = part.Absent
		} else {
			d.Absent = slices.DeleteFunc(d.Absent, func(field int) bool { return !slices.Contains(part.Absent, field) })
		}
	}
	for i, f := range c.fields {
		if c.supplies(i) {
			column := batch.NewBuilder(f.Type.Kind, d.Rows)
			for _, part := range parts {
				column.AppendVector(part.Columns[i])
			}
			d.Columns[i] = column.Finish()
		}
	}
	return d
}
