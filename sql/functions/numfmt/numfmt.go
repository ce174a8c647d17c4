// Package numfmt declares to_char for numbers and to_number, which share a language of pictures such as
// 'FM9,990.00'. Signs, separators and the currency symbol are those of the C locale.
package numfmt

import (
	"strings"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// Funcs lists the family.
var Funcs = []kernel.Func{
	{
		Name: "to_char",
		Doc: "Writes a number by a picture of `9`, `0`, `.`, `,`, `D`, `G`, `L`, `S`, `MI`, `PL`, `SG`, `PR`, `RN`, " +
			"`TH`, `V`, `EEEE` and `FM`. A number that does not fit shows as `#`.",
		Examples: []kernel.Example{
			{SQL: "to_char(1234.5, 'FM9,990.00')", Result: "1,234.50"},
			{SQL: "to_char(-42, '000PR')", Result: "<042>"},
			{SQL: "to_char(1994, 'FMRN')", Result: "MCMXCIV"},
		},
		Overloads: []kernel.Overload{
			toChar(spellInt4), toChar(spellInt8), toChar(spellNumeric),
			toChar(spellFloat[float32]), toChar(spellFloat[float64]),
		},
	},
	{
		Name: "to_number", Doc: "Reads a number by a picture, as in `to_char`.",
		Examples:  []kernel.Example{{SQL: "to_number('12,454.8-', '99G999D9S')", Result: "-12454.8"}},
		Overloads: []kernel.Overload{kernel.PerCall(toNumber)},
	},
}

// lastPicture lets a call site parse a constant picture once.
type lastPicture struct {
	source  string
	picture picture
	err     error
}

func (l *lastPicture) parse(source string) (picture, error) {
	if source != l.source {
		l.source = strings.Clone(source)
		l.picture, l.err = parsePicture(l.source)
	}
	return l.picture, l.err
}

func toChar[T types.Value](spell func(dst []byte, value T, p *picture) ([]byte, error)) kernel.Overload {
	return kernel.PerCall(func(kernel.Call) kernel.Overload {
		var last lastPicture
		var p picture
		var number []byte
		return kernel.Append2(func(dst []byte, value T, source string) (_ []byte, err error) {
			if p, err = last.parse(source); err != nil {
				return nil, err
			}
			if number, err = spell(number[:0], value, &p); err != nil {
				return nil, err
			}
			return p.write(dst, number)
		})
	})
}

func toNumber(kernel.Call) kernel.Overload {
	var last lastPicture
	var r reader
	return kernel.Strict2(func(input, source string) (types.Numeric, error) {
		if source == "" {
			return types.Numeric{}, kernel.ErrNull
		}
		p, err := last.parse(source)
		if err != nil {
			return types.Numeric{}, err
		}
		r = reader{picture: p, rest: input, number: append(r.number[:0], unsigned)}
		return r.read()
	})
}
