// Package datagen is a source of made-up rows, for demonstrations and tests.
//
// A value is a pure function of its column's options, the row's number, and the time at which the source
// was first read, which its one split's offset keeps. So it can be replayed like any other source. The wall
// clock decides only how far a reader may go.
package datagen

import (
	"math"
	"strconv"

	"github.com/millrace-db/millrace/connectors"
)

const (
	rateOption = "datagen.rows.per.second"
	rowsOption = "datagen.rows"

	minRate, maxRate = 0.001, 1e9
	unlimited        = math.MaxInt64
)

// Connector is the datagen source.
var Connector = connectors.Spec{
	Name: "datagen",
	Doc:  "Generated rows, at a steady rate.",
	SourceOptions: []connectors.Option{
		{Name: rateOption, Default: "10", Fixed: true, Doc: "Rows to generate each second."},
		{Name: rowsOption, Doc: "Rows to generate in all."},
		{Name: "fields.*.kind", OneOf: []string{"random", "sequence"}, Fixed: true, Doc: "How a column's values are chosen."},
		{Name: "fields.*.values", Fixed: true, Doc: "Values to choose from, separated by commas."},
		{Name: "fields.*.min", Fixed: true, Doc: "Least random value."},
		{Name: "fields.*.max", Fixed: true, Doc: "Greatest random value."},
		{Name: "fields.*.start", Fixed: true, Doc: "First value of a sequence."},
		{Name: "fields.*.end", Fixed: true, Doc: "Last value of a sequence, at which the source ends."},
		{Name: "fields.*.length", Fixed: true, Doc: "Characters in a random string."},
		{Name: "fields.*.max_past", Fixed: true, Doc: "How far a time may lie before its row's."},
		{Name: "fields.*.seed", Fixed: true, Doc: "Integer that picks the series of random values."},
	},
	NewSource: newSource,
}

// source is a datagen source's definition.
type source struct {
	columns []generator
	rate    float64
	// rows is where the source ends. Limited says that the user chose that, and not a sequence's type.
	rows    int64
	limited bool
}

func newSource(c connectors.SourceConfig) (connectors.Source, error) {
	rate, err := strconv.ParseFloat(c.Options[rateOption], 64)
	if inRange := rate >= minRate && rate <= maxRate; err != nil || !inRange {
		return nil, connectors.InvalidOption(rateOption, c.Options[rateOption], "Use a number from 0.001 to 1e9.")
	}
	s := &source{rate: rate, rows: unlimited}
	if text, given := c.Options[rowsOption]; given {
		if s.rows, err = strconv.ParseInt(text, 10, 64); err != nil || s.rows < 0 {
			return nil, connectors.InvalidOption(rowsOption, text, "Use a whole number that is not negative.")
		}
		s.limited = true
	}
	columns, err := columnsOf(c)
	if err != nil {
		return nil, err
	}
	for _, column := range columns {
		s.columns = append(s.columns, column.generator())
		if err := column.finish(); err != nil {
			return nil, err
		}
		s.rows, s.limited = min(s.rows, column.rows), s.limited || column.limited
	}
	return s, nil
}

func (*source) Check() error { return nil }

func (s *source) Scan(scope connectors.Scope) connectors.Scanner {
	return &scanner{source: s, scope: scope}
}
