package protobuf

import (
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/millrace-db/millrace/connectors/format/schemas"
	"github.com/millrace-db/millrace/sql/types"
)

// maxSeconds is ten thousand years, beyond which neither a Timestamp nor a Duration goes.
const maxSeconds = 315_576_000_000

// document is a way to spell a message as JSON.
type document uint8

const (
	asObject document = iota
	// asSoleField is for Struct and ListValue.
	asSoleField
	// asChosenField is for Value, which is a oneof.
	asChosenField
)

// wellKnownName returns the name of one of Google's types, or nothing for any other.
func wellKnownName(d protoreflect.Descriptor) string {
	if d.FullName().Parent() != "google.protobuf" {
		return ""
	}
	return string(d.Name())
}

func documentOf(d protoreflect.MessageDescriptor) document {
	switch name := wellKnownName(d); {
	case (name == "Struct" || name == "ListValue") && d.Fields().Len() == 1:
		return asSoleField
	case name == "Value":
		return asChosenField
	}
	return asObject
}

// wellKnownScalar returns nil unless the message stands for a scalar. A schema can define these types itself, so their
// shape is checked.
func wellKnownScalar(d protoreflect.MessageDescriptor) *scalar {
	name, fields := wellKnownName(d), d.Fields()
	for i := range fields.Len() {
		if f := fields.Get(i); f.Message() != nil || f.IsList() || int(f.Number()) != i+1 {
			return nil
		}
	}
	var s *scalar
	switch {
	case name == "Timestamp" && fields.Len() == 2:
		s = newScalar(types.TimestamptzKind, nil)
		s.combine = timestamp
	case name == "Duration" && fields.Len() == 2:
		s = newScalar(types.IntervalKind, nil)
		s.combine = duration
	case strings.HasSuffix(name, "Value") && fields.Len() == 1:
		wrapped := scalarOf(fields.Get(0))
		s = newScalar(wrapped.kind, nil)
		s.combine = func(s *schemas.Scratch, parts [2]value) (string, error) { return wrapped.convert(s, parts[0]) }
	}
	return s
}

// micros adds up seconds and nanoseconds, dropping what is finer than a microsecond.
func micros(parts [2]value) (_ int64, valid bool) {
	seconds, nanos := int64(parts[0].bits), int64(int32(parts[1].bits))
	return seconds*types.MicrosPerSecond + nanos/1000, -maxSeconds <= seconds && seconds <= maxSeconds
}

func timestamp(s *schemas.Scratch, parts [2]value) (string, error) {
	t, valid := micros(parts)
	if _, err := types.Timestamp(t).Checked(); err != nil || !valid {
		return "", types.ErrTimestampRange
	}
	return schemas.Store(s, types.Timestamptz(t)), nil
}

func duration(s *schemas.Scratch, parts [2]value) (string, error) {
	length, valid := micros(parts)
	if !valid {
		return "", types.ErrIntervalRange
	}
	return schemas.Store(s, types.Interval{Micros: length}), nil
}
