package codec

import (
	"encoding/binary"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

// EnumParser returns the text parser of an enum type, or of an array of one, given what finds a label's value.
func EnumParser(k types.Kind, find func(label string) (types.Enum, error)) Parser {
	return WithElements(k, labelParser(find))
}

// WithElements returns parse or, if k is an array, the text parser that reads its elements with parse.
func WithElements(k types.Kind, parse Parser) Parser {
	if element, ok := k.Element(); ok {
		return checkedFirst(arrayTextParser(element, parse))
	}
	return parse
}

// publishedParser serves both forms. It asks for the labels at each value, because a source outlives ALTER TYPE.
func publishedParser(k types.Kind) Parser {
	if !k.IsDefined() {
		return checkedFirst(refusing(k))
	}
	return labelParser(func(label string) (types.Enum, error) { return k.Published().Parse(label) })
}

func labelParser(find func(label string) (types.Enum, error)) Parser {
	return func(column *batch.Builder, input string) error {
		value, err := find(input)
		if err == nil {
			column.AppendString(string(value))
		}
		return err
	}
}

func printLabel(dst []byte, column *batch.Vector, row int) []byte {
	return append(dst, types.Enum(column.StringAt(row)).Label()...)
}

// sentOID returns the OID of a part of an array or a record. That does not say which enum it is, so passes for text.
func sentOID(k types.Kind) int32 {
	switch k {
	case types.EnumKind:
		k = types.Text
	case types.ArrayOf(types.EnumKind):
		k = types.ArrayOf(types.Text)
	}
	return int32(k.OID())
}

// enumArraySender puts the OID of the elements' own type in an array's header.
func enumArraySender(element types.Kind) Printer {
	const oidAt = 8
	send, oid := binaryDatumPrinter.overColumn(), element.OID()
	return func(dst []byte, column *batch.Vector, row int) []byte {
		sent := send(dst, column, row)
		binary.BigEndian.PutUint32(sent[len(dst)+oidAt:], oid)
		return sent
	}
}
