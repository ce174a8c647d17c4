package codec

import (
	"encoding/binary"

	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// In binary, an array is its rank, whether it has a NULL, the OID of its elements, each dimension's length and lower
// bound, and then the elements. A record is the number of its fields, and then each one's OID and value. Every
// number has four bytes, and a part follows its length.
const nullLength = -1

var errShortMessage = pgerr.New(pgerr.InvalidBinaryRepresentation, "insufficient data left in message")

var binaryDatumPrinter = (&partPrinter{array: sendArray, record: sendRecord}).withScalars(scalarBinaryPrinter)

func sendArray(p *partPrinter, dst []byte, a types.Array, s *scratch) []byte {
	dst = append32(append32(dst, int32(a.Rank())), 0)
	hasNullAt := len(dst) - 1
	dst = append32(dst, sentOID(a.Element()))
	for i := range a.Rank() {
		dst = append32(append32(dst, a.Dimension(i).Length), a.Dimension(i).Lower)
	}
	for element := range a.Elements() {
		if dst = sendPart(p, dst, element, s); element.Null {
			dst[hasNullAt] = 1
		}
	}
	return dst
}

func sendRecord(p *partPrinter, dst []byte, r types.Record, s *scratch) []byte {
	dst = append32(dst, int32(r.Len()))
	for _, value := range r.Fields() {
		dst = sendPart(p, append32(dst, sentOID(value.Kind)), value, s)
	}
	return dst
}

func sendPart(p *partPrinter, dst []byte, d types.Datum, s *scratch) []byte {
	lengthAt := len(dst)
	if dst = append32(dst, nullLength); !d.Null {
		d.Kind = d.Kind.Unvectored()
		dst = p.print(dst, d, s)
		binary.BigEndian.PutUint32(dst[lengthAt:], uint32(len(dst)-lengthAt-4))
	}
	return dst
}

// message is what is left of a binary value. Once it has run short, it gives zeros.
type message struct {
	rest  string
	short bool
}

func (m *message) take(n int) (taken string) {
	if m.short = m.short || n < 0 || n > len(m.rest); !m.short {
		taken, m.rest = m.rest[:n], m.rest[n:]
	}
	return taken
}

func (m *message) number() int32 { return int32(bigEndian(m.take(4))) }

func (m *message) part() (input string, null bool) {
	if length := m.number(); length != nullLength {
		return m.take(int(length)), false
	}
	return "", true
}

func (m *message) end() error {
	if m.rest != "" {
		return errBinaryLength
	}
	return nil
}

func (m *message) arrayHeader(kind types.Kind) (shape types.Shape, _ error) {
	rank, flags, oid := int(m.number()), m.number(), uint32(m.number())
	switch {
	case m.short:
		return shape, errShortMessage
	case rank < 0:
		return shape, pgerr.New(pgerr.InvalidBinaryRepresentation, "invalid number of dimensions: %d", rank)
	case rank > types.MaxRank:
		return shape, types.RankError(rank)
	case flags&^1 != 0:
		return shape, pgerr.New(pgerr.InvalidBinaryRepresentation, "invalid array flags")
	case oid != kind.OID():
		return shape, pgerr.New(pgerr.DatatypeMismatch,
			"binary data has array element type %d (%s) instead of expected %d (%s)", oid, nameOf(oid), kind.OID(), kind)
	}
	for shape.Rank = 0; shape.Rank < rank; shape.Rank++ {
		shape.Dimensions[shape.Rank] = types.Dimension{Length: m.number(), Lower: m.number()}
	}
	if m.short {
		return shape, errShortMessage
	}
	return shape, shape.Check()
}

func nameOf(oid uint32) string {
	if kind, ok := types.KindWithOID(oid); ok {
		return kind.String()
	}
	return "???"
}

func arrayBinaryParser(kind types.Kind, parse Parser) Parser {
	return nestedParser(func(dst []byte, input string, s *scratch) ([]byte, error) {
		m := message{rest: input}
		shape, err := m.arrayHeader(kind)
		if err != nil {
			return nil, err
		}
		dst = types.AppendArrayHeader(dst, kind, shape)
		for range shape.Len() {
			element := types.Datum{Null: true}
			if part, null := m.part(); m.short {
				return nil, errShortMessage
			} else if !null {
				if element, err = s.parse(kind, parse, part); err != nil {
					return nil, err
				}
			}
			dst = element.AppendEncoded(dst)
		}
		return dst, m.end()
	})
}

func readBinaryRecord(fields []fieldParser, dst []byte, input string, s *scratch) (_ []byte, err error) {
	m := message{rest: input}
	if n := int(m.number()); m.short {
		return nil, errShortMessage
	} else if n != len(fields) {
		return nil, pgerr.New(pgerr.DatatypeMismatch, "wrong number of columns: %d, expected %d", n, len(fields))
	}
	for i := range fields {
		oid, kind := uint32(m.number()), fields[i].Type.Kind
		part, null := m.part()
		switch {
		case m.short:
			return nil, errShortMessage
		case oid != kind.OID():
			return nil, pgerr.New(pgerr.DatatypeMismatch,
				"binary data has type %d (%s) instead of expected %d (%s) in record column %d",
				oid, nameOf(oid), kind.OID(), kind, i+1)
		}
		if dst, err = fields[i].append(dst, part, null, s); err != nil {
			return nil, err
		}
	}
	return dst, m.end()
}
