package source

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/sql/batch"
)

// piece is the decoded records of one delivery. That is a whole chunk, unless a rate limit or a run of failures calls
// for less and the connector can say where its split stands within one.
type piece struct {
	// records is nil if only the offset changes.
	records connectors.Records
	rows    connectors.Rows
	// start and end are the connector's measures of the split before and after the piece, and offset is that of end.
	start, end int64
	offset     []byte
	streaks
}

// divide decodes a chunk into one or more pieces.
func (w *worker) divide(j *job) []*piece {
	whole := &piece{records: j.chunk.Records, start: j.start, end: j.chunk.End, offset: j.chunk.Offset}
	if whole.records != nil {
		whole.rows = whole.records.Decode()
		slices.SortStableFunc(whole.rows.Broken, byStart)
	}
	whole.streaks = w.streaksOf(whole)
	cuts := whole.cuts
	for row := endpoint.Slice(w.rate); w.rate > 0 && row < whole.rows.Len; row += endpoint.Slice(w.rate) {
		cuts = append(cuts, whole.records.Origin(row).Start)
	}
	divisible, ok := whole.records.(connectors.Divisible)
	if !ok || cuts == nil {
		return []*piece{whole}
	}
	slices.Sort(cuts)
	pieces := whole.cut(divisible, cuts)
	for _, p := range pieces {
		p.streaks = w.streaksOf(p)
	}
	return pieces
}

func byStart(a, b connectors.BrokenRecord) int { return cmp.Compare(a.Start, b.Start) }

// cut divides a chunk before the records that start at some places, which ascend.
func (p *piece) cut(divisible connectors.Divisible, at []int64) (pieces []*piece) {
	slices.SortStableFunc(p.rows.Bad, byBadRow)
	unreleased, rest, first := new(atomic.Int32), *p, 0
	take := func(end int64, offset []byte) {
		next, rows := rest, first
		for rows < p.rows.Len && p.records.Origin(rows).Start < end {
			rows++
		}
		next.records, next.end, next.offset = share{p.records, first, unreleased}, end, offset
		next.rows = connectors.Rows{Columns: rowRange(p.rows.Columns, first, rows), Len: rows - first, Absent: p.rows.Absent}
		for ; len(rest.rows.Bad) > 0 && int(rest.rows.Bad[0].Row) < rows; rest.rows.Bad = rest.rows.Bad[1:] {
			bad := rest.rows.Bad[0]
			bad.Row -= int32(first)
			next.rows.Bad = append(next.rows.Bad, bad)
		}
		broken := rest.rows.Broken
		n := sort.Search(len(broken), func(i int) bool { return broken[i].Start >= end })
		next.rows.Broken, rest.rows.Broken = broken[:n], broken[n:]
		pieces, rest.start, first = append(pieces, &next), end, rows
	}
	for _, end := range at {
		if end <= rest.start {
			continue
		}
		if offset := divisible.OffsetAt(end); offset != nil {
			take(end, offset)
		}
	}
	take(math.MaxInt64, p.offset)
	pieces[len(pieces)-1].end = p.end
	unreleased.Store(int32(len(pieces)))
	return pieces
}

func rowRange(columns []*batch.Vector, from, to int) []*batch.Vector {
	rows := make([]int32, to-from)
	for i := range rows {
		rows[i] = int32(from + i)
	}
	taken := make([]*batch.Vector, len(columns))
	for i, column := range columns {
		if column != nil {
			taken[i] = column.Take(rows)
		}
	}
	return taken
}

// share is a piece's part in the records of a chunk.
type share struct {
	connectors.Records
	// first is the chunk's number for the piece's first row.
	first      int
	unreleased *atomic.Int32
}

func (s share) Origin(row int) connectors.Origin { return s.Records.Origin(s.first + row) }

func (s share) Release() {
	if s.unreleased.Add(-1) == 0 {
		s.Records.Release()
	}
}
