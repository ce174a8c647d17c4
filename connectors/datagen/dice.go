package datagen

import "math/bits"

// dice is a series of random numbers that can be entered anywhere: SplitMix64, whose state is a counter.
type dice uint64

const goldenGamma = 0x9e3779b97f4a7c15

func mix(z uint64) uint64 {
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

func (d dice) roll(n int64) uint64 { return mix(uint64(d) + uint64(n+1)*goldenGamma) }

// between returns the nth number, scaled to lie from least to greatest inclusive.
func (d dice) between(n, least, greatest int64) int64 {
	choices := uint64(greatest-least) + 1
	if choices == 0 { // all 2⁶⁴
		return int64(d.roll(n))
	}
	scaled, _ := bits.Mul64(d.roll(n), choices)
	return least + int64(scaled)
}

// fraction returns the nth number, scaled to lie in [0, 1).
func (d dice) fraction(n int64) float64 { return float64(d.roll(n)>>11) / (1 << 53) }
