package avro

import (
	"encoding/binary"
	"errors"
	"math"
	"time"

	hamba "github.com/hamba/avro/v2"

	"github.com/millrace-db/millrace/connectors/format/schemas"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/functions/jsonb"
	"github.com/millrace-db/millrace/sql/types"
)

var errTimeOfDay = errors.New("time of day out of range")

// scalar is the SQL type that an Avro type stands for.
type scalar struct {
	sqlType types.Type
	// read returns the stored form of the next value, which means nothing if the cursor then has an error.
	read   func(*cursor) string
	toJSON codec.Printer
}

func newScalar(t types.Type, read func(*cursor) string) *scalar {
	return &scalar{t, read, jsonb.Encoder(t.Kind, time.UTC)}
}

// unit is what a time counts. Each is a thousand of the next.
type unit uint8

const (
	millis unit = iota
	micros
	nanos
)

// primitives are by Avro's name for the type.
var primitives = map[hamba.Type]*scalar{
	hamba.Boolean: newScalar(types.Bool.Type(), func(c *cursor) string { return schemas.Store(&c.Scratch, c.boolean()) }),
	hamba.Int:     fromLong(types.NarrowInt[int32]),
	hamba.Long:    newScalar(types.Int8.Type(), func(c *cursor) string { return schemas.Store(&c.Scratch, c.long()) }),
	hamba.Float:   newScalar(types.Float4.Type(), func(c *cursor) string { return schemas.Borrow(c.take(4)) }),
	hamba.Double:  newScalar(types.Float8.Type(), func(c *cursor) string { return schemas.Borrow(c.take(8)) }),
	hamba.Bytes:   newScalar(types.ByteaKind.Type(), func(c *cursor) string { return schemas.Borrow(c.bytes()) }),
	hamba.String:  newScalar(types.Text.Type(), (*cursor).text),
}

// meanings are by logical type, or by what Kafka Connect calls the type, for each class that can carry it.
var meanings = map[class]map[string]*scalar{
	varintClass: {
		"int8":                   fromLong(types.NarrowInt[int16]),
		"int16":                  fromLong(types.NarrowInt[int16]),
		"date":                   fromLong(date),
		"time-millis":            fromLong(millis.time),
		"time-micros":            fromLong(micros.time),
		"time-nanos":             fromLong(nanos.time),
		"timestamp-millis":       fromLong(millis.timestamptz),
		"timestamp-micros":       fromLong(micros.timestamptz),
		"timestamp-nanos":        fromLong(nanos.timestamptz),
		"local-timestamp-millis": fromLong(millis.timestamp),
		"local-timestamp-micros": fromLong(micros.timestamp),
		"local-timestamp-nanos":  fromLong(nanos.timestamp),

		"io.debezium.time.Date":           fromLong(date),
		"io.debezium.time.Time":           fromLong(millis.time),
		"io.debezium.time.MicroTime":      fromLong(micros.time),
		"io.debezium.time.NanoTime":       fromLong(nanos.time),
		"io.debezium.time.Timestamp":      fromLong(millis.timestamp),
		"io.debezium.time.MicroTimestamp": fromLong(micros.timestamp),
		"io.debezium.time.NanoTimestamp":  fromLong(nanos.timestamp),
		"io.debezium.time.MicroDuration":  fromLong(micros.interval),
		"io.debezium.time.NanoDuration":   fromLong(nanos.interval),

		"org.apache.kafka.connect.data.Date":      fromLong(date),
		"org.apache.kafka.connect.data.Time":      fromLong(millis.time),
		"org.apache.kafka.connect.data.Timestamp": fromLong(millis.timestamptz),
	},
	stringClass: {
		"uuid":                            fromText(types.ParseUUID),
		"io.debezium.data.Uuid":           fromText(types.ParseUUID),
		"io.debezium.data.Json":           newScalar(types.JSONBKind.Type(), (*cursor).jsonText),
		"io.debezium.time.ZonedTimestamp": fromText(parseInstant),
		"io.debezium.time.Interval":       fromText(parseInterval),
	},
}

// scalarOf returns nil for null and for what holds other values. As Avro requires, a logical type that is unknown or
// misapplied counts for nothing.
func scalarOf(s hamba.Schema, n *node) *scalar {
	logical := logicalType(s)
	for _, name := range []string{logical, property(s, "connect.name"), property(s, "connect.type")} {
		if meant := meanings[n.class][name]; meant != nil {
			return meant
		}
	}
	if decimal := decimalOf(s, n); decimal != nil {
		return decimal
	}
	raw := func(c *cursor) string { return schemas.Borrow(c.take(int64(n.size))) }
	switch {
	case n.class == enumClass:
		return newScalar(types.Text.Type(), func(c *cursor) string { return c.checked(c.symbol(n)) })
	case n.class != fixedClass:
		return primitives[s.Type()]
	case logical == "uuid" && n.size == types.UUIDKind.Width():
		return newScalar(types.UUIDKind.Type(), raw)
	case logical == "duration" && n.size == durationSize:
		return newScalar(types.IntervalKind.Type(), (*cursor).duration)
	}
	return newScalar(types.ByteaKind.Type(), raw)
}

func logicalType(s hamba.Schema) string {
	if s, ok := s.(hamba.LogicalTypeSchema); ok && s.Logical() != nil {
		return string(s.Logical().Type())
	}
	return property(s, "logicalType")
}

func property(s hamba.Schema, name string) (value string) {
	if s, ok := s.(hamba.PropertySchema); ok {
		value, _ = s.Prop(name).(string)
	}
	return value
}

func fromLong[T types.Fixed](convert func(int64) (T, error)) *scalar {
	return newScalar(types.KindFor[T]().Type(), func(c *cursor) string {
		value, err := convert(c.long())
		c.refuse(err)
		return schemas.Store(&c.Scratch, value)
	})
}

func fromText[T types.Fixed](parse func(string) (T, error)) *scalar {
	return newScalar(types.KindFor[T]().Type(), func(c *cursor) string {
		value, err := parse(c.text())
		c.refuse(err)
		return schemas.Store(&c.Scratch, value)
	})
}

func (c *cursor) text() string { return c.checked(schemas.Borrow(c.bytes())) }

func (c *cursor) checked(text string) string {
	c.refuse(types.CheckText(text))
	return text
}

func (c *cursor) jsonText() string {
	stored, err := c.JSONB(c.bytes())
	c.refuse(err)
	return stored
}

// durationSize covers months, days and milliseconds, each unsigned and little-endian.
const durationSize = 12

func (c *cursor) duration() string {
	b := c.take(durationSize)
	if b == nil {
		return ""
	}
	part := func(i int) int64 { return int64(binary.LittleEndian.Uint32(b[4*i:])) }
	value, err := types.MakeInterval(part(0), part(1), part(2)*1000)
	c.refuse(err)
	return schemas.Store(&c.Scratch, value)
}

func parseInstant(text string) (types.Timestamptz, error) {
	return types.ParseTimestamptz(text, time.UTC)
}

func parseInterval(text string) (types.Interval, error) {
	return types.ParseInterval(text, types.IntervalKind.Type())
}

func date(days int64) (types.Date, error) {
	if days == int64(types.DateInfinity) || days == int64(types.DateMinusInfinity) {
		return types.Date(days), nil
	}
	return types.DateAt(days)
}

// toMicros rounds down, so that order is kept.
func (u unit) toMicros(ticks int64) (_ int64, fits bool) {
	switch u {
	case nanos:
		ticks, _ = types.FloorDivide(ticks, 1000)
	case millis:
		return ticks * 1000, math.MinInt64/1000 <= ticks && ticks <= math.MaxInt64/1000
	}
	return ticks, true
}

func (u unit) time(ticks int64) (types.Time, error) {
	t, fits := u.toMicros(ticks)
	if !fits || t < 0 || t > types.MicrosPerDay {
		return 0, errTimeOfDay
	}
	return types.Time(t), nil
}

func (u unit) timestamp(ticks int64) (types.Timestamp, error) {
	t, fits := u.toMicros(ticks)
	if !fits {
		return 0, types.ErrTimestampRange
	}
	return types.Timestamp(t).Checked()
}

func (u unit) timestamptz(ticks int64) (types.Timestamptz, error) {
	t, err := u.timestamp(ticks)
	return types.Timestamptz(t), err
}

func (u unit) interval(ticks int64) (types.Interval, error) {
	t, fits := u.toMicros(ticks)
	if !fits {
		return types.Interval{}, types.ErrIntervalRange
	}
	return types.Interval{Micros: t}, nil
}
