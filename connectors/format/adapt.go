package format

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// Adapter serves encodings that have a schema. They decode into the schema's own, natural, types, and it turns those
// columns into the declared ones. It is safe for concurrent use.
type Adapter struct {
	fields []field
	zone   *time.Location
	// width counts the natural columns. For each field, origins has the one that fills it, or -1.
	width       int
	origins     []int
	conversions []conversion
}

// NewAdapter matches a schema's columns with a source's fields, by name.
func NewAdapter(c connectors.SourceConfig, natural []types.Column) (*Adapter, error) {
	// The options are the encoding's, and say nothing of how a default is spelt.
	fields, err := newFields(connectors.SourceConfig{Fields: c.Fields, Zone: c.Zone})
	if err != nil {
		return nil, err
	}
	a := &Adapter{
		fields: fields, zone: cmp.Or(c.Zone, time.UTC), width: len(natural),
		origins: slices.Repeat([]int{-1}, len(fields)), conversions: make([]conversion, len(fields)),
	}
	for origin, column := range natural {
		if i, exact := fieldNamed(fields, column.Name); i >= 0 && (exact || a.origins[i] < 0) {
			a.origins[i], a.conversions[i] = origin, newConversion(column.Type, fields[i].Type, a.zone)
		}
	}
	return a, nil
}

// FoldNames puts the names of a schema's columns in lower case, so that they need no quotes. It leaves alone those that
// differ only in case.
func FoldNames(columns []types.Column) []types.Column {
	spellings := map[string]int{}
	for _, c := range columns {
		spellings[strings.ToLower(c.Name)]++
	}
	for i, c := range columns {
		if lower := strings.ToLower(c.Name); spellings[lower] == 1 {
			columns[i].Name = lower
		}
	}
	return columns
}

// Missing names the declared columns that have no DEFAULT and that the schema lacks. Adapt makes them NULL.
func (a *Adapter) Missing() (names []string) {
	for i := range a.fields {
		if a.lacks(i) {
			names = append(names, a.fields[i].Name)
		}
	}
	return names
}

func (a *Adapter) lacks(i int) bool {
	f := &a.fields[i]
	return a.origins[i] < 0 && f.inRecord() && !f.Optional && f.fallback == nil
}

// Needs says which natural columns it takes to produce the wanted fields.
func (a *Adapter) Needs(wanted []bool) []bool {
	needs := make([]bool, a.width)
	for i, origin := range a.origins {
		if origin >= 0 && wanted[i] {
			needs[origin] = true
		}
	}
	return needs
}

// Unreadable is a value that a decoder could not give its natural type, and left NULL.
type Unreadable struct {
	Row, Column int
	Cause       error
}

// Adapt returns the wanted fields, given the natural columns that Needs asked for, whose memory they may share. Starts,
// and the Start of a fault, count rows.
func (a *Adapter) Adapt(natural []*batch.Vector, rows int, wanted []bool, unreadable ...Unreadable) *Decoded {
	d := &Decoded{Columns: make([]*batch.Vector, len(a.fields)), Rows: rows, Starts: slices.Clone(batch.AllRows(rows))}
	for i, origin := range a.origins {
		switch {
		case !wanted[i] || !a.fields[i].inRecord():
		case origin < 0:
			a.fill(d, i)
		default:
			a.convert(d, i, natural[origin], unreadable)
		}
	}
	// Only the first fault of a value says what is wrong with it. That it is then NULL follows.
	slices.SortStableFunc(d.Faults, func(x, y Fault) int { return cmp.Or(x.Row-y.Row, x.Field-y.Field) })
	d.Faults = slices.CompactFunc(d.Faults, func(x, y Fault) bool { return x.Row == y.Row && x.Field == y.Field })
	return d
}

// fill supplies a field that the schema lacks.
func (a *Adapter) fill(d *Decoded, i int) {
	f := &a.fields[i]
	if f.fallback != nil {
		d.Columns[i] = f.fallback.Repeat(d.Rows)
		return
	}
	d.Columns[i] = batch.Nulls(f.Type.Kind, d.Rows)
	if a.lacks(i) && d.Rows > 0 {
		d.Absent = append(d.Absent, i)
	}
	a.refuseNulls(d, i, absent)
}

func (a *Adapter) convert(d *Decoded, i int, natural *batch.Vector, unreadable []Unreadable) {
	f := &a.fields[i]
	for _, u := range unreadable {
		if u.Column == a.origins[i] {
			cause := printable(u.Cause.Error(), maxShownCause)
			d.refuseValue(u.Row, i, fmt.Sprintf("column %q cannot be read: %s", f.Name, cause))
		}
	}
	var failures kernel.Failures
	d.Columns[i] = a.conversions[i](natural, &failures)
	if len(failures) > 0 {
		printer := codec.TextPrinter(natural.Kind, a.zone)
		for _, failure := range failures {
			row := int(failure.Row)
			d.refuseValue(row, i, badValue(f.Column, string(printer(nil, natural, row)), failure.Err))
		}
	}
	a.refuseNulls(d, i, null)
}

// refuseNulls enforces NOT NULL, if the field has it.
func (a *Adapter) refuseNulls(d *Decoded, i int, why form) {
	if !a.fields[i].NotNull || d.Columns[i].Valid == nil {
		return
	}
	message := missingValue(a.fields[i].Name, why)
	for row := range d.Rows {
		if d.Columns[i].IsNull(row) {
			d.refuseValue(row, i, message)
		}
	}
}

func (d *Decoded) refuseValue(row, field int, message string) {
	d.Faults = append(d.Faults, Fault{Row: row, Field: field, Start: int32(row), Message: message})
}
