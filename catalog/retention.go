package catalog

import (
	"slices"

	"github.com/millrace-db/millrace/sql/types"
)

// Forgets reports whether a table or view has a retention. Its Layout then starts with the time that counts.
func (o *Object) Forgets() bool { return o.Retention != types.Interval{} }

// Timed returns the positions of the columns that have a watermark.
func (o *Object) Timed() (positions []int) {
	if o.Watermark != nil {
		return []int{o.Watermark.Column}
	}
	for _, t := range o.Timings {
		positions = append(positions, t.Column)
	}
	return positions
}

// Marked returns the timed columns for which a relation stores marks: hints of how early its rows are from some key
// on. A counted relation has none, since its keys can come again.
func (o *Object) Marked() []int {
	if !o.AppendOnly || o.Layout.Form == Counted {
		return nil
	}
	return slices.DeleteFunc(o.Timed(), o.Layout.RisesBy)
}

// RisesBy reports whether rows are stored in ascending order of a column.
func (l Layout) RisesBy(column int) bool {
	return len(l.Key) > 0 && l.Key[0] == column && !l.Order(0).Descending
}
