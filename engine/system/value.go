package system

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// gather makes a batch of the values of a number of rows. The columns that are not wanted are NULL.
func (s Subject) gather(d definition, rows int, valueAt func(row, position int) any) (*batch.Batch, error) {
	columns := make([]*batch.Vector, len(d.columns))
	for position, c := range d.columns {
		values, wanted := batch.NewBuilder(c.Type.Kind, rows), slices.Contains(s.wanted, c.Name)
		for i := range rows {
			var value any
			if wanted {
				value = valueAt(i, position)
			}
			if value == nil && wanted && d.required != nil && d.required[position] {
				value = zeroOf(c.Type.Kind)
			}
			if err := s.appendValue(values, c.Type.Kind, value); err != nil {
				return nil, err
			}
		}
		columns[position] = values.Finish()
	}
	return batch.New(rows, columns...), nil
}

func zeroOf(kind types.Kind) any {
	switch {
	case kind == types.Bool:
		return false
	case kind == types.Float4:
		return float32(0)
	case kind.Width() > 0 || kind.IsReg():
		return 0
	}
	return ""
}

// appendValue takes nil, a lazy, a string, a bool, a float32, a time, a duration, any integer, or a slice of those. An
// integer is converted to the column's kind, which may be regproc, and a duration to seconds.
func (s Subject) appendValue(to *batch.Builder, kind types.Kind, value any) error {
	switch value := value.(type) {
	case nil:
		to.AppendNull()
	case lazy:
		computed, err := value()
		if errors.Is(err, kernel.ErrNull) {
			computed = nil
		} else if err != nil {
			return err
		}
		return s.appendValue(to, kind, computed)
	case bool:
		batch.Append(to, value)
	case float32:
		batch.Append(to, value)
	case time.Duration:
		batch.Append(to, value.Seconds())
	case time.Time:
		batch.Append(to, types.TimestamptzOf(value))
	default:
		return s.appendReflected(to, kind, reflect.ValueOf(value))
	}
	return nil
}

func (s Subject) appendReflected(to *batch.Builder, kind types.Kind, value reflect.Value) error {
	switch {
	case value.Kind() == reflect.String && kind.Width() == 0:
		to.AppendString(value.String())
	case value.Kind() == reflect.Slice:
		return s.appendList(to, kind, value)
	case value.CanInt():
		s.appendInteger(to, kind, value.Int())
	case value.CanUint():
		s.appendInteger(to, kind, int64(value.Uint()))
	default:
		return fmt.Errorf("a %s is no value of type %s", value.Type(), kind)
	}
	return nil
}

func (s Subject) appendInteger(to *batch.Builder, kind types.Kind, n int64) {
	switch {
	case kind == types.Regproc:
		p, _ := s.directory().Procedure(OID(n))
		to.AppendString(string(types.NewReg(types.OID(n), p.Name)))
	case kind.Width() == 2:
		batch.Append(to, int16(n))
	case kind.Width() == 4:
		batch.Append(to, int32(n))
	default:
		batch.Append(to, n)
	}
}

func (s Subject) appendList(to *batch.Builder, kind types.Kind, list reflect.Value) error {
	element, _ := kind.Unvectored().Element()
	values := batch.NewBuilder(element, list.Len())
	for i := range list.Len() {
		if err := s.appendValue(values, element, list.Index(i).Interface()); err != nil {
			return err
		}
	}
	switch elements := values.Finish(); kind {
	case types.Int2Vector:
		to.AppendString(string(types.NewVector(batch.Fixed[int16](elements)...)))
	case types.OIDVector:
		to.AppendString(string(types.NewVector(batch.Fixed[types.OID](elements)...)))
	default:
		to.AppendArray(elements, 0, elements.Len)
	}
	return nil
}
