package numfmt

import (
	"strings"
	"unicode/utf8"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// symbol is a bit for one element of a picture, or the union of several.
type symbol uint32

const (
	literal symbol = 1 << iota
	nine
	zero
	point
	comma
	currency
	fill
	blank
	anchoredSign
	minus
	plus
	brackets
	roman
	ordinal
	shift
	exponent
	ignored

	eitherSign = minus | plus
)

// keywords are written all in upper or all in lower case. Each comes before those that begin it.
var keywords = []struct {
	name   string
	symbol symbol
}{
	{"9", nine}, {"0", zero}, {".", point}, {"D", point}, {",", comma}, {"G", comma}, {"L", currency}, {"FM", fill},
	{"B", blank}, {"MI", minus}, {"PL", plus}, {"SG", eitherSign}, {"PR", brackets}, {"RN", roman}, {"TH", ordinal},
	{"V", shift}, {"EEEE", exponent}, {"C", ignored}, {"SP", ignored}, {"S", anchoredSign},
}

// conflicts lists what may not come before a symbol.
var conflicts = []struct {
	symbol, earlier symbol
	message         string
}{
	{nine, brackets, `"9" must be ahead of "PR"`},
	{zero, brackets, `"0" must be ahead of "PR"`},
	{point, point, "multiple decimal points"},
	{point, shift, `cannot use "V" and decimal point together`},
	{shift, point, `cannot use "V" and decimal point together`},
	{anchoredSign, anchoredSign, `cannot use "S" twice`},
	{anchoredSign, eitherSign | brackets, `cannot use "S" and "PL"/"MI"/"SG"/"PR" together`},
	{minus, anchoredSign, `cannot use "S" and "MI" together`},
	{plus, anchoredSign, `cannot use "S" and "PL" together`},
	{eitherSign, anchoredSign, `cannot use "S" and "SG" together`},
	{brackets, anchoredSign | eitherSign, `cannot use "PR" and "S"/"PL"/"MI"/"SG" together`},
	{exponent, exponent, `cannot use "EEEE" twice`},
	{
		exponent, blank | fill | anchoredSign | brackets | eitherSign | roman | shift,
		`"EEEE" is incompatible with other formats`,
	},
}

type element struct {
	symbol symbol
	// text is a keyword as it was written, or one literal character.
	text string
}

// picture is a parsed format.
type picture struct {
	elements []element
	symbols  symbol
	// whole, decimals and shifted count the places before the point, after it, and after V.
	whole, decimals, shifted int
	// padded says that leading zeros are shown, from the place firstZero. lastZero counts the places through the
	// last 0, which are shown even in fill mode.
	padded              bool
	firstZero, lastZero int
	// signLeads says that S came before the point, after signPlace places.
	signLeads bool
	signPlace int
}

func (p *picture) has(s symbol) bool { return p.symbols&s != 0 }

func parsePicture(source string) (p picture, err error) {
	for quoted := false; source != "" && err == nil; {
		e := nextElement(source, quoted)
		switch source = source[len(e.text):]; {
		case e.text == `"`:
			quoted = !quoted
			continue
		case e.text == `\` && source != "" && (quoted || source[0] == '"'):
			e = nextElement(source, true)
			source = source[len(e.text):]
		}
		err = p.add(e)
	}
	return p, err
}

func nextElement(source string, quoted bool) element {
	for _, k := range keywords {
		text := source[:min(len(k.name), len(source))]
		if !quoted && (text == k.name || text == strings.ToLower(k.name)) {
			return element{k.symbol, text}
		}
	}
	_, size := utf8.DecodeRuneInString(source)
	return element{literal, source[:size]}
}

func (p *picture) add(e element) error {
	if p.has(exponent) && e.symbol != exponent && e.symbol != literal {
		return pgerr.New(pgerr.SyntaxError, `"EEEE" must be the last pattern used`)
	}
	for _, c := range conflicts {
		if e.symbol == c.symbol && p.has(c.earlier) {
			return pgerr.New(pgerr.SyntaxError, "%s", c.message)
		}
	}
	switch {
	case e.symbol == nine && p.has(shift):
		p.shifted++
	case e.symbol == nine || e.symbol == zero:
		p.addPlace(e.symbol)
	case e.symbol == anchoredSign:
		p.signLeads, p.signPlace = !p.has(point), p.whole
	case e.symbol == blank && p.whole+p.decimals > 0:
		e.symbol = ignored
	}
	p.elements, p.symbols = append(p.elements, e), p.symbols|e.symbol
	return nil
}

func (p *picture) addPlace(s symbol) {
	if p.has(point) {
		p.decimals++
	} else {
		if s == zero && !p.padded {
			p.padded, p.firstZero = true, p.whole
		}
		p.whole++
	}
	if s == zero {
		p.lastZero = p.whole + p.decimals
	}
}
