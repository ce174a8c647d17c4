package maths

import (
	"math"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
)

var trigonometry = []kernel.Func{
	declare("pi", "The constant π.", examples("pi()", "3.141592653589793"),
		kernel.Nullary(func() (float64, error) { return math.Pi, nil }).AsTotal()),
	declare("degrees", "Converts radians to degrees.", examples("degrees(0.5)", "28.64788975654116"),
		kernel.Strict1(func(x float64) (float64, error) { return divideFloats(x, radiansPerDegree) })),
	declare("radians", "Converts degrees to radians.", examples("radians(45)", "0.7853981633974483"),
		kernel.Strict1(func(x float64) (float64, error) { return multiplyFloats(x, radiansPerDegree) })),

	declare("sin", "Sine of radians.", examples("sin(1)", "0.8414709848078965"), ofAngle(sin)),
	declare("cos", "Cosine of radians.", examples("cos(1)", "0.5403023058681398"), ofAngle(cos)),
	declare("tan", "Tangent of radians.", examples("tan(1)", "1.5574077246549023"), ofAngle(tan)),
	declare("cot", "Cotangent of radians.", examples("cot(0.5)", "1.830487721712452"),
		ofAngle(func(x float64) float64 { return 1 / tan(x) })),
	declare("asin", "Inverse sine, in radians.", examples("asin(1)", "1.5707963267948966"), within(-1, 1, asin)),
	declare("acos", "Inverse cosine, in radians.", examples("acos(0.5)", "1.0471975511965979"), within(-1, 1, acos)),
	declare("atan", "Inverse tangent, in radians.", examples("atan(1)", "0.7853981633974483"),
		kernel.Total1(func(x float64) float64 { return atan2(x, 1) })),
	declare("atan2", "atan2(y, x) is the angle of a point, in radians.", examples("atan2(1, 0)", "1.5707963267948966"),
		kernel.Total2(atan2)),

	declare("sind", "Sine of degrees.", examples("sind(30)", "0.5"), ofAngle(sind)),
	declare("cosd", "Cosine of degrees.", examples("cosd(60)", "0.5"), ofAngle(cosd)),
	declare("tand", "Tangent of degrees.", examples("tand(45)", "1"),
		ofAngle(func(x float64) float64 { return unsignedZero(sind(x) / cosd(x)) })),
	declare("cotd", "Cotangent of degrees.", examples("cotd(45)", "1"),
		ofAngle(func(x float64) float64 { return unsignedZero(cosd(x) / sind(x)) })),
	declare("asind", "Inverse sine, in degrees.", examples("asind(0.5)", "30"), within(-1, 1, asind)),
	declare("acosd", "Inverse cosine, in degrees.", examples("acosd(0.5)", "60"), within(-1, 1, acosd)),
	declare("atand", "Inverse tangent, in degrees.", examples("atand(1)", "45"),
		kernel.Total1(func(x float64) float64 { return atan2d(x, 1) })),
	declare("atan2d", "atan2d(y, x) is the angle of a point, in degrees.", examples("atan2d(1, 0)", "90"),
		kernel.Total2(atan2d)),

	declare("sinh", "Hyperbolic sine.", examples("sinh(1)", "1.1752011936438014"), kernel.Total1(math.Sinh)),
	declare("cosh", "Hyperbolic cosine.", examples("cosh(0)", "1"), kernel.Total1(math.Cosh)),
	declare("tanh", "Hyperbolic tangent.", examples("tanh(1)", "0.7615941559557649"), kernel.Total1(math.Tanh)),
	declare("asinh", "Inverse hyperbolic sine.", examples("asinh(1)", "0.881373587019543"), kernel.Total1(math.Asinh)),
	declare("acosh", "Inverse hyperbolic cosine.", examples("acosh(1)", "0"), within(1, math.Inf(1), math.Acosh)),
	declare("atanh", "Inverse hyperbolic tangent.", examples("atanh(0.5)", "0.5493061443340548"),
		within(-1, 1, math.Atanh)),
}

const radiansPerDegree = math.Pi / 180

var errOutsideDomain = pgerr.New(pgerr.NumericValueOutOfRange, "input is out of range")

// within refuses arguments outside the bounds, but lets NaN through.
func within(low, high float64, body func(float64) float64) kernel.Overload {
	return kernel.Strict1(func(x float64) (float64, error) {
		switch {
		case math.IsNaN(x):
			return x, nil
		case x < low || x > high:
			return 0, errOutsideDomain
		}
		return body(x), nil
	})
}

func ofAngle(body func(float64) float64) kernel.Overload {
	return within(-math.MaxFloat64, math.MaxFloat64, body)
}

func sin(x float64) float64 {
	sine, _ := preciseSinCos(x)
	return sine.hi
}

func cos(x float64) float64 {
	_, cosine := preciseSinCos(x)
	return cosine.hi
}

func tan(x float64) float64 {
	if x == 0 {
		return x
	}
	sine, cosine := preciseSinCos(x)
	return sine.div(cosine).hi
}

func asin(x float64) float64 { return angleOf(precise{hi: x}, otherLeg(x)) }

func acos(x float64) float64 { return angleOf(otherLeg(x), precise{hi: x}) }

func atan2(y, x float64) float64 { return angleOf(precise{hi: y}, precise{hi: x}) }

// The functions of degrees are exact at the angles where people know the answer. Each is scaled by its own
// value there, as in PostgreSQL, which decides the last digit elsewhere.
var (
	sin30     = sin(30 * float64(radiansPerDegree))
	versine60 = 1 - cos(60*float64(radiansPerDegree))
	asinHalf  = asin(0.5)
	acosHalf  = acos(0.5)
)

func sindUpTo30(x float64) float64 { return sin(x*radiansPerDegree) / sin30 / 2 }

func cosdUpTo60(x float64) float64 { return 1 - (1-cos(x*radiansPerDegree))/versine60/2 }

// firstQuadrant folds degrees into [0, 90] and returns the signs that the sine and cosine had.
func firstQuadrant(x float64) (folded, sineSign, cosineSign float64) {
	folded, sineSign, cosineSign = math.Mod(x, 360), 1, 1
	if folded < 0 {
		folded, sineSign = -folded, -1
	}
	if folded > 180 {
		folded, sineSign = 360-folded, -sineSign
	}
	if folded > 90 {
		folded, cosineSign = 180-folded, -1
	}
	return folded, sineSign, cosineSign
}

func sind(x float64) float64 {
	x, sign, _ := firstQuadrant(x)
	if x <= 30 {
		return sign * sindUpTo30(x)
	}
	return sign * cosdUpTo60(90-x)
}

func cosd(x float64) float64 {
	x, _, sign := firstQuadrant(x)
	if x <= 60 {
		return sign * cosdUpTo60(x)
	}
	return sign * sindUpTo30(90-x)
}

func asind(x float64) float64 {
	switch {
	case x < 0:
		return -asind(-x)
	case x <= 0.5:
		return float64(asin(x) / asinHalf * 30)
	}
	return 90 - acosd(x)
}

func acosd(x float64) float64 {
	if x <= 0.5 {
		return 90 - asind(x)
	}
	return float64(acos(x) / acosHalf * 60)
}

func atan2d(y, x float64) float64 { return atan2(y, x) / (math.Pi / 4) * 45 }

func unsignedZero(x float64) float64 {
	if x == 0 {
		return 0
	}
	return x
}
