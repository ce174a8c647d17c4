package format

import (
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"github.com/millrace-db/millrace/sql/types"
)

// maxSchemaBytes is how much schema text is remembered. A topic seldom has more than a few schemas.
const maxSchemaBytes = 1 << 20

// connectSchema is Kafka Connect's description of a value. Its Name says what the value means.
type connectSchema struct {
	Type, Name, Field string
	Fields            []connectSchema
	Items             *connectSchema
	Parameters        struct{ Scale json.Number }
}

// timeRespellers is by the name of a schema. Those that are missing, such as ZonedTimestamp, are ISO 8601 already.
var timeRespellers = map[string]respeller{
	"io.debezium.time.Date":                   respellDays,
	"io.debezium.time.Timestamp":              respellInstant(time.Millisecond),
	"io.debezium.time.MicroTimestamp":         respellInstant(time.Microsecond),
	"io.debezium.time.NanoTimestamp":          respellInstant(time.Nanosecond),
	"io.debezium.time.Time":                   respellDuration(time.Millisecond),
	"io.debezium.time.MicroTime":              respellDuration(time.Microsecond),
	"io.debezium.time.NanoTime":               respellDuration(time.Nanosecond),
	"io.debezium.time.MicroDuration":          respellDuration(time.Microsecond),
	"io.debezium.time.NanoDuration":           respellDuration(time.Nanosecond),
	"org.apache.kafka.connect.data.Date":      respellDays,
	"org.apache.kafka.connect.data.Timestamp": respellInstant(time.Millisecond),
	"org.apache.kafka.connect.data.Time":      respellDuration(time.Millisecond),
}

// clockUnits has the values of the option epoch_unit that can count from midnight.
var clockUnits = map[string]time.Duration{
	"s": time.Second, "ms": time.Millisecond, "us": time.Microsecond, "ns": time.Nanosecond,
}

// connectSchemas remembers what schemas ask of each field, as every event repeats its own in full.
type connectSchemas struct {
	fields []field
	// unaided is for events without a schema.
	unaided []respeller
	byText  map[string][]respeller
	bytes   int
}

func newConnectSchemas(fields []field, clock time.Duration) *connectSchemas {
	s := &connectSchemas{fields: fields, unaided: make([]respeller, len(fields)), byText: map[string][]respeller{}}
	for i, f := range fields {
		s.unaided[i] = unaidedRespeller(f.Type.Kind, clock)
	}
	return s
}

// respellers returns one for each field, given the schema of an event or nil. It returns nil for a bad schema.
func (s *connectSchemas) respellers(text []byte) []respeller {
	if text == nil {
		return s.unaided
	}
	if known, ok := s.byText[string(text)]; ok {
		return known
	}
	var event connectSchema
	if json.Unmarshal(text, &event) != nil {
		return nil
	}
	found := slices.Clone(s.unaided)
	for _, part := range event.Fields {
		if part.Field == "before" || part.Field == "after" {
			s.assign(found, part.Fields, false)
			s.assign(found, part.Fields, true)
		}
	}
	if s.bytes += len(text); s.bytes > maxSchemaBytes {
		clear(s.byText)
		s.bytes = len(text)
	}
	s.byText[string(text)] = found
	return found
}

// assign sets the respellers of the fields that columns name exactly, or else loosely.
func (s *connectSchemas) assign(respellers []respeller, columns []connectSchema, exactly bool) {
	for _, column := range columns {
		if i, exact := fieldNamed(s.fields, column.Field); i >= 0 && exact == exactly {
			respellers[i] = column.respeller(s.fields[i].Type.Kind)
		}
	}
}

// respeller returns what a column of a kind needs done to the values of the schema, or nil.
func (s *connectSchema) respeller(kind types.Kind) respeller {
	switch element, isArray := kind.Element(); {
	case isArray && s.Items != nil:
		return respellElements(s.Items.respeller(element))
	case s.Name == "org.apache.kafka.connect.data.Decimal":
		scale, err := strconv.Atoi(string(s.Parameters.Scale))
		if err != nil {
			return respellUnscaled
		}
		return respellDecimal(scale)
	case s.Name == "io.debezium.data.VariableScaleDecimal":
		return respellScaled
	case timeRespellers[s.Name] != nil && !holdsNumbers(kind):
		return timeRespellers[s.Name]
	case s.Type == "bytes" && kind == types.ByteaKind:
		return respellBytes
	case s.Type == "string" && isDocument(kind):
		return respellDocument
	}
	return nil
}

// unaidedRespeller goes by the declared type alone. That cannot tell the unit of a timestamp or of a time, which the
// option epoch_unit must give. Plain JSON applies it to the former, and clock is that unit for the latter, or 0.
func unaidedRespeller(kind types.Kind, clock time.Duration) respeller {
	switch element, isArray := kind.Element(); {
	case isArray:
		return respellElements(unaidedRespeller(element, clock))
	case kind == types.DateKind:
		return respellDays
	case kind == types.TimeKind && clock != 0:
		return respellDuration(clock)
	case kind == types.TimeKind:
		return refuseBareClock
	case kind == types.IntervalKind:
		return respellDuration(time.Microsecond)
	case kind == types.ByteaKind:
		return respellBytes
	case isDocument(kind):
		return respellDocument
	case holdsNumbers(kind):
		return respellUnscaled
	}
	return nil
}

func holdsNumbers(k types.Kind) bool { return k.Category() == types.Int8.Category() }
