package numfmt

import (
	"strings"
	"unicode/utf8"

	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// unsigned holds the sign's place in a number until one is read.
const unsigned = ' '

// reader picks the sign, digits and point out of text. It is as lenient as PostgreSQL: a place of the picture
// passes over whatever character it meets.
type reader struct {
	picture
	rest   string
	number []byte
	// digits counts all those read, and fraction those after the point.
	digits, fraction int
	pastPoint        bool
}

func (r *reader) read() (types.Numeric, error) {
	switch {
	case r.has(exponent):
		return types.Numeric{}, pgerr.New(pgerr.FeatureNotSupported, `"EEEE" not supported for input`)
	case r.has(roman):
		return types.Numeric{}, pgerr.New(pgerr.FeatureNotSupported, `"RN" not supported for input`)
	}
	for i := 0; i < len(r.elements) && r.rest != ""; i++ {
		r.element(r.elements[i].symbol)
	}
	value, err := types.ParseNumeric(strings.TrimSuffix(string(r.number), "."))
	if err != nil {
		return value, err
	}
	precision := int32(r.whole + r.shifted + r.fraction)
	value, err = value.Fit(types.Type{
		Kind: types.NumericKind, Limited: true, Precision: precision, Scale: int32(r.fraction),
	})
	if err != nil || !r.has(shift) {
		return value, err
	}
	factor, err := types.NumericFromInt(10).Pow(types.NumericFromInt(int64(-r.shifted)))
	if err != nil {
		return value, err
	}
	return value.Mul(factor)
}

func (r *reader) element(s symbol) {
	switch s {
	case literal:
		_, size := utf8.DecodeRuneInString(r.rest)
		r.rest = r.rest[size:]
	case nine, zero, point:
		r.place(s)
	case comma:
		if !r.has(fill) {
			r.rest = strings.TrimPrefix(r.rest, ",")
		}
	case currency:
		r.skipDecoration()
	case ordinal:
		if !r.has(point) {
			r.skipDecoration()
			r.skipDecoration()
		}
	case minus, plus, eitherSign:
		if (s&minus == 0 || !r.takeSign('-', '-')) && (s&plus == 0 || !r.takeSign('+', '+')) {
			r.skipDecoration()
		}
	}
}

// skipDecoration passes a character that cannot be part of a number.
func (r *reader) skipDecoration() {
	if c, size := utf8.DecodeRuneInString(r.rest); !strings.ContainsRune("0123456789.,+-", c) {
		r.rest = r.rest[size:]
	}
}

func (r *reader) takeSign(written, sign byte) bool {
	found := r.rest != "" && r.rest[0] == written
	if found {
		r.number[0], r.rest = sign, r.rest[1:]
	}
	return found
}

func (r *reader) takePlainSign() bool { return r.takeSign('-', '-') || r.takeSign('+', '+') }

func (r *reader) place(s symbol) {
	r.rest = strings.TrimPrefix(r.rest, " ")
	if r.number[0] == unsigned && s != point && r.digits == 0 && !r.takePlainSign() && r.has(brackets) {
		r.takeSign('<', '-')
	}
	if r.rest == "" {
		return
	}
	c := r.rest[0]
	r.rest = r.rest[1:]
	switch taken := r.take(c); {
	case r.number[0] != unsigned || r.digits == 0:
	case taken && r.has(anchoredSign):
		r.takePlainSign()
	case r.has(eitherSign) && (c == '-' || c == '+'):
		r.number[0] = c
	}
}

// take adds a character to the number if it belongs there.
func (r *reader) take(c byte) bool {
	switch {
	case c-'0' <= 9 && (!r.pastPoint || r.fraction < r.decimals):
		if r.digits++; r.pastPoint {
			r.fraction++
		}
	case c == '.' && r.has(point) && !r.pastPoint:
		r.pastPoint = true
	default:
		return false
	}
	r.number = append(r.number, c)
	return true
}
