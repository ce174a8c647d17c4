package datagen

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/internal/dice"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// column reads the options of one column. It keeps the first error for finish, and notes which options
// were asked for, so that one which would have no effect is an error too.
type column struct {
	types.Column
	zone    *time.Location
	options map[string]string
	asked   map[string]bool
	err     error
	// rows is where the column's sequence ends. Limited says that the user chose that.
	rows    int64
	limited bool
}

func columnsOf(c connectors.SourceConfig) ([]*column, error) {
	columns, names := make([]*column, len(c.Fields)), make([]string, len(c.Fields))
	for i, field := range c.Fields {
		names[i] = field.Name
		columns[i] = &column{
			Column: field.Column, zone: cmp.Or(c.Zone, time.UTC),
			options: map[string]string{}, asked: map[string]bool{}, rows: unlimited,
		}
	}
	for _, option := range slices.Sorted(maps.Keys(c.Options)) {
		rest, ok := strings.CutPrefix(option, "fields.")
		dot := strings.LastIndexByte(rest, '.')
		if !ok || dot < 0 {
			continue
		}
		i := slices.Index(names, rest[:dot])
		if i < 0 {
			err := pgerr.New(pgerr.UndefinedColumn, "column %q of option %q does not exist", rest[:dot], option)
			return nil, &connectors.OptionError{Name: option, Err: err.Suggest(rest[:dot], names)}
		}
		columns[i].options[rest[dot+1:]] = c.Options[option]
	}
	return columns, nil
}

func (c *column) optionName(key string) string { return "fields." + c.Name + "." + key }

func (c *column) option(key string) (text string, given bool) {
	c.asked[key] = true
	text, given = c.options[key]
	return text, given
}

func (c *column) refuse(key, hint string) {
	c.err = cmp.Or(c.err, connectors.InvalidOption(c.optionName(key), c.options[key], hint))
}

// finish returns what was wrong with the options.
func (c *column) finish() error {
	if c.err != nil {
		return c.err
	}
	for _, key := range slices.Sorted(maps.Keys(c.options)) {
		if !c.asked[key] {
			name := c.optionName(key)
			err := pgerr.New(pgerr.InvalidParameterValue, "option %q does not apply to this column", name).
				Hintf("As declared, it takes: %s.", strings.Join(slices.Sorted(maps.Keys(c.asked)), ", "))
			return &connectors.OptionError{Name: name, Err: err}
		}
	}
	return nil
}

// parse reads texts from an option as values of a type. One that is not valid gives NULL and an error.
func (c *column) parse(key string, t types.Type, texts ...string) *batch.Vector {
	values, parse := batch.NewBuilder(t.Kind, len(texts)), codec.TextParser(t, c.zone)
	for _, text := range texts {
		if err := parse(values, strings.TrimSpace(text)); err != nil {
			c.err = cmp.Or[error](c.err, &connectors.OptionError{
				Name: c.optionName(key), Err: pgerr.From(err).Wheref("option %q", c.optionName(key)),
			})
			return batch.Nulls(t.Kind, len(texts))
		}
	}
	return values.Finish()
}

// setting returns an option as a value of a type whose Go form is T.
func setting[T types.Value](c *column, key string, t types.Type, otherwise T) T {
	text, given := c.option(key)
	if !given {
		return otherwise
	}
	return batch.Values(c.parse(key, t, text), new([]T))[0]
}

// dice returns the column's random numbers. Columns differ unless they are given the same seed.
func (c *column) dice() dice.Dice {
	return dice.New(uint64(setting(c, "seed", types.Int8.Type(), int64(xxh3.HashString(c.Name)))))
}
