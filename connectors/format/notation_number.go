package format

import (
	"cmp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// groupMarks lists what may come between thousands. Marks that look alike stand for each other.
var groupMarks = []string{",", ".", " \u00a0\u202f\u2009", "'’"}

var (
	errGroups = pgerr.New(pgerr.InvalidTextRepresentation, "its thousands are not in groups of three").
			Hintf("Check the options thousands_separator and decimal_separator.")
	errPoint = pgerr.New(pgerr.InvalidTextRepresentation, "it has a point, but decimal_separator is a comma").
			Hintf("If points separate thousands, add the option thousands_separator = '.'.")
	errThreeDecimals = pgerr.New(pgerr.InvalidTextRepresentation, "the point could separate decimals or thousands").
				Hintf("Add the option decimal_separator = '.' or thousands_separator = '.'.")
	errRounded = pgerr.New(pgerr.InvalidTextRepresentation, "scientific notation may have lost its last digits").
			Hintf("Export the column with all its digits, or declare it as numeric to take the rounded value.")
)

// numberNotation is how a source writes numbers in text. JSON's own numbers are not subject to it.
//
// Without options no separator but the decimal point is read, not even in 1.234,5, which has only one meaning: its
// neighbour 1.234 would then be misread with nothing to show for it.
type numberNotation struct {
	// decimal is 0 if no option settles it, and then a point is taken.
	decimal byte
	// marks is one of groupMarks, or empty.
	marks string
}

func newNumberNotation(given map[string]string) (n numberNotation, _ error) {
	decimal := given["decimal_separator"]
	if mark, ok := given["thousands_separator"]; ok {
		for _, marks := range groupMarks {
			if utf8.RuneCountInString(mark) == 1 && strings.Contains(marks, mark) && mark != decimal {
				n.marks = marks
			}
		}
		if n.marks == "" {
			return n, connectors.InvalidOption("thousands_separator", mark,
				"Give a comma, a point, a space or an apostrophe, other than the decimal separator.")
		}
		decimal = cmp.Or(decimal, map[string]string{".": ","}[mark], ".")
	}
	if decimal != "" {
		n.decimal = decimal[0]
	}
	return n, nil
}

// respell leaves what it does not understand for the type's parser to refuse.
func (n numberNotation) respell(buffer *[]byte, text string) (string, error) {
	if text == "" || n.decimal != ',' && n.marks == "" && text[0] < utf8.RuneSelf && isDigit(text[len(text)-1]) {
		return text, nil
	}
	sign, rest := cutSign(text)
	if rest == "" || !isDigit(rest[0]) && rest[0] != '.' && rest[0] != ',' {
		return text, nil
	}
	plain, rest, err := n.appendGroups(append((*buffer)[:0], sign...), rest)
	if err != nil {
		return "", err
	}
	if n.decimal == ',' {
		if strings.HasPrefix(rest, ".") {
			return "", errPoint
		}
		if fraction, ok := strings.CutPrefix(rest, ","); ok {
			plain, rest = append(plain, '.'), fraction
		}
	}
	*buffer = append(plain, rest...)
	return borrow(*buffer), nil
}

// cutSign also takes the minus of typographers, the brackets of accountants and the trailing minus of mainframes.
func cutSign(text string) (sign, rest string) {
	switch last := len(text) - 1; {
	case text[0] == '-', text[0] == '+':
		return text[:1], text[1:]
	case strings.HasPrefix(text, "−"):
		return "-", text[len("−"):]
	case text[0] == '(' && text[last] == ')':
		return "-", text[1:last]
	case text[last] == '-':
		return "-", text[:last]
	}
	return "", text
}

// appendGroups moves a number's whole part to dst, without the marks between its thousands.
func (n numberNotation) appendGroups(dst []byte, text string) (_ []byte, rest string, _ error) {
	group, rest := cutDigits(text)
	canLead := 1 <= len(group) && len(group) <= 3 && group[0] != '0'
	for {
		dst = append(dst, group...)
		mark, size := utf8.DecodeRuneInString(rest)
		if size == 0 || !strings.ContainsRune(n.marks, mark) {
			return dst, rest, nil
		}
		if group, rest = cutDigits(rest[size:]); !canLead || len(group) != 3 {
			return nil, "", errGroups
		}
	}
}

// respellInteger also takes 12.0, which is how pandas writes integers among NULLs, and 1.25E+2, which has all its
// digits. It refuses 12.000, which may be twelve thousand, and 1.2E+11, which is a spreadsheet's rounding.
func (n numberNotation) respellInteger(buffer *[]byte, text string) (string, error) {
	text, err := n.respell(buffer, text)
	if err != nil || !strings.ContainsAny(text, ".eE") || !isNumber(text) {
		return text, err
	}
	whole, rest := cutDigits(strings.TrimPrefix(text, "-"))
	fraction, rest := cutDigits(strings.TrimPrefix(rest, "."))
	if rest == "" && n.decimal == 0 && len(whole) <= 3 && len(fraction) == 3 {
		return "", errThreeDecimals
	}
	if exponent, _ := strconv.Atoi(strings.TrimLeft(rest, "eE")); exponent > len(fraction) {
		return "", errRounded
	}
	start := len(*buffer) // the text may be in the buffer
	*buffer, err = appendWhole(*buffer, text)
	text, *buffer = borrow((*buffer)[start:]), (*buffer)[:0]
	return text, err
}

// isNumber reports whether text is a number as JSON writes one.
func isNumber(text string) bool { return text != "" && scanNumber(lend(text), 0) == len(text) }

func cutDigits(text string) (digits, rest string) {
	end := skipDigits(lend(text), 0)
	return text[:end], text[end:]
}
