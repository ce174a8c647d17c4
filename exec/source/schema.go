package source

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/capture"
	"github.com/millrace-db/millrace/connectors/encodings"
	"github.com/millrace-db/millrace/connectors/registry"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/exec/wall"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/types"
)

// Schema joins a source's definition to its connector. Its methods take columns by their position in the
// definition, while a Delivery has the connector's fields first and the generated columns after them.
type Schema struct {
	Limits endpoint.Limits

	object *catalog.Object
	env    *expr.Env
	source connectors.Source
	fields int
	// places gives each column's position in a Delivery.
	places []int
	timing Timing
	// converter is made when Convert is first called.
	converter *worker
}

// NewSchema checks a resolved source's definition, touching nothing outside.
func NewSchema(o *catalog.Object, env *expr.Env) (*Schema, error) {
	s := layOut(o, env)
	if err := s.readOptions(); err != nil {
		return nil, err
	}
	return s, s.connect()
}

// layOut returns a schema that knows only where its columns are.
func layOut(o *catalog.Object, env *expr.Env) *Schema {
	s := &Schema{object: o, env: env, places: make([]int, len(o.Columns))}
	var generated []int
	for i, c := range o.Columns {
		if c.Generated != nil {
			generated = append(generated, i)
		} else {
			s.places[i], s.fields = s.fields, s.fields+1
		}
	}
	for i, column := range generated {
		s.places[column] = s.fields + i
	}
	return s
}

// readOptions reads those that are not the connector's.
func (s *Schema) readOptions() (err error) {
	s.Limits, err = endpoint.LimitsOf(s.object.Connector)
	return cmp.Or(s.readTiming(), err)
}

// connect has the connector make its source.
func (s *Schema) connect() error {
	o := s.object
	spec, err := registry.Find(o.Connector.Name)
	if err != nil {
		return err
	}
	config := definitionOf(o, s.env)
	for i, c := range o.Columns {
		if c.Generated != nil {
			continue
		}
		field, err := fieldOf(c, s.env)
		if err != nil {
			return err
		}
		field.Key = len(o.Keys) > 0 && slices.Contains(o.Keys[0], i)
		config.Fields = append(config.Fields, field)
	}
	if spec.NewUpstream != nil {
		s.source, err = capture.NewSource(spec, config)
	} else {
		s.source, err = spec.NewSource(config)
	}
	return err
}

// definitionOf returns all that a connector is told of a source, but for its fields.
func definitionOf(o *catalog.Object, env *expr.Env) connectors.SourceConfig {
	c := o.Connector
	return connectors.SourceConfig{
		Name: o.Name, Identity: c.Identity, Anchor: c.Start, Options: c.Options, Zone: env.Zone,
		Format: connectors.Format{Envelope: c.Envelope, Encoding: c.Encoding, Options: c.FormatOptions},
	}
}

// Describe asks the connector for the columns of a source that declares none.
func Describe(o *catalog.Object, env *expr.Env) ([]types.Column, error) {
	spec, err := registry.Find(o.Connector.Name)
	if err != nil || spec.Describe == nil {
		return nil, err
	}
	return spec.Describe(definitionOf(o, env))
}

// Anchor returns where a new source is to start, if that depends on when it is created.
func (s *Schema) Anchor() ([]byte, error) {
	if anchored, ok := s.source.(connectors.Anchored); ok {
		return anchored.Anchor()
	}
	return nil, nil
}

func fieldOf(c catalog.Column, env *expr.Env) (connectors.Field, error) {
	field := connectors.Field{Column: c.Column, Include: c.Include, NotNull: c.NotNull, Optional: c.Default != nil}
	if c.Default == nil {
		return field, nil
	}
	value, err := expr.Scalar(env, c.Default)
	if err == nil && !value.IsNull(0) {
		field.Default = new(string(codec.TextPrinter(c.Type.Kind, env.Zone)(nil, value, 0)))
	}
	return field, err
}

// Check reports why the source cannot be read now, if it cannot.
func (s *Schema) Check() error { return s.source.Check() }

// CheckFormat reports why the registry or the file of schemas that the format names cannot be used now, if it cannot.
func (s *Schema) CheckFormat() error { return encodings.Check(definitionOf(s.object, s.env).Format) }

// Config returns the configuration of a reader that delivers the columns, and no more than they need.
func (s *Schema) Config(columns []int, clock *wall.Clock) Config {
	wanted, generated := s.needs(columns)
	config := Config{Source: s.source, Wanted: wanted, Timing: s.Timing(clock)}
	if s.fields < len(s.places) || s.object.Watermark != nil {
		config.NewExtender = func() Extender { return s.newExtender(generated) }
	}
	return config
}

// Tolerance returns that of a reader whose consumers each read some columns.
func (s *Schema) Tolerance(consumers ...[]int) Tolerance {
	t := Tolerance{Failures: s.Limits.Failures}
	for _, columns := range consumers {
		needs, _ := s.needs(columns)
		t.Needs = append(t.Needs, needs)
	}
	return t
}

// Timing returns what time means to the source, by a clock.
func (s *Schema) Timing(clock *wall.Clock) Timing {
	timing := s.timing
	timing.Clock = clock
	return timing
}

// needs returns the fields to decode and the columns to compute, for some columns and the watermark.
func (s *Schema) needs(columns []int) (wanted []bool, generated []int) {
	wanted, needed := make([]bool, s.fields), slices.Clone(columns)
	if watermark := s.object.Watermark; watermark != nil {
		needed = append(needed, watermark.Column)
	}
	slices.Sort(needed)
	for _, column := range slices.Compact(needed) {
		switch c := s.object.Columns[column]; {
		case c.Generated == nil:
			wanted[s.places[column]] = true
		case !isProctime(c):
			generated = append(generated, column)
			c.Generated.EachColumn(func(input int) { wanted[s.places[input]] = true })
		}
	}
	return wanted, generated
}

// Rows returns the columns of a delivery, less the rows with a bad value in them, or nil if none is left.
func (s *Schema) Rows(d *Delivery, columns []int) *batch.Batch {
	if d.Batch == nil {
		return nil
	}
	places := s.placesOf(columns)
	rows := d.Batch.Pick(places)
	if len(d.Bad) > 0 {
		spoiled := make([]bool, rows.Len())
		for _, bad := range d.Bad {
			spoiled[bad.Row] = spoiled[bad.Row] || slices.Contains(places, bad.Column)
		}
		rows = rows.Keep(
			slices.DeleteFunc(slices.Clone(batch.AllRows(rows.Len())), func(row int32) bool { return spoiled[row] }),
		)
	}
	if rows.Len() == 0 {
		return nil
	}
	return rows
}

// Affects reports whether a reader of the columns would have met a rejection's bad values.
func (s *Schema) Affects(r Rejection, columns []int) bool {
	wanted, _ := s.needs(columns)
	places := s.placesOf(columns)
	return slices.ContainsFunc(r.Columns, func(place int) bool {
		return slices.Contains(places, place) || place < s.fields && wanted[place]
	})
}

func (s *Schema) placesOf(columns []int) []int {
	places := make([]int, len(columns))
	for i, column := range columns {
		places[i] = s.places[column]
	}
	return places
}

// computation is an expression over a delivery's columns, whose failures spoil one of them.
type computation struct {
	name    string
	place   int
	inputs  []int
	program *expr.Program
}

func (s *Schema) compile(e *expr.Expr, column int) computation {
	c := computation{name: s.object.Columns[column].Name, place: s.places[column]}
	placed := e.ReplaceColumns(func(input int) *expr.Expr {
		c.inputs = append(c.inputs, s.places[input])
		return expr.Ref(s.places[input], s.object.Columns[input].Type)
	})
	c.program, _ = expr.Compile(s.env, placed) // the binder made it of functions that exist
	return c
}

// eval adds to bad the rows on which the expression fails, and those whose inputs are bad.
func (c computation) eval(b *batch.Batch, bad []BadValue) (*batch.Vector, []BadValue) {
	for _, input := range bad {
		if input.Column != c.place && slices.Contains(c.inputs, input.Column) {
			bad = append(bad, BadValue{Row: input.Row, Column: c.place, Message: input.Message})
		}
	}
	columns, failures := c.program.Eval(b)
	for _, failure := range failures {
		bad = append(
			bad,
			BadValue{Row: failure.Row, Column: c.place, Message: fmt.Sprintf("column %q: %v", c.name, failure.Err)},
		)
	}
	return columns[0], bad
}

func (s *Schema) newExtender(generated []int) Extender {
	computations := make([]computation, len(generated))
	for i, column := range generated {
		computations[i] = s.compile(s.object.Columns[column].Generated, column)
	}
	var watermark computation
	if w := s.object.Watermark; s.timing.Column >= 0 {
		watermark = s.compile(w.Expr, w.Column)
	}
	return func(b *batch.Batch, bad []BadValue) (*batch.Batch, []int64, []BadValue) {
		extended := &batch.Batch{Columns: make([]*batch.Vector, len(s.places)), Weights: b.Weights}
		copy(extended.Columns, b.Columns)
		for _, c := range computations {
			extended.Columns[c.place], bad = c.eval(extended, bad)
		}
		if len(bad) > 0 && len(computations) > 0 && s.object.Keys != nil && s.retracts(extended) != nil {
			// A deletion has nothing but its key to compute from.
			retracts := s.retracts(extended)
			bad = slices.DeleteFunc(bad, func(b BadValue) bool { return b.Column >= s.fields && retracts[b.Row] != 0 })
		}
		if watermark.program == nil {
			return extended, nil, bad
		}
		implied, bad := watermark.eval(extended, bad)
		return extended, watermarksOf(implied), bad
	}
}

// watermarksOf returns the values of a watermark's expression, of which a NULL implies nothing.
func watermarksOf(implied *batch.Vector) []int64 {
	watermarks := batch.Fixed[int64](implied)
	if implied.Valid != nil {
		watermarks = slices.Clone(watermarks)
		for row := range watermarks {
			if implied.IsNull(row) {
				watermarks[row] = NoWatermark
			}
		}
	}
	return watermarks
}
