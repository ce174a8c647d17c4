package maths

import "math"

// precise is a number with twice a float's digits, as the sum of two floats (Dekker, "A floating-point
// technique for extending the available precision").
//
// PostgreSQL's float functions are the C library's, which nearly always round correctly. Go's are often a
// digit off, and it shows: math.Log10(1000) is 2.9999999999999996. So results are computed, or Go's are
// refined, at this precision and rounded once, which also makes them the same on every processor.
type precise struct{ hi, lo float64 }

var (
	one    = precise{hi: 1}
	ln2    = precise{math.Ln2, math.Ln2 - 0x1.62e42fefa39efp-1}
	log10e = precise{math.Log10E, math.Log10E - 0x1.bcb7b1526e50ep-2}
	// halfPi has a third part, because reducing an angle cancels the first.
	halfPi = [...]float64{
		math.Pi / 2, math.Pi/2 - 0x1.921fb54442d18p0, math.Pi/2 - 0x1.921fb54442d18p0 - 0x1.1a62633145c07p-54,
	}
)

// inverseFactorials holds 1/n!, as far as a series needs for an argument below 1.
var inverseFactorials = func() (table [24]precise) {
	table[0] = one
	for n := 1; n < len(table); n++ {
		table[n] = table[n-1].div(precise{hi: float64(n)})
	}
	return table
}()

func exactSum(a, b float64) precise {
	sum := a + b
	part := sum - a
	return precise{sum, (a - (sum - part)) + (b - part)}
}

func exactProduct(a, b float64) precise {
	product := float64(a * b) // The conversion forbids fusing it into a later sum.
	return precise{product, math.FMA(a, b, -product)}
}

func (x precise) neg() precise { return precise{-x.hi, -x.lo} }

func (x precise) scaled(powerOfTwo int) precise {
	return precise{math.Ldexp(x.hi, powerOfTwo), math.Ldexp(x.lo, powerOfTwo)}
}

func (x precise) add(y precise) precise {
	sum := exactSum(x.hi, y.hi)
	return exactSum(sum.hi, sum.lo+x.lo+y.lo)
}

func (x precise) sub(y precise) precise { return x.add(y.neg()) }

func (x precise) mul(y precise) precise {
	product := exactProduct(x.hi, y.hi)
	return exactSum(product.hi, math.FMA(x.hi, y.lo, math.FMA(x.lo, y.hi, product.lo)))
}

func (x precise) div(y precise) precise {
	quotient := x.hi / y.hi
	return exactSum(quotient, x.sub(y.mul(precise{hi: quotient})).hi/y.hi)
}

// series returns the sum over i of x^i / (first + i × step)!. Its tail is too small to need both parts.
func series(x precise, first, step int) precise {
	const preciseTerms = 8
	var sum precise
	n := first + (len(inverseFactorials)-1-first)/step*step
	for ; n > preciseTerms; n -= step {
		sum.hi = math.FMA(sum.hi, x.hi, inverseFactorials[n].hi)
	}
	for ; n >= first; n -= step {
		sum = sum.mul(x).add(inverseFactorials[n])
	}
	return sum
}

// expMinusOne returns e^x − 1 for a small x.
func (x precise) expMinusOne() precise { return series(x, 1, 1).mul(x) }

// exp returns e^x, rounded.
func (x precise) exp() float64 {
	doublings := math.Round(x.hi / math.Ln2)
	rest := x.sub(ln2.mul(precise{hi: doublings}))
	return math.Ldexp(rest.expMinusOne().add(one).hi, int(doublings))
}

// preciseLn takes one step of Newton's method from Go's logarithm of a positive, finite x.
func preciseLn(x float64) precise {
	mantissa, exponent := math.Frexp(x)
	if mantissa < math.Sqrt2/2 {
		mantissa, exponent = 2*mantissa, exponent-1
	}
	guess := precise{hi: math.Log(mantissa)}
	correction := precise{hi: mantissa - 1}.sub(guess.expMinusOne()).hi / mantissa
	return exactSum(guess.hi, correction).add(ln2.mul(precise{hi: float64(exponent)}))
}

// maxPreciseAngle is the greatest angle that halfPi has the digits to reduce.
const maxPreciseAngle = 1 << 45

func preciseSinCos(angle float64) (sin, cos precise) {
	if angle == 0 || !(math.Abs(angle) <= maxPreciseAngle) {
		return precise{hi: math.Sin(angle)}, precise{hi: math.Cos(angle)}
	}
	quarters, rest := math.Round(angle/halfPi[0]), precise{hi: angle}
	for _, part := range halfPi {
		rest = rest.sub(exactProduct(quarters, part))
	}
	square := rest.mul(rest).neg()
	sin, cos = series(square, 1, 2).mul(rest), series(square, 0, 2)
	for range int64(quarters) & 3 {
		sin, cos = cos, sin.neg()
	}
	return sin, cos
}

// angleOf returns the angle of the point (x, y): Go's guess, corrected by the small angle between the two.
func angleOf(y, x precise) float64 {
	guess, size := math.Atan2(y.hi, x.hi), max(math.Abs(x.hi), math.Abs(y.hi))
	if guess == 0 || size == 0 || !isFinite(size) {
		return guess
	}
	_, exponent := math.Frexp(size)
	x, y = x.scaled(-exponent), y.scaled(-exponent)
	sin, cos := preciseSinCos(guess)
	return guess + y.mul(cos).sub(x.mul(sin)).hi/x.mul(cos).add(y.mul(sin)).hi
}

// otherLeg returns √(1 − x²).
func otherLeg(x float64) precise {
	square := exactSum(1, -x).mul(exactSum(1, x))
	root := math.Sqrt(square.hi)
	if root == 0 {
		return precise{}
	}
	return exactSum(root, square.sub(exactProduct(root, root)).hi/(2*root))
}
