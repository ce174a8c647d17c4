package datagen

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/millrace-db/millrace/connectors/internal/dice"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// generator makes one column of some rows. It is safe for concurrent use.
type generator func(span) *batch.Vector

// span is consecutive rows.
type span struct {
	first int64
	count int
	// start is the time of row 0, in Unix microseconds.
	start int64
	rate  float64
}

func (s span) timeOf(row int64) int64 { return s.start + int64(float64(row)*1e6/s.rate) }

// each returns the generator that computes every value from its row's number.
func each[T types.Value](value func(row int64) T) generator {
	return func(s span) *batch.Vector { return fill(s, value) }
}

func fill[T types.Value](s span, value func(row int64) T) *batch.Vector {
	values := make([]T, s.count)
	for i := range values {
		values[i] = value(s.first + int64(i))
	}
	return batch.Of(values...)
}

// generator returns the column's generator, which is usable only if finish then succeeds.
func (c *column) generator() generator {
	kind, _ := c.option("kind")
	if list, given := c.option("values"); given {
		return c.choices(c.parse("values", c.Type, strings.Split(list, ",")...), kind == "sequence")
	}
	if kind == "sequence" {
		return c.sequence()
	}
	return c.random()
}

func (c *column) choices(values *batch.Vector, inTurn bool) generator {
	choose := func(row int64) int64 { return row % int64(values.Len) }
	if !inTurn {
		d := c.dice()
		choose = func(row int64) int64 { return d.Between(row, 0, int64(values.Len-1)) }
	}
	return func(s span) *batch.Vector {
		chosen := make([]int32, s.count)
		for i := range chosen {
			chosen[i] = int32(choose(s.first + int64(i)))
		}
		return values.Take(chosen)
	}
}

func (c *column) random() generator {
	switch d := c.dice(); c.Type.Kind {
	case types.Bool:
		return each(func(row int64) bool { return d.Roll(row)&1 == 1 })
	case types.Int2:
		return randomInteger[int16](c, d)
	case types.Int4:
		return randomInteger[int32](c, d)
	case types.Int8:
		return randomInteger[int64](c, d)
	case types.Float4:
		return randomFloat[float32](c, d)
	case types.Float8:
		return randomFloat[float64](c, d)
	case types.NumericKind:
		return c.randomNumeric(d)
	case types.DateKind, types.TimestampKind, types.TimestamptzKind:
		return c.recentTime(d)
	case types.IntervalKind:
		return c.randomInterval(d)
	case types.TimeKind:
		return each(func(row int64) types.Time { return fitted(types.Time(d.Between(row, 0, microsPerDay-1)), c.Type) })
	case types.UUIDKind:
		return randomUUID(d)
	case types.JSONKind, types.JSONBKind:
		return c.randomDocument(d)
	case types.Text, types.Varchar, types.Char, types.ByteaKind:
		return c.randomString(d)
	default:
		c.err = cmp.Or[error](c.err, pgerr.Unsupported("generating column %q of type %s", c.Name, c.Type).
			Hintf("Generate its parts as other columns, and join them in a generated column or a view."))
		return nil
	}
}

const (
	alphabet                 = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	defaultLength, maxLength = 10, 4096
)

func (c *column) randomString(d dice.Dice) generator {
	longest := int32(maxLength)
	if c.Type.Limited {
		longest = min(longest, c.Type.Precision)
	}
	length := int64(setting(c, "length", types.Int4.Type(), min(defaultLength, longest)))
	if length < 0 || length > int64(longest) {
		c.refuse("length", fmt.Sprintf("Use a length from 0 to %d.", longest))
	}
	var padding string
	if c.Type.Kind == types.Char && c.err == nil {
		padding = strings.Repeat(" ", max(int(c.Type.Precision)-int(length), 0))
	}
	return func(s span) *batch.Vector {
		values := batch.NewBuilder(c.Type.Kind, s.count)
		values.Grow(s.count * int(length))
		for row := s.first; row < s.first+int64(s.count); row++ {
			text := values.Buffer()
			for i := range length {
				text = append(text, alphabet[d.Between(row*length+i, 0, int64(len(alphabet)-1))])
			}
			values.Commit(append(text, padding...))
		}
		return values.Finish()
	}
}

func (c *column) randomDocument(d dice.Dice) generator {
	least, greatest := bounds[int64](c, types.Int8.Type())
	return func(s span) *batch.Vector {
		values := batch.NewBuilder(c.Type.Kind, s.count)
		for row := s.first; row < s.first+int64(s.count); row++ {
			text := append(values.Buffer(), `{"value": `...)
			values.Commit(append(strconv.AppendInt(text, d.Between(row, least, greatest), 10), '}'))
		}
		return values.Finish()
	}
}
