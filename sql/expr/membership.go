package expr

import (
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

func membership(needle evaluator, constants []*Expr) evaluator {
	var encoded [][]byte
	for _, c := range constants {
		if !c.IsNullConstant() {
			encoded = append(encoded, c.Value)
		}
	}
	hasNull := len(encoded) < len(constants)
	search := searchOf(batch.DecodeRows(encoded, []types.Kind{constants[0].Type.Kind}, nil)[0])
	return func(r *rows) *batch.Vector {
		v := needle(r)
		results := make([]bool, v.Len)
		search(results, v)
		var valid []byte
		if hasNull || v.Valid != nil {
			for i, found := range results {
				if v.IsNull(i) || hasNull && !found {
					results[i], valid = false, withNull(valid, i, v.Len)
				}
			}
		}
		return batch.FromValues(results, valid)
	}
}

// search says whether each value of a vector is among some members. What it says of a NULL means nothing.
type search func(results []bool, v *batch.Vector)

// searchOf compares values as they are stored where that is SQL's equality, and otherwise by their keys.
func searchOf(members *batch.Vector) search {
	switch members.Kind {
	case types.Int4, types.DateKind:
		return searchIntegers(batch.Fixed[int32](members))
	case types.Int8, types.TimeKind, types.TimestampKind, types.TimestamptzKind:
		return searchIntegers(batch.Fixed[int64](members))
	case types.Text, types.Varchar:
		return searchBytes(members, func(v *batch.Vector) func(int) []byte { return v.At })
	}
	var keys batch.Packed
	return searchBytes(members, func(v *batch.Vector) func(int) []byte {
		keys.EncodeKeys([]*batch.Vector{v}, nil, v.Len)
		return keys.At
	})
}

// fewMembers is how many integers are quicker to compare one by one than to hash.
const fewMembers = 12

func searchIntegers[T int32 | int64](members []T) search {
	if len(members) <= fewMembers {
		return func(results []bool, v *batch.Vector) {
			for i, value := range batch.Fixed[T](v) {
				// Going on after a hit costs less than the branch that would stop.
				found := false
				for _, member := range members {
					if value == member {
						found = true
					}
				}
				results[i] = found
			}
		}
	}
	set := make(map[T]bool, len(members))
	for _, member := range members {
		set[member] = true
	}
	return func(results []bool, v *batch.Vector) {
		for i, value := range batch.Fixed[T](v) {
			results[i] = set[value]
		}
	}
}

func searchBytes(members *batch.Vector, read func(*batch.Vector) func(row int) []byte) search {
	// lengths has a bit for the length of each member, modulo 64, which rules out most others without hashing.
	set, lengths, member := make(map[string]bool, members.Len), uint64(0), read(members)
	for i := range members.Len {
		set[string(member(i))] = true
		lengths |= 1 << (len(member(i)) % 64)
	}
	return func(results []bool, v *batch.Vector) {
		at := read(v)
		for i := range results {
			value := at(i)
			results[i] = lengths>>(len(value)%64)&1 != 0 && set[string(value)]
		}
	}
}
