package types

import (
	"slices"
	"strings"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// Enum is a value of an enum type: a rank, the byte rankEnd and the label. It is a stored format. Ranks sort in the
// order of declaration and never change, so values compare as text does, and neither that nor output needs a catalog.
type Enum string

const (
	rankEnd = "\x01"
	// A rank is a fraction, with these for its least and greatest digits. None ends in the least, so there is room
	// between any two.
	leastDigit, greatestDigit = '#', '~'
)

// Label returns the text form.
func (e Enum) Label() string { return string(e[strings.Index(string(e), rankEnd)+1:]) }

func (e Enum) rank() string {
	rank, _, _ := strings.Cut(string(e), rankEnd)
	return rank
}

// Renamed returns the value that has the same place under another label.
func (e Enum) Renamed(label string) Enum { return Enum(e.rank() + rankEnd + label) }

// EnumBetween returns a value that sorts between two neighbours. The empty value stands for either end.
func EnumBetween(before, after Enum, label string) Enum {
	low, high := before.rank(), after.rank()
	var rank []byte
	for i := 0; ; i++ {
		from, to := byte(leastDigit), byte(greatestDigit+1)
		if i < len(low) {
			from = low[i]
		}
		if i < len(high) {
			to = high[i]
		}
		switch {
		case to-from > 1 && after == "":
			// Most labels are added last, so leave the room for more.
			return Enum(append(rank, from+1)) + Enum(rankEnd+label)
		case to-from > 1:
			return Enum(append(rank, (from+to)/2)) + Enum(rankEnd+label)
		case to > from:
			high = ""
		}
		rank = append(rank, from)
	}
}

// EnumValues is one version of an enum type. It never changes.
type EnumValues struct {
	// Name is the type's, without its schema.
	Name string
	// All is in order.
	All     []Enum
	byLabel map[string]Enum
}

// NewEnumValues takes the values in order.
func NewEnumValues(name string, all []Enum) *EnumValues {
	v := &EnumValues{Name: name, All: all, byLabel: make(map[string]Enum, len(all))}
	for _, value := range all {
		v.byLabel[value.Label()] = value
	}
	return v
}

// Parse returns the value that has a label.
func (v *EnumValues) Parse(label string) (Enum, error) {
	if value, ok := v.byLabel[label]; ok {
		return value, nil
	}
	if err := CheckText(label); err != nil {
		return "", err
	}
	return "", v.Invalid(label)
}

// Invalid returns the error of a label that the type does not have.
func (v *EnumValues) Invalid(label string) *pgerr.Error {
	return pgerr.New(pgerr.InvalidTextRepresentation, `invalid input value for enum %s: "%s"`, v.Name, label)
}

// Find returns the value that has the same rank as one from any version of the type.
func (v *EnumValues) Find(value Enum) (Enum, bool) {
	i, ok := slices.BinarySearchFunc(v.All, value.rank(), func(e Enum, rank string) int {
		return strings.Compare(e.rank(), rank)
	})
	if !ok {
		return value, false
	}
	return v.All[i], true
}

// AppendRelabelled appends a value of the type, or an array of them, under the labels of this version.
func (v *EnumValues) AppendRelabelled(dst []byte, d Datum) []byte {
	if !d.Kind.IsArray() {
		value, _ := v.Find(Enum(d.Stored))
		return append(dst, value...)
	}
	dst = AppendArrayHeader(dst, EnumKind, Array(d.Stored).Shape())
	for element := range Array(d.Stored).Elements() {
		if !element.Null {
			value, _ := v.Find(Enum(element.Stored))
			element.Stored = string(value)
		}
		dst = element.AppendEncoded(dst)
	}
	return dst
}
