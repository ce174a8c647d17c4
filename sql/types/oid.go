package types

import (
	"encoding/binary"
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// OID is a value of kind OIDKind or XID.
type OID uint32

// ParseOID reads an oid. As in PostgreSQL, a negative integer stands for the oid with the same bits.
func ParseOID(text string) (OID, error) { return parseUnsigned(OIDKind, text) }

// ParseXID reads a transaction's number.
func ParseXID(text string) (OID, error) { return parseUnsigned(XID, text) }

func parseUnsigned(kind Kind, text string) (OID, error) {
	value, err := strconv.ParseInt(trimNumber(text), 10, 64)
	switch {
	case err != nil && !errors.Is(err, strconv.ErrRange):
		return 0, malformedNumber(kind, text)
	case value < math.MinInt32 || value > math.MaxUint32:
		return 0, pgerr.New(pgerr.NumericValueOutOfRange, `value "%s" is out of range for type %s`, text, kind)
	}
	return OID(value), nil
}

// AppendText appends the number.
func (o OID) AppendText(dst []byte) []byte { return strconv.AppendUint(dst, uint64(o), 10) }

// AppendKey appends four bytes that sort as the numbers do.
func (o OID) AppendKey(dst []byte) []byte { return binary.BigEndian.AppendUint32(dst, uint32(o)) }

// Reg is a value of regclass or one of its kin: an OID, big-endian, and then the name that it had when the value was
// made, so that output needs no catalog. Only the OID is compared. Names change, so no Reg outlasts its statement.
type Reg string

const regNameAt = 4

// NewReg returns the value for an object. With no name, it prints as its number.
func NewReg(oid OID, name string) Reg { return Reg(append(oid.AppendKey(nil), name...)) }

// ParseReg reads a number or a name. The result lacks the other, which only a session can look up.
func ParseReg(text string) (Reg, error) {
	switch {
	case text == "-":
		return NewReg(0, ""), nil
	case text == "":
		return "", pgerr.New(pgerr.InvalidName, "invalid name syntax")
	case strings.Trim(text, "0123456789") != "":
		return NewReg(0, text), CheckText(text)
	}
	oid, err := ParseOID(text)
	return NewReg(oid, ""), err
}

// OID returns the object's identifier.
func (r Reg) OID() OID { return OID(binary.BigEndian.Uint32([]byte(r[:regNameAt]))) }

// Name returns the object's name, or "" if it has none.
func (r Reg) Name() string { return string(r[regNameAt:]) }

// AppendText appends the name, or else the number.
func (r Reg) AppendText(dst []byte) []byte {
	switch {
	case r.Name() != "":
		return append(dst, r.Name()...)
	case r.OID() == 0:
		return append(dst, '-')
	}
	return r.OID().AppendText(dst)
}

// AppendKey appends the key of the OID.
func (r Reg) AppendKey(dst []byte) []byte { return append(dst, r[:regNameAt]...) }

// IsReg reports whether the kind is regclass or one of its kin.
func (k Kind) IsReg() bool { return Regclass <= k && k <= Regdictionary }

// IsVector reports whether the kind is int2vector or oidvector.
func (k Kind) IsVector() bool { return k == Int2Vector || k == OIDVector }

// Unvectored returns the array kind that has the same values as a vector kind, or else k.
func (k Kind) Unvectored() Kind {
	switch k {
	case Int2Vector:
		return ArrayOf(Int2)
	case OIDVector:
		return ArrayOf(OIDKind)
	}
	return k
}

// NewVector returns an int2vector or an oidvector, which is an array that is numbered from 0.
func NewVector[T int16 | OID](elements ...T) Array {
	shape := ListShape(len(elements))
	shape.Dimensions[0].Lower = 0
	dst := AppendArrayHeader(nil, KindFor[T](), shape)
	for i := range elements {
		dst = DatumOf(&elements[i]).AppendEncoded(dst)
	}
	return Array(dst)
}
