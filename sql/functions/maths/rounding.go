package maths

import (
	"math"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

var rounding = []kernel.Func{
	declare("ceil", "The least integer not below the argument.", examples("ceil(-42.8)", "-42"), ceilings...),
	declare("ceiling", "Another name for ceil.", examples("ceiling(95.3)", "96"), ceilings...),
	declare("floor", "The greatest integer not above the argument.", examples("floor(-42.8)", "-43"),
		kernel.Total1(math.Floor), kernel.Strict1(types.Numeric.Floor)),
	declare("round", "Rounds to an integer or to some decimals. A half goes away from zero, but for a float to even.",
		examples("round(2.5)", "3", "round(2.5::float8)", "2", "round(42.4382, 2)", "42.44", "round(1250, -2)", "1300"),
		kernel.Total1(math.RoundToEven), kernel.Strict2(types.Numeric.Round),
		kernel.Strict1(func(x types.Numeric) (types.Numeric, error) { return x.Round(0) })),
	declare("trunc", "Drops the fraction, or all but some decimals of it.",
		examples("trunc(-42.8)", "-42", "trunc(42.4382, 2)", "42.43"),
		kernel.Total1(math.Trunc), kernel.Total2(types.Numeric.Trunc),
		kernel.Total1(func(x types.Numeric) types.Numeric { return x.Trunc(0) })),
	declare("scale", "The number of decimals.", examples("scale(8.4100)", "4"), kernel.Strict1(scale).AsTotal()),
	declare("min_scale", "The number of decimals that the value needs.", examples("min_scale(8.4100)", "2"),
		kernel.Strict1(func(x types.Numeric) (int32, error) { return scale(x.TrimScale()) }).AsTotal()),
	declare("trim_scale", "Drops the zeros that end the fraction.", examples("trim_scale(8.4100)", "8.41"),
		kernel.Total1(types.Numeric.TrimScale)),
}

var ceilings = []kernel.Overload{kernel.Total1(math.Ceil), kernel.Strict1(types.Numeric.Ceil)}

func scale(x types.Numeric) (int32, error) {
	if !x.IsFinite() {
		return 0, kernel.ErrNull
	}
	return x.Scale(), nil
}
