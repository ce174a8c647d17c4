package window

import (
	"encoding/binary"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// ordinal is a number that counts from 1 at the start of a partition, as it is at the first row of the stretch.
type ordinal struct{ first int64 }

func (*ordinal) reach() []bound { return nil }

func (o *ordinal) resume(_ *stretch, src []byte) []byte {
	if o.first = 1; src == nil {
		return nil
	}
	first, size := binary.Varint(src)
	o.first = first
	return src[size:]
}

// rowNumber carries its result.
type rowNumber struct{ ordinal }

func (r *rowNumber) at(row int) int64 { return r.first + int64(row) }

func (r *rowNumber) appendCarry(dst []byte, _ *stretch, row int) []byte {
	return binary.AppendVarint(dst, r.at(row))
}

func (r *rowNumber) evaluate(_ *stretch, from, to int, _ *kernel.Failures) *batch.Vector {
	return tabulate(from, to, r.at)
}

// rank carries its result and the row's number, so that it need not reach back to the first peer.
type rank struct {
	ordinal
	number rowNumber
}

func (r *rank) at(s *stretch, row int) int64 {
	if s.group[row] == 0 {
		return r.first
	}
	return r.number.at(int(s.peers(row).start))
}

func (r *rank) resume(s *stretch, src []byte) []byte {
	return r.number.resume(s, r.ordinal.resume(s, src))
}

func (r *rank) appendCarry(dst []byte, s *stretch, row int) []byte {
	return r.number.appendCarry(binary.AppendVarint(dst, r.at(s, row)), s, row)
}

func (r *rank) evaluate(s *stretch, from, to int, _ *kernel.Failures) *batch.Vector {
	return tabulate(from, to, func(row int) int64 { return r.at(s, row) })
}

// denseRank carries its result.
type denseRank struct{ ordinal }

func (r *denseRank) at(s *stretch, row int) int64 { return r.first + int64(s.group[row]) }

func (r *denseRank) appendCarry(dst []byte, s *stretch, row int) []byte {
	return binary.AppendVarint(dst, r.at(s, row))
}

func (r *denseRank) evaluate(s *stretch, from, to int, _ *kernel.Failures) *batch.Vector {
	return tabulate(from, to, func(row int) int64 { return r.at(s, row) })
}

// distribution is a function of where a row's peers are among all the rows of the partition.
type distribution func(peers span, rows int) float64

func percentRank(peers span, rows int) float64 { return float64(peers.start) / float64(max(rows-1, 1)) }

func cumeDist(peers span, rows int) float64 { return float64(peers.end) / float64(rows) }

func (distribution) reach() []bound { return everything }

func (d distribution) evaluate(s *stretch, from, to int, _ *kernel.Failures) *batch.Vector {
	return tabulate(from, to, func(row int) float64 { return d(s.peers(row), s.len()) })
}

var errNtileArgument = pgerr.New(pgerr.InvalidArgumentForNtile, "argument of ntile must be greater than zero")

// ntile deals the partition into buckets, the larger first. Like PostgreSQL's, it starts at the first row whose
// argument is not NULL, and reads no other row's.
type ntile struct{ buckets int }

func (ntile) reach() []bound { return everything }

func (n ntile) evaluate(s *stretch, from, to int, failures *kernel.Failures) *batch.Vector {
	argument, first := s.columns[n.buckets], 0
	for first < to && argument.IsNull(first) {
		first++
	}
	results := batch.NewBuilder(argument.Kind, to-from)
	for row := from; row < to; row++ {
		if row < first {
			results.AppendNull()
		} else if buckets := int(batch.Fixed[int32](argument)[first]); buckets > 0 {
			batch.Append(results, int32(1+bucketOf(row-first, s.len(), buckets)))
		} else {
			results.AppendNull()
			failures.Add(row-from, errNtileArgument)
		}
	}
	return results.Finish()
}

func bucketOf(row, rows, buckets int) int {
	size, larger := rows/buckets, rows%buckets
	if row < larger*(size+1) {
		return row / (size + 1)
	}
	return (row - larger) / size
}
