package maths

import (
	"unsafe"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

var bitwise = []kernel.Func{
	declare("&", "Bitwise and.", examples("91 & 15", "11"),
		kernel.Total2(and[int16]), kernel.Total2(and[int32]), kernel.Total2(and[int64])),
	declare("|", "Bitwise or.", examples("32 | 3", "35"),
		kernel.Total2(or[int16]), kernel.Total2(or[int32]), kernel.Total2(or[int64])),
	declare("#", "Bitwise exclusive or.", examples("17 # 5", "20"),
		kernel.Total2(xor[int16]), kernel.Total2(xor[int32]), kernel.Total2(xor[int64])),
	declare("~", "Bitwise not.", examples("~ 1", "-2"),
		kernel.Total1(not[int16]), kernel.Total1(not[int32]), kernel.Total1(not[int64])),
	declare("<<", "Shifts the bits left.", examples("1 << 4", "16", "1 << 33", "2"),
		kernel.Total2(shiftLeft[int16]), kernel.Total2(shiftLeft[int32]), kernel.Total2(shiftLeft[int64])),
	declare(">>", "Shifts the bits right, keeping the sign.", examples("-8 >> 2", "-2"),
		kernel.Total2(shiftRight[int16]), kernel.Total2(shiftRight[int32]), kernel.Total2(shiftRight[int64])),
}

func and[T types.Integer](a, b T) T { return a & b }
func or[T types.Integer](a, b T) T  { return a | b }
func xor[T types.Integer](a, b T) T { return a ^ b }
func not[T types.Integer](x T) T    { return ^x }

func shiftLeft[T types.Integer](x T, places int32) T  { return x << wrapShift[T](places) }
func shiftRight[T types.Integer](x T, places int32) T { return x >> wrapShift[T](places) }

// wrapShift reduces a count as the processor does for PostgreSQL, which shifts a smallint as an integer.
func wrapShift[T types.Integer](places int32) int32 {
	return places & int32(max(8*unsafe.Sizeof(T(0)), 32)-1)
}
