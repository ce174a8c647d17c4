package batch

import (
	"encoding/binary"
	"math"

	"github.com/millrace-db/millrace/sql/types"
)

// Times returns the values of a date, timestamp or timestamptz column as days or microseconds.
func Times(v *Vector) []int64 {
	if v.Kind != types.DateKind {
		return Fixed[int64](v)
	}
	days := make([]int64, v.Len)
	for i, day := range Fixed[int32](v) {
		days[i] = int64(day)
	}
	return days
}

// TimeVector undoes Times for one value. A date that is too far off is an infinity.
func TimeVector(kind types.Kind, time int64) *Vector {
	if kind == types.DateKind {
		return Of(types.Date(min(max(time, math.MinInt32), math.MaxInt32)))
	}
	return Of(time).As(kind)
}

// AppendTimeKey appends the ascending key of one of the values that Times gives.
func AppendTimeKey(dst []byte, kind types.Kind, time int64) []byte {
	if dst = append(dst, keyValue); kind == types.DateKind {
		return binary.BigEndian.AppendUint32(dst, uint32(min(max(time, math.MinInt32), math.MaxInt32))^1<<31)
	}
	return binary.BigEndian.AppendUint64(dst, uint64(time)^1<<63)
}

// TimeFromKey reads what AppendTimeKey wrote, and returns the rest of the key.
func TimeFromKey(key []byte, kind types.Kind) (time int64, rest []byte) {
	if kind == types.DateKind {
		return int64(int32(binary.BigEndian.Uint32(key[1:]) ^ 1<<31)), key[5:]
	}
	return Int8FromKey(key), key[9:]
}
