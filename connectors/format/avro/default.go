package avro

import (
	"encoding/binary"
	"encoding/json"
	"maps"
	"math"
	"slices"

	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// encodeDefault returns a field's default in the binary encoding, so that it can be read like any other value.
func encodeDefault(f field) ([]byte, error) {
	e := defaultEncoder{out: []byte{}, allowance: baseAllowance}
	if !e.fallback(f) {
		return nil, pgerr.New(pgerr.InvalidParameterValue, "the default of field %q is not of its type", f.name)
	}
	return e.out, nil
}

// defaultEncoder's methods report whether a JSON value is of a type.
type defaultEncoder struct {
	out []byte
	// allowance ends the search among unions, and a default that refers to itself.
	allowance int
}

func (e *defaultEncoder) long(n int) { e.out = appendLong(e.out, int64(n)) }

func (e *defaultEncoder) fallback(f field) bool {
	value, err := parseJSON(f.fallback)
	return err == nil && e.value(f.node, value)
}

func (e *defaultEncoder) value(n *node, value any) bool {
	if e.allowance--; e.allowance < 0 {
		return false
	}
	if n.class == unionClass {
		start := len(e.out)
		for i, branch := range n.branches {
			if e.long(i); e.value(branch, value) {
				return true
			}
			e.out = e.out[:start]
		}
		return false
	}
	switch value := value.(type) {
	case bool:
		e.out = append(e.out, types.DatumOf(&value).Stored...)
		return n.class == booleanClass
	case json.Number:
		return e.number(n, value)
	case string:
		return e.text(n, value)
	case []any:
		return n.class == arrayClass && e.items(len(value), func(i int) bool { return e.value(n.items, value[i]) })
	case map[string]any:
		return e.object(n, value)
	}
	return n.class == nullClass
}

func (e *defaultEncoder) number(n *node, value json.Number) bool {
	if n.class == varintClass {
		whole, err := value.Int64()
		e.out = appendLong(e.out, whole)
		return err == nil
	}
	x, err := value.Float64()
	if n.class == floatClass {
		e.out = binary.LittleEndian.AppendUint32(e.out, math.Float32bits(float32(x)))
		return err == nil
	}
	e.out = binary.LittleEndian.AppendUint64(e.out, math.Float64bits(x))
	return err == nil && n.class == doubleClass
}

func (e *defaultEncoder) text(n *node, value string) bool {
	switch n.class {
	case stringClass:
		e.out = appendBytes(e.out, value)
		return true
	case enumClass:
		e.long(slices.Index(n.symbols, value))
		return slices.Contains(n.symbols, value)
	}
	// Each character stands for a byte.
	characters := []rune(value)
	if n.class == bytesClass {
		e.long(len(characters))
	}
	for _, r := range characters {
		if e.out = append(e.out, byte(r)); r > math.MaxUint8 {
			return false
		}
	}
	return n.class == bytesClass || n.class == fixedClass && n.size == len(characters)
}

func (e *defaultEncoder) object(n *node, members map[string]any) bool {
	if n.class == mapClass {
		keys := slices.Sorted(maps.Keys(members))
		return e.items(len(keys), func(i int) bool {
			e.out = appendBytes(e.out, keys[i])
			return e.value(n.items, members[keys[i]])
		})
	}
	for _, f := range n.fields {
		if value, given := members[f.name]; given && !e.value(f.node, value) || !given && !e.fallback(f) {
			return false
		}
	}
	return n.class == recordClass
}

func (e *defaultEncoder) items(count int, item func(i int) bool) bool {
	for i := range count {
		if e.long(1); !item(i) {
			return false
		}
	}
	e.long(0)
	return true
}
