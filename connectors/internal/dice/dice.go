// Package dice is random numbers for sources that make their rows up. Any row can be made again from its number, so
// the series are a stored format.
package dice

import "math/bits"

// Dice is a series of random numbers that can be entered anywhere: SplitMix64, whose state is a counter.
type Dice uint64

const goldenGamma = 0x9e3779b97f4a7c15

// New returns the series of a seed. Those of nearby seeds are unrelated.
func New(seed uint64) Dice { return Dice(mix(seed)) }

func mix(z uint64) uint64 {
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// Roll returns the nth number.
func (d Dice) Roll(n int64) uint64 { return mix(uint64(d) + uint64(n+1)*goldenGamma) }

// Fork returns the nth of the series that derive from this one.
func (d Dice) Fork(n int64) Dice { return Dice(d.Roll(n)) }

// Between returns the nth number, scaled to lie from least to greatest inclusive.
func (d Dice) Between(n, least, greatest int64) int64 {
	choices := uint64(greatest-least) + 1
	if choices == 0 { // all 2⁶⁴
		return int64(d.Roll(n))
	}
	scaled, _ := bits.Mul64(d.Roll(n), choices)
	return least + int64(scaled)
}

// Fraction returns the nth number, scaled to lie in [0, 1).
func (d Dice) Fraction(n int64) float64 { return float64(d.Roll(n)>>11) / (1 << 53) }
