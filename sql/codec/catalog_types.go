package codec

import (
	"net/netip"
	"strings"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// This file has the forms of the types that the system catalogs brought. Each function returns nil for another kind.

func catalogTextParser(k types.Kind) Parser {
	switch k {
	case types.OIDKind:
		return fixedParser(types.ParseOID)
	case types.XID:
		return fixedParser(types.ParseXID)
	case types.NameKind:
		return verbatimParser(func(s string) (string, error) { return types.FitName(s), nil })
	case types.ByteChar:
		return verbatimParser(func(s string) (string, error) { return types.ByteCharOf(types.ByteOfChar(s)), nil })
	case types.ACLItem:
		return verbatimParser(func(s string) (string, error) { return s, types.CheckACLItem(s) })
	case types.Void:
		return verbatimParser(func(string) (string, error) { return "", nil })
	case types.InetKind:
		return verbatimParser(types.ParseInet)
	case types.Int2Vector:
		return vectorParser(types.ParseInt[int16])
	case types.OIDVector:
		return vectorParser(types.ParseOID)
	}
	if k.IsReg() {
		return verbatimParser(types.ParseReg)
	}
	return nil
}

func verbatimParser[T types.Verbatim](parse func(string) (T, error)) Parser {
	return appendingParser(func(dst []byte, input string) ([]byte, error) {
		value, err := parse(input)
		return append(dst, value...), err
	})
}

func vectorParser[T int16 | types.OID](parse func(string) (T, error)) Parser {
	return verbatimParser(func(input string) (types.Array, error) {
		var elements []T
		for word := range strings.FieldsSeq(input) {
			element, err := parse(word)
			if err != nil {
				return "", err
			}
			elements = append(elements, element)
		}
		return types.NewVector(elements...), nil
	})
}

func catalogTextPrinter(k types.Kind) Printer {
	switch {
	case k == types.OIDKind || k == types.XID:
		return fixedPrinter(func(dst []byte, o types.OID) []byte { return o.AppendText(dst) })
	case k == types.InetKind:
		return verbatimPrinter(types.Inet.AppendText)
	case k.IsReg():
		return verbatimPrinter(types.Reg.AppendText)
	case k.IsVector():
		element, _ := k.Unvectored().Element()
		return vectorPrinter(scalarPrinter(element, nil))
	}
	return nil
}

func verbatimPrinter[T types.Verbatim](appendValue func(T, []byte) []byte) Printer {
	return func(dst []byte, column *batch.Vector, row int) []byte {
		return appendValue(T(column.StringAt(row)), dst)
	}
}

func vectorPrinter(printElement Printer) Printer {
	return verbatimPrinter(func(vector types.Array, dst []byte) []byte {
		var s scratch
		start := len(dst)
		for element := range vector.Elements() {
			if len(dst) > start {
				dst = append(dst, ' ')
			}
			dst = s.print(dst, printElement, element)
		}
		return dst
	})
}

func catalogBinaryParser(k types.Kind) Parser {
	decodeOID := word(func(bits uint64) (types.OID, error) { return types.OID(bits), nil })
	switch {
	case k == types.OIDKind || k == types.XID:
		return fixedParser(decodeOID)
	case k == types.NameKind || k == types.ACLItem || k == types.Void:
		return checkedFirst(catalogTextParser(k))
	case k == types.ByteChar:
		return verbatimParser(decodeByteChar)
	case k == types.InetKind:
		return verbatimParser(decodeInet)
	case k == types.Int2Vector:
		return verbatimParser(decodeVector[int16])
	case k == types.OIDVector:
		return verbatimParser(decodeVector[types.OID])
	case k.IsReg():
		return verbatimParser(func(input string) (types.Reg, error) {
			oid, err := decodeOID(input)
			return types.NewReg(oid, ""), err
		})
	}
	return nil
}

func decodeByteChar(input string) (string, error) {
	if len(input) != 1 {
		return "", errBinaryLength
	}
	return types.ByteCharOf(input[0]), nil
}

func decodeVector[T int16 | types.OID](input string) (types.Array, error) {
	kind := types.ArrayOf(types.KindFor[T]())
	parsed := batch.NewBuilder(kind, 1)
	if err := BinaryParser(kind.Type())(parsed, input); err != nil {
		return "", err
	}
	var elements []T
	array := types.Array(parsed.Buffer())
	for element := range array.Elements() {
		if element.Null || array.Rank() > 1 {
			return "", errBinaryLength
		}
		elements = append(elements, types.ValueOf[T](element))
	}
	return types.NewVector(elements...), nil
}

// In binary, an inet is its family, the length of its prefix, whether it is a cidr, and its address after its length.
const (
	familyIPv4, familyIPv6 = 2, 3
	inetHeaderLength       = 4
)

func decodeInet(input string) (types.Inet, error) {
	if len(input) < inetHeaderLength || int(input[3]) != len(input)-inetHeaderLength {
		return "", errBinaryLength
	}
	address, _ := netip.AddrFromSlice([]byte(input[inetHeaderLength:]))
	prefix := netip.PrefixFrom(address, int(input[1]))
	if !prefix.IsValid() || input[0] != familyOf(address) {
		return "", pgerr.New(pgerr.InvalidBinaryRepresentation, `invalid external "inet" value`)
	}
	return types.NewInet(prefix), nil
}

func familyOf(address netip.Addr) byte {
	if address.Is4() {
		return familyIPv4
	}
	return familyIPv6
}

func catalogBinaryPrinter(k types.Kind) Printer {
	switch {
	case k == types.OIDKind || k == types.XID:
		return fixedPrinter(append32)
	case k == types.ByteChar:
		return verbatimPrinter(func(c string, dst []byte) []byte { return append(dst, types.ByteOfChar(c)) })
	case k == types.InetKind:
		return verbatimPrinter(func(n types.Inet, dst []byte) []byte {
			prefix := n.Prefix()
			address := prefix.Addr().AsSlice()
			return append(append(dst, familyOf(prefix.Addr()), byte(prefix.Bits()), 0, byte(len(address))), address...)
		})
	case k.IsReg():
		return verbatimPrinter(types.Reg.AppendKey)
	}
	return nil
}
