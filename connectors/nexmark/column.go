package nexmark

import (
	"github.com/millrace-db/millrace/connectors/internal/dice"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

// column is one of a table's.
type column struct {
	name     string
	kind     types.Kind
	generate generator
}

// generator makes one column of some rows. It is safe for concurrent use.
type generator func(span) *batch.Vector

// span is evenly spaced rows of a table.
type span struct {
	first, stride int64
	count         int
}

func (s span) row(i int) int64 { return s.first + int64(i)*s.stride }

func integers(name string, value func(row int64) int64) column {
	return column{name, types.Int8, func(s span) *batch.Vector {
		values := make([]int64, s.count)
		for i := range values {
			values[i] = value(s.row(i))
		}
		return batch.FromValues(values, nil)
	}}
}

func times(name string, micros func(row int64) int64) column {
	c := integers(name, micros)
	c.kind = types.TimestampKind
	return c
}

// texts returns a column whose values are their parts joined. It chooses all the parts before it copies any, so that
// the column takes just the memory that it needs.
func texts(name string, d dice.Dice, parts ...part) column {
	return column{name, types.Text, func(s span) *batch.Vector {
		chosen, size := make([]string, s.count*len(parts)), 0
		for p, choose := range parts {
			d := d.Fork(int64(p))
			for i := range s.count {
				text := choose(d, s.row(i))
				chosen[i*len(parts)+p] = text
				size += len(text)
			}
		}
		values := batch.NewBuilder(types.Text, s.count)
		values.Grow(size)
		for ; len(chosen) > 0; chosen = chosen[len(parts):] {
			value := values.Buffer()
			for _, text := range chosen[:len(parts)] {
				value = append(value, text...)
			}
			values.Commit(value)
		}
		return values.Finish()
	}}
}
