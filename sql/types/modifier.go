package types

import (
	"fmt"
	"strings"

	"github.com/millrace-db/millrace/sql/pgerr"
)

const (
	maxVarcharLength    = 10485760
	maxDeclaredDigits   = 1000
	maxFractionalDigits = 6
	// typmodHeader is what PostgreSQL adds to the modifier of a variable-length type.
	typmodHeader = 4
)

// WithModifiers returns the type written as the kind followed by the numbers in parentheses. As in
// PostgreSQL's grammar, an interval's first number is its mask of fields.
func (k Kind) WithModifiers(numbers []int32) (Type, error) {
	if len(numbers) == 0 {
		return k.Type(), nil
	}
	if element, ok := k.Element(); ok {
		t, err := element.WithModifiers(numbers)
		return t.Array(), err
	}
	t := Type{Kind: k, Limited: true, Precision: numbers[0]}
	invalid := func(format string, args ...any) (Type, error) {
		return Type{}, pgerr.New(pgerr.InvalidParameterValue, format, args...)
	}
	switch {
	case (k == Varchar || k == Char) && len(numbers) == 1:
		name := strings.TrimPrefix(k.Name(), "bp")
		if t.Precision < 1 {
			return invalid("length for type %s must be at least 1", name)
		}
		if t.Precision > maxVarcharLength {
			return invalid("length for type %s cannot exceed %d", name, maxVarcharLength)
		}
	case k == NumericKind && len(numbers) <= 2:
		if len(numbers) == 2 {
			t.Scale = numbers[1]
		}
		if t.Precision < 1 || t.Precision > maxDeclaredDigits {
			return invalid("NUMERIC precision %d must be between 1 and %d", t.Precision, maxDeclaredDigits)
		}
		if max(t.Scale, -t.Scale) > maxDeclaredDigits {
			return invalid("NUMERIC scale %d must be between -%[2]d and %[2]d", t.Scale, maxDeclaredDigits)
		}
	case (k == TimeKind || k == TimetzKind || k == TimestampKind || k == TimestamptzKind) && len(numbers) == 1:
		if t.Precision < 0 {
			return invalid("%s(%d) precision must not be negative", strings.ToUpper(k.Name()), t.Precision)
		}
		t.Precision = min(t.Precision, maxFractionalDigits)
	case k == IntervalKind && len(numbers) <= 2:
		t.Scale, t.Precision = numbers[0], maxFractionalDigits
		if len(numbers) == 2 {
			t.Precision = min(numbers[1], maxFractionalDigits)
		}
	default:
		return Type{}, pgerr.New(pgerr.SyntaxError, "type modifier is not allowed for type %q", k.Name())
	}
	return t, nil
}

// Typmod returns the modifier as the protocol carries it.
func (t Type) Typmod() int32 {
	t, _ = t.Element()
	switch {
	case !t.Limited:
		return -1
	case t.Kind == Varchar, t.Kind == Char:
		return t.Precision + typmodHeader
	case t.Kind == NumericKind:
		return (t.Precision<<16 | t.Scale&0x7ff) + typmodHeader
	case t.Kind == IntervalKind:
		return t.Scale<<16 | t.Precision
	}
	return t.Precision
}

func (t Type) String() string {
	if element, ok := t.Element(); ok {
		return element.String() + "[]"
	}
	name := t.Kind.String()
	switch {
	case !t.Limited || t.Kind == IntervalKind:
		return name
	case t.Kind == NumericKind:
		return fmt.Sprintf("numeric(%d,%d)", t.Precision, t.Scale)
	case t.Kind == Varchar, t.Kind == Char:
		return fmt.Sprintf("%s(%d)", name, t.Precision)
	}
	return strings.Replace(name, " ", fmt.Sprintf("(%d) ", t.Precision), 1)
}

// HasSynonyms reports whether two values of the type can be equal yet print differently, as 2.5 and
// 2.500 do.
func (t Type) HasSynonyms() bool {
	switch t, _ = t.Element(); t.Kind {
	case Float4, Float8, IntervalKind, JSONBKind, RecordKind: // records may differ in the names of their fields
		return true
	case NumericKind, Char:
		return !t.Limited
	}
	return false
}
