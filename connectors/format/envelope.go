package format

import (
	"cmp"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// The envelopes.
const (
	plainEnvelope    = "plain"
	upsertEnvelope   = "upsert"
	debeziumEnvelope = "debezium"
)

// The lists of envelopes that an Encoding can have.
var (
	AllEnvelopes  = []string{plainEnvelope, upsertEnvelope, debeziumEnvelope}
	PlainOrUpsert = []string{plainEnvelope, upsertEnvelope}
	OnlyPlain     = []string{plainEnvelope}
)

const unusableKey = "the record has no usable key: "

// CheckEnvelope refuses an unknown envelope, and one that changes rows unless the source feeds a table with a key.
func CheckEnvelope(c connectors.SourceConfig) error {
	switch name := strings.ToUpper(c.Format.Envelope); {
	case c.Format.Envelope == plainEnvelope:
	case c.Format.Envelope != upsertEnvelope && c.Format.Envelope != debeziumEnvelope:
		return pgerr.Unsupported("FORMAT %s", name).Hintf("Use FORMAT PLAIN, UPSERT or DEBEZIUM.")
	case !slices.ContainsFunc(c.Fields, IsRetracts):
		return pgerr.Unsupported("FORMAT %s for a source", name).
			Hintf("A source only gains rows. Use CREATE TABLE with a PRIMARY KEY, and the same WITH and FORMAT.")
	}
	return nil
}

// IsRetracts reports whether a field is the one that says if a row deletes its key.
func IsRetracts(f connectors.Field) bool { return f.Include == connectors.IncludeRetracts }

func unsupportedEnvelope(f connectors.Format) error {
	return pgerr.Unsupported("FORMAT %s ENCODE %s for this connector",
		strings.ToUpper(f.Envelope), strings.ToUpper(f.Encoding))
}

// envelope is what UPSERT and DEBEZIUM share. Each has PLAIN decoders convert its keys and values, and then picks
// from their rows (see changes).
type envelope struct {
	// keys lists the fields of the primary key that records supply.
	keys     []int
	retracts int
	fields   []connectors.Field
}

func newEnvelope(c connectors.SourceConfig) *envelope {
	e := &envelope{retracts: slices.IndexFunc(c.Fields, IsRetracts), fields: c.Fields}
	for i, f := range c.Fields {
		if f.Key && f.Include == "" {
			e.keys = append(e.keys, i)
		}
	}
	return e
}

// unwrapped returns the definition of what is inside an envelope, whose fields may be changed.
func unwrapped(c connectors.SourceConfig) connectors.SourceConfig {
	c.Format.Envelope, c.Fields = plainEnvelope, slices.Clone(c.Fields)
	for i, f := range c.Fields {
		c.Fields[i].NotNull = f.NotNull || f.Key
	}
	return c
}

// withKeys returns a copy of wanted in which the keys are wanted or not. A bad key rejects its record, so they must
// be read somewhere even if the caller has no use for them.
func (e *envelope) withKeys(wanted []bool, want bool) []bool {
	wanted = slices.Clone(wanted)
	for _, i := range e.keys {
		wanted[i] = want
	}
	return wanted
}

// place is a row of something decoded. The zero value is no row.
type place struct {
	in  *Decoded
	row int
}

func (p place) exists() bool { return p.in != nil }

// change takes a key from one row and the other fields from another. Without a value it is a deletion.
type change struct{ key, value place }

// changes collects the rows of an envelope, in record order.
type changes struct {
	*envelope
	keyRows, valueRows []place
	out                Decoded
	// bad holds the faults of the rows that changes are taken from.
	bad map[place][]Fault
}

func (e *envelope) newChanges(rows int) *changes {
	return &changes{
		envelope: e, keyRows: make([]place, 0, rows), valueRows: make([]place, 0, rows),
		out: Decoded{Starts: make([]int32, 0, rows), Ends: make([]int32, 0, rows)},
	}
}

// draw readies the rows of d for use in changes. Its broken records are broken in the result too.
func (c *changes) draw(d *Decoded) {
	c.out.Absent = d.Absent
	for _, f := range d.Faults {
		if f.Row < 0 {
			c.reject(f.Start, f.End, f.Message)
		} else {
			c.note(d, f)
		}
	}
}

// note keeps the fault of a value in d, unless that value has one already.
func (c *changes) note(d *Decoded, f Fault) {
	if c.bad == nil {
		c.bad = map[place][]Fault{}
	}
	at := place{d, f.Row}
	if !slices.ContainsFunc(c.bad[at], func(other Fault) bool { return other.Field == f.Field }) {
		c.bad[at] = append(c.bad[at], f)
	}
}

func (c *changes) reject(start, end int32, message string) {
	c.out.Faults = append(c.out.Faults, Fault{Row: -1, Field: -1, Start: start, End: end, Message: message})
}

// add appends all the changes of a record, or none if one has a bad key.
func (c *changes) add(start, end int32, record ...change) {
	for _, ch := range record {
		for _, f := range c.bad[ch.key] {
			if slices.Contains(c.keys, f.Field) {
				c.reject(start, end, unusableKey+f.Message)
				return
			}
		}
	}
	for _, ch := range record {
		for _, f := range c.bad[ch.value] {
			if !slices.Contains(c.keys, f.Field) {
				f.Row, f.Start, f.End = len(c.keyRows), start, end
				c.out.Faults = append(c.out.Faults, f)
			}
		}
		c.keyRows, c.valueRows = append(c.keyRows, ch.key), append(c.valueRows, ch.value)
		c.out.Starts, c.out.Ends = append(c.out.Starts, start), append(c.out.Ends, end)
	}
}

// finish builds the wanted columns.
func (c *changes) finish(wanted []bool) *Decoded {
	d := &c.out
	d.Rows, d.Columns = len(c.keyRows), make([]*batch.Vector, len(c.fields))
	for i, f := range c.fields {
		switch {
		case !wanted[i] || f.Include != "":
		case f.Key:
			d.Columns[i] = gather(c.keyRows, i, f.Type.Kind)
		default:
			d.Columns[i] = gather(c.valueRows, i, f.Type.Kind)
		}
	}
	if wanted[c.retracts] {
		retracts := make([]bool, d.Rows)
		for row, value := range c.valueRows {
			retracts[row] = !value.exists()
		}
		d.Columns[c.retracts] = batch.FromValues(retracts, nil)
	}
	if !slices.ContainsFunc(c.valueRows, place.exists) {
		d.Absent = nil // deletions are not expected to have every field
	}
	sortFaults(d.Faults)
	return d
}

// gather returns one field of some rows.
func gather(rows []place, index int, kind types.Kind) *batch.Vector {
	column := batch.NewBuilder(kind, len(rows))
	if i := slices.IndexFunc(rows, place.exists); i >= 0 {
		source := rows[i].in.Columns[index]
		if isWhole(rows, rows[i].in) {
			return source
		}
		column.Grow(len(source.Data))
	}
	for _, from := range rows {
		if from.exists() {
			column.AppendFrom(from.in.Columns[index], from.row)
		} else {
			column.AppendNull()
		}
	}
	return column.Finish()
}

// isWhole reports whether rows are all those of d, in order.
func isWhole(rows []place, d *Decoded) bool {
	for i, from := range rows {
		if from != (place{d, i}) {
			return false
		}
	}
	return len(rows) == d.Rows
}

func sortFaults(faults []Fault) {
	slices.SortStableFunc(faults, func(a, b Fault) int { return cmp.Or(int(a.Start-b.Start), a.Field-b.Field) })
}
