package numfmt

import (
	"bytes"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// writer lays one spelled number into a picture.
type writer struct {
	picture
	out []byte
	// digits may hold a point. next is the first that is not yet written.
	digits []byte
	next   int
	sign   byte
	// place counts the places passed. The first gap of them have no digit, and a trailing sign follows lastPlace.
	place, gap, lastPlace int
	// lastShown is the last of the digits that fill mode keeps, or all.
	lastShown int
	// signed says that no leading sign is due, and inNumber that the last place showed a digit.
	signed, inNumber bool
	// exhausted says that a place found no digit left, which ends the output.
	exhausted bool
}

const all = -1

func (p *picture) write(dst, number []byte) ([]byte, error) {
	if p.has(exponent) {
		if number[0] != '-' {
			dst = append(dst, ' ')
		}
		return append(dst, number...), nil
	}
	w := writer{picture: *p, out: dst, digits: number, sign: '+', lastShown: all}
	if !w.has(roman) {
		w.align()
		w.placeSign()
	}
	for i := 0; i < len(w.elements) && !w.exhausted; i++ {
		if err := w.element(w.elements[i]); err != nil {
			return nil, err
		}
	}
	return w.out, nil
}

func (w *writer) align() {
	if w.digits[0] == '-' {
		w.sign, w.digits = '-', w.digits[1:]
	}
	w.whole += w.shifted
	if w.gap = w.whole - wholeDigits(w.digits); w.gap < 0 {
		w.gap, w.digits = 0, appendOverflow(w.digits[:0], w.whole, w.decimals)
	}
	if w.has(fill) && w.has(point) && bytes.IndexByte(w.digits, '.') >= 0 {
		significant := len(bytes.TrimRight(w.digits, "0")) - 1
		w.lastShown = max(significant, min(w.lastZero-w.gap, len(w.digits)-1))
	}
}

func (w *writer) placeSign() {
	if w.has(eitherSign) {
		w.signed = w.has(minus)
	} else if w.sign == '+' && w.has(fill) {
		w.symbols &^= brackets
		w.signed = !w.has(anchoredSign)
	}
	w.signLeads = w.signLeads && w.signPlace != w.whole
	w.lastPlace = w.whole + w.decimals - 2
	if !w.signed || w.gap > 0 {
		w.lastPlace++
	}
	if w.has(point) {
		w.lastPlace++
	}
}

func (w *writer) element(e element) error {
	switch e.symbol {
	case literal:
		w.out = append(w.out, e.text...)
	case nine, zero, point:
		if !w.has(roman) {
			w.fillPlace(e.symbol)
		}
	case comma:
		w.putIf(w.inNumber, ',')
	case currency:
		w.put(' ')
	case minus:
		w.putIf(w.sign == '-', '-')
	case plus:
		w.putIf(w.sign == '+' && !w.has(roman), '+')
	case eitherSign:
		if w.exhausted = w.has(roman); !w.exhausted {
			w.put(w.sign)
		}
	case roman:
		if !w.has(fill) {
			w.out = appendRepeated(w.out, ' ', romanWidth-len(w.digits))
		}
		w.putCased(string(w.digits), e)
	case ordinal:
		return w.putOrdinal(e)
	}
	return nil
}

func (w *writer) put(c byte) { w.out = append(w.out, c) }

// putIf writes a character or else, but for fill mode, a space.
func (w *writer) putIf(wanted bool, c byte) {
	if wanted {
		w.put(c)
	} else {
		w.pad()
	}
}

func (w *writer) pad() {
	if !w.has(fill) {
		w.put(' ')
	}
}

// putCased writes capitals in the case of a keyword.
func (w *writer) putCased(capitals string, keyword element) {
	const lowerCase = 'a' - 'A'
	for i := range len(capitals) {
		w.put(capitals[i] | keyword.text[0]&lowerCase)
	}
}

func (w *writer) putOrdinal(keyword element) error {
	if w.has(roman|point) || w.digits[0] == '#' || w.sign == '-' {
		return nil
	}
	last, suffix := len(w.digits)-1, "TH"
	switch units := w.digits[last] - '0'; {
	case units > 9:
		return pgerr.New(pgerr.InvalidTextRepresentation, `"%s" is not a number`, string(w.digits))
	case units <= 3 && (last == 0 || w.digits[last-1] != '1'):
		suffix = [...]string{"TH", "ST", "ND", "RD"}[units]
	}
	w.putCased(suffix, keyword)
	return nil
}

// atBareZero reports whether the next digit is the zero of 0.5, which is not shown.
func (w *writer) atBareZero() bool {
	return !w.padded && w.next == 0 && w.digits[0] == '0' && w.decimals > 0
}

// endsAtPoint reports whether fill mode drops all the decimals.
func (w *writer) endsAtPoint() bool { return w.lastShown != all && w.digits[w.lastShown] == '.' }

func (w *writer) fillPlace(s symbol) {
	zeroFilled := w.padded && w.place >= w.firstZero
	if !w.signed && (w.place >= w.gap || zeroFilled) && (!w.atBareZero() || w.endsAtPoint()) {
		w.putLeadingSign()
	}
	if w.place < w.gap {
		w.inNumber = zeroFilled
		w.putIf(zeroFilled, '0')
	} else {
		w.putDigit(s)
	}
	if w.place == w.lastPlace && w.next != w.lastShown && !w.exhausted {
		w.putTrailingSign()
	}
	w.place++
}

func (w *writer) putDigit(s symbol) {
	w.inNumber = false
	switch {
	case w.lastShown != all && w.next > w.lastShown && s != zero:
	case w.next == len(w.digits):
		w.exhausted = true
	case w.atBareZero():
		w.putIf(w.endsAtPoint(), '0')
	default:
		w.put(w.digits[w.next])
		w.inNumber = w.digits[w.next] != '.'
	}
	w.next = min(w.next+1, len(w.digits))
}

func (w *writer) putLeadingSign() {
	switch {
	case w.has(anchoredSign) && !w.signLeads:
		return
	case w.has(anchoredSign):
		w.put(w.sign)
	case w.has(brackets):
		w.putIf(w.sign == '-', '<')
	default:
		w.putIf(w.sign == '-', '-')
	}
	w.signed = true
}

func (w *writer) putTrailingSign() {
	if w.signed && w.has(brackets) {
		w.putIf(w.sign == '-', '>')
	} else if w.has(anchoredSign) && !w.signLeads {
		w.put(w.sign)
	}
}
