package binary

import (
	"math"
	"strings"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var sliceFuncs = []kernel.Func{
	declare("||", "Joins two values.", `'\x01'::bytea || '\x02'`, `\x0102`,
		kernel.Append2(join).Returning(types.ByteaKind)),
	declare("length", "The number of bytes.", `length('\x0102'::bytea)`, "2", kernel.Total1(length)),
	declare("octet_length", "The same as `length`.", `octet_length('é'::bytea)`, "2", kernel.Total1(length)),
	declare("substr", "The bytes from a position on, or a number of them.", `substr('\x010203'::bytea, 2, 1)`, `\x02`,
		kernel.Total2(from), kernel.Strict3(substring)),
	declare("substring", "The same as `substr`.", `substring('\x010203'::bytea FROM 2)`, `\x0203`,
		kernel.Total2(from), kernel.Strict3(substring)),
	declare("position", "Where some bytes first occur, or 0.", `position('\x02'::bytea IN '\x0102'::bytea)`, "2",
		kernel.Total2(func(b, part types.Bytea) int32 { return int32(strings.Index(string(b), string(part)) + 1) })),
	declare("overlay", "Replaces bytes from a position on: as many as it places, or a given number.",
		`overlay('\x010203'::bytea PLACING '\xff' FROM 2)`, `\x01ff03`,
		kernel.StrictRowwise(overlay, types.ByteaKind, types.ByteaKind, types.ByteaKind, types.Int4),
		kernel.StrictRowwise(overlay, types.ByteaKind, types.ByteaKind, types.ByteaKind, types.Int4, types.Int4)),
	declare("btrim", "Removes any of the given bytes from both ends.", `btrim('\x000100'::bytea, '\x00')`, `\x01`,
		kernel.Total2(func(b, set types.Bytea) types.Bytea { return trimEnd(trimStart(b, set), set) })),
	declare("ltrim", "Removes any of the given bytes from the start.", `ltrim('\x000100'::bytea, '\x00')`, `\x0100`,
		kernel.Total2(trimStart)),
	declare("rtrim", "Removes any of the given bytes from the end.", `rtrim('\x000100'::bytea, '\x00')`, `\x0001`,
		kernel.Total2(trimEnd)),
}

// maxLength is PostgreSQL's limit on one value.
const maxLength = 1<<30 - 1

var (
	errNegativeLength = pgerr.New(pgerr.SubstringError, "negative substring length not allowed")
	errIntegerRange   = pgerr.New(pgerr.NumericValueOutOfRange, "integer out of range")
	errTooLong        = pgerr.New(pgerr.ProgramLimitExceeded, "requested length too large")
)

func join(dst []byte, a, b types.Bytea) ([]byte, error) {
	if len(a)+len(b) > maxLength {
		return nil, errTooLong
	}
	return append(append(dst, a...), b...), nil
}

func length(b types.Bytea) int32 { return int32(len(b)) }

// offset returns how many bytes come before a position, which may be outside the value.
func offset(b types.Bytea, position int) int { return min(max(position-1, 0), len(b)) }

func from(b types.Bytea, start int32) types.Bytea { return b[offset(b, int(start)):] }

func substring(b types.Bytea, start, count int32) (types.Bytea, error) {
	if count < 0 {
		return "", errNegativeLength
	}
	return b[offset(b, int(start)):offset(b, int(start)+int(count))], nil
}

func overlay(out *batch.Builder, args []types.Datum) error {
	b, placed := types.Bytea(args[0].Stored), args[1].Stored
	start, count := int(types.ValueOf[int32](args[2])), len(placed)
	if len(args) == 4 {
		count = int(types.ValueOf[int32](args[3]))
	}
	switch {
	case start <= 0:
		return errNegativeLength
	case start+count > math.MaxInt32:
		return errIntegerRange
	}
	dst, err := join(append(out.Buffer(), b[:offset(b, start)]...), types.Bytea(placed), b[offset(b, start+count):])
	if err == nil {
		out.Commit(dst)
	}
	return err
}

func trimStart(b, set types.Bytea) types.Bytea {
	for b != "" && strings.IndexByte(string(set), b[0]) >= 0 {
		b = b[1:]
	}
	return b
}

func trimEnd(b, set types.Bytea) types.Bytea {
	for b != "" && strings.IndexByte(string(set), b[len(b)-1]) >= 0 {
		b = b[:len(b)-1]
	}
	return b
}
