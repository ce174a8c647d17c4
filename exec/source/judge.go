package source

import (
	"cmp"
	"slices"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/batch"
)

// decoded is a chunk's rows while they are judged.
type decoded struct {
	records connectors.Records
	// start and end are the connector's measures of the split before and after the chunk.
	start, end int64
	batch      *batch.Batch
	bad        []BadValue
	broken     []connectors.BrokenRecord

	// times is nil unless the rows carry the time that the watermark follows.
	times []int64
	// refused lists, ascending, the rows that their time rejects, and least is no more than the time of any other.
	refused []refusal
	least   int64
	// floors and ceilings are the limits that would refuse the same rows as holdAbove and holdBelow have.
	floors, ceilings limits
}

// refusal is a row that its time rejects, and the limit that it is beyond.
type refusal struct {
	row   int32
	flaw  flaw
	limit int64
}

type flaw uint8

const (
	untimed flaw = iota
	premature
	late
)

// refuseUntimed refuses the rows whose event time is bad or NULL.
func (d *decoded) refuseUntimed(column int) {
	for _, b := range d.bad {
		if b.Column == column {
			d.refused = append(d.refused, refusal{row: b.Row, flaw: untimed})
		}
	}
	if times := d.batch.Columns[column]; times.Valid != nil {
		for row := range times.Len {
			if times.IsNull(row) {
				d.refused = append(d.refused, refusal{row: int32(row), flaw: untimed})
			}
		}
	}
	slices.SortFunc(d.refused, byRow)
	d.refused = slices.Compact(d.refused)
}

func byRow(a, b refusal) int { return cmp.Compare(a.row, b.row) }

// examine visits the runs of rows in a range that are not refused yet. The visitor may append to refused.
func (d *decoded) examine(from, to int, visit func(first int, times []int64)) {
	earlier := d.refused
	for _, r := range earlier {
		if row := int(r.row); from <= row && row < to {
			visit(from, d.times[from:row])
			from = row + 1
		}
	}
	visit(from, d.times[from:to])
	if len(earlier) > 0 && len(d.refused) > len(earlier) {
		slices.SortFunc(d.refused, byRow)
	}
}

// holdBelow refuses the rows in a range that are above a ceiling.
func (d *decoded) holdBelow(from, to int, ceiling int64) {
	d.examine(from, to, func(first int, times []int64) {
		for i, at := range times {
			if at > ceiling {
				d.refused = append(d.refused, refusal{int32(first + i), premature, ceiling})
				d.ceilings.high = min(d.ceilings.high, at-1)
			} else {
				d.ceilings.low = max(d.ceilings.low, at)
			}
		}
	})
}

// holdInOrder refuses the rows that are below the split's watermark, and returns what the others raise that to.
func (d *decoded) holdInOrder(watermark int64, implied []int64) int64 {
	d.examine(0, len(d.times), func(first int, times []int64) {
		current, least, implied := watermark, d.least, implied[first:]
		for i, at := range times {
			if at < current {
				d.refused = append(d.refused, refusal{int32(first + i), late, current})
			} else {
				current, least = max(current, implied[i]), min(least, at)
			}
		}
		watermark, d.least = current, least
	})
	return watermark
}

// holdAbove refuses the rows in a range that are below a floor. It follows holdInOrder, so that a split's own
// watermark depends on no other split.
func (d *decoded) holdAbove(from, to int, floor int64) {
	if floor <= d.least {
		d.floors.high = min(d.floors.high, d.least)
		return
	}
	d.examine(from, to, func(first int, times []int64) {
		for i, at := range times {
			if at < floor {
				d.refused = append(d.refused, refusal{int32(first + i), late, floor})
				d.floors.low = max(d.floors.low, at+1)
			} else {
				d.floors.high = min(d.floors.high, at)
			}
		}
	})
}
