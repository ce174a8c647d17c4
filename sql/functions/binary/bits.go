package binary

import (
	"math"
	"math/bits"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var bitFuncs = []kernel.Func{
	declare("get_byte", "The nth byte, counting from 0.", `get_byte('\x01ff', 1)`, "255", kernel.Strict2(getByte)),
	declare("set_byte", "Replaces the nth byte.", `set_byte('\x01ff', 1, 2)`, `\x0102`,
		kernel.Append3(setByte).Returning(types.ByteaKind)),
	declare("get_bit", "The nth bit, counting from 0 and from the low end of each byte.",
		`get_bit('\x0001'::bytea, 8)`, "1", kernel.Strict2(getBit)),
	declare("set_bit", "Replaces the nth bit.", `set_bit('\x00'::bytea, 7, 1)`, `\x80`,
		kernel.Append3(setBit).Returning(types.ByteaKind)),
	declare("bit_count", "The number of bits that are set.", `bit_count('\x0107'::bytea)`, "4",
		kernel.Total1(countBits)),
	declare("bit_length", "The number of bits.", `bit_length('\x0107'::bytea)`, "16", kernel.Strict1(bitLength)),
}

func checkIndex(index int64, count int) error {
	if uint64(index) >= uint64(count) {
		return pgerr.New(pgerr.ArraySubscriptError, "index %d out of valid range, 0..%d", index, count-1)
	}
	return nil
}

func getByte(b types.Bytea, n int32) (int32, error) {
	if err := checkIndex(int64(n), len(b)); err != nil {
		return 0, err
	}
	return int32(b[n]), nil
}

func setByte(dst []byte, b types.Bytea, n, value int32) ([]byte, error) {
	if err := checkIndex(int64(n), len(b)); err != nil {
		return nil, err
	}
	return append(append(append(dst, b[:n]...), byte(value)), b[n+1:]...), nil
}

func getBit(b types.Bytea, n int64) (int32, error) {
	if err := checkIndex(n, 8*len(b)); err != nil {
		return 0, err
	}
	return int32(b[n/8] >> (n % 8) & 1), nil
}

func setBit(dst []byte, b types.Bytea, n int64, value int32) ([]byte, error) {
	if err := checkIndex(n, 8*len(b)); err != nil {
		return nil, err
	}
	if value&^1 != 0 {
		return nil, pgerr.New(pgerr.InvalidParameterValue, "new bit must be 0 or 1")
	}
	return setByte(dst, b, int32(n/8), int32(b[n/8])&^(1<<(n%8))|value<<(n%8))
}

func countBits(b types.Bytea) (n int64) {
	for i := range len(b) {
		n += int64(bits.OnesCount8(b[i]))
	}
	return n
}

func bitLength(b types.Bytea) (int32, error) {
	if len(b) > math.MaxInt32/8 {
		return 0, errIntegerRange
	}
	return 8 * length(b), nil
}
