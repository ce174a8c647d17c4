package flink

import (
	"math/big"

	"github.com/millrace-db/millrace/sql/timegrid"
)

// shift is how far Flink's time is put ahead of the true one. Its windows lose rows if they are from before 1970, or if
// they have an offset, so the time is moved until no window needs one.
type shift struct {
	// Any multiple of period can be added to millis, and the windows so far would still be in line.
	millis, period int64
}

// leastShift is beyond the 6,683 years that timestamps go back.
const leastShift = 7000 * 365 * 86_400_000

// align moves the shift on until a grid's windows start at multiples of its slide, as all the earlier ones do.
func (t *translator) align(g timegrid.Grid) {
	slide, offset := timegrid.Micros(g.Slide)/1000, timegrid.Micros(g.Offset)
	if slide == 0 || offset%1000 != 0 {
		t.refuse(oddWindow)
		return
	}
	s := &t.shift
	var common, inverse big.Int
	common.GCD(&inverse, nil, big.NewInt(s.period), big.NewInt(slide))
	missing, choices := -(s.millis + offset/1000), slide/common.Int64()
	if missing%common.Int64() != 0 || choices > leastShift/s.period {
		t.refuseWith("Give each its own view.", "EMIT ON WINDOW CLOSE for windows with these different offsets")
		return
	}
	periods := inverse.Mul(&inverse, big.NewInt(missing/common.Int64()))
	s.millis += s.period * periods.Mod(periods, big.NewInt(choices)).Int64()
	s.period *= choices
}
