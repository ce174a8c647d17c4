package datagen

import (
	"math"

	"github.com/millrace-db/millrace/connectors/internal/dice"
	"github.com/millrace-db/millrace/sql/types"
)

const (
	// defaultMax is the greatest random number unless max says otherwise. Every type can hold it.
	defaultMax = math.MaxInt16
	// defaultScale is the least number of fractional digits in a random numeric with no declared scale.
	defaultScale = 2
	// wordDigits is how many decimal digits always fit an int64.
	wordDigits = 18
)

// bounds returns the range of a random number.
func bounds[T int16 | int32 | int64 | float32 | float64](c *column, t types.Type) (least, greatest T) {
	least, greatest = setting[T](c, "min", t, 0), setting[T](c, "max", t, defaultMax)
	c.requireOrder(least <= greatest, "min", "max")
	return least, greatest
}

func (c *column) requireOrder(ordered bool, lower, upper string) {
	if !ordered {
		c.refuse(c.eitherGiven(upper, lower), "Set "+lower+" and "+upper+" so that "+lower+" is not above "+upper+".")
	}
}

// eitherGiven picks which of two options to blame.
func (c *column) eitherGiven(first, second string) string {
	if _, given := c.options[first]; given {
		return first
	}
	return second
}

func randomInteger[T int16 | int32 | int64](c *column, d dice.Dice) generator {
	least, greatest := bounds[T](c, c.Type)
	return each(func(row int64) T { return T(d.Between(row, int64(least), int64(greatest))) })
}

func randomFloat[T float32 | float64](c *column, d dice.Dice) generator {
	least, greatest := bounds[T](c, c.Type)
	for key, bound := range map[string]T{"min": least, "max": greatest} {
		if math.IsInf(float64(bound), 0) {
			c.refuse(key, "Use a finite number.")
		}
	}
	return each(func(row int64) T {
		// The conversions forbid fused multiplication, which would round differently on some processors.
		f := d.Fraction(row)
		return min(max(T(float64(float64(least)*(1-f))+float64(float64(greatest)*f)), least), greatest)
	})
}

// randomNumeric draws whole numbers of the last digit's unit, which must fit a machine word.
func (c *column) randomNumeric(d dice.Dice) generator {
	least, greatest := setting(c, "min", c.Type, types.Numeric{}), setting(c, "max", c.Type, types.Numeric{})
	scale, digits := max(defaultScale, least.Scale(), greatest.Scale()), int32(wordDigits)
	if c.Type.Limited {
		scale, digits = c.Type.Scale, min(digits, c.Type.Precision)
	}
	if scale < 0 {
		c.refuse("values", "A numeric column with a negative scale needs a list of values.")
		return nil
	}
	low, high := c.units("min", least, scale), c.units("max", greatest, scale)
	if _, given := c.options["max"]; !given {
		high = min(powerOfTen(digits)-1, defaultMax*powerOfTen(min(scale, wordDigits-4)))
	}
	c.requireOrder(low <= high, "min", "max")
	return each(func(row int64) types.Numeric { return types.NumericFromScaled(d.Between(row, low, high), scale) })
}

func (c *column) units(key string, n types.Numeric, scale int32) int64 {
	rounded, err := n.Round(scale)
	units, _, fits := rounded.Scaled()
	if err != nil || !fits || !n.IsFinite() {
		c.refuse(key, "Use a number of at most 18 digits, counting those after the point.")
	}
	return units
}

func powerOfTen(n int32) int64 { return int64(math.Pow10(int(n))) }

func (c *column) sequence() generator {
	switch c.Type.Kind {
	case types.Int2:
		return counting[int16](c, math.MaxInt16)
	case types.Int4:
		return counting[int32](c, math.MaxInt32)
	case types.Int8:
		return counting[int64](c, math.MaxInt64)
	case types.Float4:
		return counting[float32](c, 1<<24)
	case types.Float8:
		return counting[float64](c, 1<<53)
	case types.NumericKind:
		return c.countingNumeric()
	default:
		c.refuse("kind", "A sequence of this type needs a list of values.")
		return nil
	}
}

func counting[T int16 | int32 | int64 | float32 | float64](c *column, greatest int64) generator {
	start := c.countTo(greatest)
	return each(func(row int64) T { return T(start + row) })
}

func (c *column) countingNumeric() generator {
	greatest := int64(math.MaxInt64)
	if c.Type.Limited {
		if c.Type.Scale < 0 {
			c.refuse("kind", "A numeric column with a negative scale needs a list of values.")
		}
		greatest = powerOfTen(min(c.Type.Precision-c.Type.Scale, wordDigits)) - 1
	}
	start := c.countTo(max(greatest, 0))
	return each(func(row int64) types.Numeric {
		n, _ := types.NumericFromInt(start + row).Fit(c.Type) // countTo keeps it in range
		return n
	})
}

// countTo returns the start of a sequence whose type counts as far as greatest, and notes its length.
func (c *column) countTo(greatest int64) (start int64) {
	start, end := setting[int64](c, "start", types.Int8.Type(), 0), setting(c, "end", types.Int8.Type(), greatest)
	if start < -greatest || start > greatest {
		c.refuse("start", "The column's type cannot count from there.")
	} else if end > greatest {
		c.refuse("end", "The column's type cannot count that far.")
	}
	c.requireOrder(start <= end, "start", "end")
	c.rows = int64(min(uint64(end-start), unlimited-1)) + 1
	_, c.limited = c.options["end"]
	return start
}
