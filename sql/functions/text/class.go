package text

import (
	"fmt"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// classes are the named character classes of a regular expression. Go's own hold only ASCII, whereas
// PostgreSQL's follow the locale.
var classes = map[string]class{
	"alnum":  classOf(isAlnum),
	"alpha":  classOf(func(r rune) bool { return isAlnum(r) && !isDigit(r) }),
	"ascii":  classOf(func(r rune) bool { return r < utf8.RuneSelf }),
	"blank":  classOf(func(r rune) bool { return r == ' ' || r == '\t' }),
	"cntrl":  classOf(unicode.IsControl),
	"digit":  classOf(isDigit),
	"graph":  classOf(isGraph),
	"lower":  classOf(func(r rune) bool { return unicode.In(r, unicode.Ll, unicode.Other_Lowercase) }),
	"print":  classOf(isPrint),
	"punct":  classOf(func(r rune) bool { return isGraph(r) && !isAlnum(r) }),
	"space":  classOf(isSpace),
	"upper":  classOf(func(r rune) bool { return unicode.In(r, unicode.Lu, unicode.Lt, unicode.Other_Uppercase) }),
	"word":   classOf(func(r rune) bool { return isAlnum(r) || r == '_' }),
	"xdigit": classOf(func(r rune) bool { return unicode.Is(unicode.ASCII_Hex_Digit, r) }),
}

var classShorthands = map[rune]string{'d': "digit", 's': "space", 'w': "word"}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }
func isGraph(r rune) bool { return isPrint(r) && !isSpace(r) }
func isPrint(r rune) bool { return unicode.IsGraphic(r) || unicode.In(r, unicode.Cf, unicode.Co) }

func isAlnum(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) ||
		r >= utf8.RuneSelf && unicode.In(r, unicode.Nl, unicode.Other_Alphabetic)
}

// isSpace leaves out the spaces that do not break a line.
func isSpace(r rune) bool {
	return unicode.IsSpace(r) && !strings.ContainsRune("\u0085\u00a0\u2007\u202f", r)
}

// class returns the ranges of characters inside and outside a class, in the syntax of a bracket expression.
// Unlike a negation, ranges can stand among a bracket's other items.
type class func() (inside, outside string)

func classOf(has func(rune) bool) class {
	return sync.OnceValues(func() (string, string) {
		ranges := map[bool][]byte{}
		for r := rune(0); r <= unicode.MaxRune; {
			first, inside := r, has(r)
			for r <= unicode.MaxRune && has(r) == inside {
				r++
			}
			ranges[inside] = fmt.Appendf(ranges[inside], `\x{%x}-\x{%x}`, first, r-1)
		}
		return string(ranges[true]), string(ranges[false])
	})
}
