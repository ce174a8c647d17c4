// Package timegrid is the arithmetic of tumbling and hopping windows.
//
// Window number i is [origin + i·Slide, origin + i·Slide + Size), where the origin is 1970-01-01 plus Offset.
// Windows of whole days or months on timestamptz are laid out on the clocks of a time zone, so a day can last 23
// hours. All others are laid out in UTC, and a day in them is 24 hours.
package timegrid

import (
	"fmt"

	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Grid is a series of windows. Its JSON is a stored format.
type Grid struct {
	Slide  types.Interval `json:"slide"`
	Size   types.Interval `json:"size"`
	Offset types.Interval `json:"offset,omitzero"`
}

const (
	// maxDays keeps every length, and the sum of a few, within a count of microseconds.
	maxDays = 10_000 * 366
	// maxOverlap bounds the windows that one row is in.
	maxOverlap = 1 << 20
)

// Check reports why the grid cannot be used, if it cannot.
func (g Grid) Check() error {
	if err := CheckLength("size", g.Size); err != nil {
		return err
	}
	if err := CheckLength("slide", g.Slide); err != nil {
		return err
	}
	switch {
	case !IsModest(g.Offset):
		return pgerr.New(pgerr.InvalidParameterValue, "the offset of a window must be within 10000 years")
	case g.inMonths() != (g.Size.Months != 0), !g.inMonths() && g.Offset.Months != 0:
		return pgerr.Unsupported("a window that is measured both in months and in days or less").
			Hintf("Months differ in length. Give the slide and the size both in months, or use no months at all.")
	case g.Overlap() > maxOverlap:
		return pgerr.New(pgerr.ProgramLimitExceeded, "a row would be in more than %d windows", maxOverlap).
			Hintf("Use a longer slide. HOP takes the slide first, and then the size.")
	}
	return nil
}

// CheckLength reports why an interval cannot be the named length of a window, if it cannot.
func CheckLength(name string, v types.Interval) error {
	switch {
	case !IsModest(v) || Micros(v) <= 0:
		return pgerr.New(pgerr.InvalidParameterValue, "the %s of a window must be positive and within 10000 years", name)
	case v.Months != 0 && v != types.Interval{Months: v.Months}:
		return pgerr.Unsupported("a %s of months and also days or less", name).
			Hintf("Months differ in length. Give it in whole months, or in days.")
	}
	return nil
}

// IsModest reports whether an interval is short enough for Micros.
func IsModest(v types.Interval) bool {
	within := func(n, limit int64) bool { return -limit <= n && n <= limit }
	return within(int64(v.Months), maxDays/types.DaysPerMonth) && within(int64(v.Days), maxDays) &&
		within(v.Micros, maxDays*types.MicrosPerDay)
}

// Micros returns the length of an interval, taking a day as 24 hours and a month as 30 days.
func Micros(v types.Interval) int64 {
	return (int64(v.Months)*types.DaysPerMonth+int64(v.Days))*types.MicrosPerDay + v.Micros
}

func (g Grid) inMonths() bool { return g.Slide.Months != 0 }

func (g Grid) followsCalendar() bool { return g.Slide.Micros == 0 && g.Size.Micros == 0 }

// Tumbles reports whether each time is in exactly one window.
func (g Grid) Tumbles() bool { return Micros(g.Slide) == Micros(g.Size) }

// Overlap returns the most windows that a time can be in.
func (g Grid) Overlap() int64 { return (Micros(g.Size)-1)/Micros(g.Slide) + 1 }

// Slices returns the longest tumbling windows that no window of g starts or ends within.
func (g Grid) Slices() Grid {
	length, rest := Micros(g.Slide), Micros(g.Size)
	for rest != 0 {
		length, rest = rest, length%rest
	}
	slice := types.Interval{Micros: length}
	if days := int32(length / types.MicrosPerDay); g.inMonths() {
		slice = types.Interval{Months: days / types.DaysPerMonth}
	} else if g.followsCalendar() {
		slice = types.Interval{Days: days}
	}
	return Grid{Slide: slice, Size: slice, Offset: g.Offset}
}

func (g Grid) String() string {
	text := fmt.Sprintf("of %s", g.Size.AppendText(nil))
	if !g.Tumbles() {
		text += fmt.Sprintf(" every %s", g.Slide.AppendText(nil))
	}
	if g.Offset != (types.Interval{}) {
		text += fmt.Sprintf(" offset by %s", g.Offset.AppendText(nil))
	}
	return text
}
