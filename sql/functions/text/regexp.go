package text

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
)

var regexpFuncs = []kernel.Func{
	{
		Name: "~",
		Doc: "Whether a regular expression matches anywhere in the string, in linear time. Back references, " +
			"lookahead and lookbehind are not supported.",
		Examples: []kernel.Example{
			{SQL: `'race 42' ~ '^\w+ \d{2}$'`, Result: "t"},
			{SQL: "'Mill' ~ 'mill'", Result: "f"},
		},
		Overloads: matching(compileRegexp, true),
	},
	{
		Name: "!~", Doc: "The opposite of `~`.",
		Examples:  []kernel.Example{{SQL: "'mill' !~ '[0-9]'", Result: "t"}},
		Overloads: matching(compileRegexp, false),
	},
	{
		Name: "~*", Doc: "`~` regardless of case.",
		Examples:  []kernel.Example{{SQL: "'Mill' ~* '^mill'", Result: "t"}},
		Overloads: matching(compileFoldedRegexp, true),
	},
	{
		Name: "!~*", Doc: "The opposite of `~*`.",
		Examples:  []kernel.Example{{SQL: "'Mill' !~* '^mill'", Result: "f"}},
		Overloads: matching(compileFoldedRegexp, false),
	},
}

func compileRegexp(pattern string) matcher       { return regexpMatcher(pattern, "(?s)") }
func compileFoldedRegexp(pattern string) matcher { return regexpMatcher(pattern, "(?si)") }

var errWordBoundary = pgerr.Unsupported("matching a word boundary in text that is not ASCII")

func regexpMatcher(pattern, flags string) matcher {
	t := translator{rest: pattern, out: []byte(flags)}
	compiled, err := t.compile()
	return func(s string) (bool, error) {
		switch {
		case err != nil:
			return false, err
		case t.wordBoundary && utf8.RuneCountInString(s) != len(s):
			return false, errWordBoundary
		}
		return compiled.MatchString(s), nil
	}
}

// translator rewrites one of PostgreSQL's advanced regular expressions in Go's syntax. The two look alike
// but differ in their escapes, options and character classes, so passing a pattern through would give
// wrong answers silently.
type translator struct {
	rest string
	out  []byte
	// wordBoundary says that the pattern has one. Go finds them only between ASCII characters.
	wordBoundary bool
}

// PostgreSQL's words for what is wrong with a pattern.
const (
	badEscape     = `invalid escape \ sequence`
	badBrackets   = "brackets [] not balanced"
	badParens     = "parentheses () not balanced"
	badQuantifier = "quantifier operand invalid"
	tooComplex    = "regular expression is too complex"
)

var regexpProblems = map[syntax.ErrorCode]string{
	syntax.ErrMissingParen:          badParens,
	syntax.ErrUnexpectedParen:       badParens,
	syntax.ErrMissingRepeatArgument: badQuantifier,
	syntax.ErrInvalidRepeatOp:       badQuantifier,
	syntax.ErrInvalidRepeatSize:     "invalid repetition count(s)",
	syntax.ErrInvalidCharRange:      "invalid character range",
	syntax.ErrInvalidEscape:         badEscape,
}

func invalidRegexp(problem string) error {
	return pgerr.New(pgerr.InvalidRegularExpression, "invalid regular expression: %s", problem)
}

func unsupportedRegexp(feature string) error {
	return pgerr.Unsupported("%s in a regular expression", feature)
}

func (t *translator) compile() (*regexp.Regexp, error) {
	if err := t.prefix(); err != nil {
		return nil, err
	}
	for t.rest != "" {
		if err := t.token(); err != nil {
			return nil, err
		}
	}
	compiled, err := regexp.Compile(string(t.out))
	if failure, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, invalidRegexp(cmp.Or(regexpProblems[failure.Code], tooComplex))
	}
	return compiled, err
}

func (t *translator) accept(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

func (t *translator) next() rune {
	r, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return r
}

func (t *translator) emit(s string) { t.out = append(t.out, s...) }

func (t *translator) emitLiteral(r rune) { t.out = fmt.Appendf(t.out, `\x{%x}`, r) }

// prefix reads the directors and options that only the start of a pattern may have.
func (t *translator) prefix() error {
	if t.accept("***=") {
		t.out, t.rest = append(t.out, regexp.QuoteMeta(t.rest)...), ""
	}
	t.accept("***:")
	if len(t.rest) < 3 || t.rest[:2] != "(?" || !unicode.IsLetter(rune(t.rest[2])) {
		return nil
	}
	for t.accept("(?"); !t.accept(")"); {
		switch option := t.next(); {
		case option == 'i':
			t.emit("(?i)")
		case option == 'c':
			t.emit("(?-i)")
		case strings.ContainsRune("bemnpqwx", option):
			return unsupportedRegexp(fmt.Sprintf("the option %q", string(option)))
		case option != 's' && option != 't': // these two are the defaults
			return invalidRegexp("invalid embedded option")
		}
	}
	return nil
}

func (t *translator) token() error {
	switch {
	case t.accept("(?:"):
		t.emit("(?:")
	case t.accept("(?="), t.accept("(?!"), t.accept("(?<="), t.accept("(?<!"):
		return unsupportedRegexp("lookahead or lookbehind")
	case t.accept("(?#"):
		_, t.rest, _ = strings.Cut(t.rest, ")")
	case t.accept("(?"):
		return invalidRegexp(badQuantifier)
	case t.accept(`\A`):
		t.emit(`\A`)
	case t.accept(`\Z`):
		t.emit(`\z`)
	case t.accept(`\y`):
		t.out, t.wordBoundary = append(t.out, `\b`...), true
	case t.accept(`\Y`):
		t.out, t.wordBoundary = append(t.out, `\B`...), true
	case t.accept(`\m`), t.accept(`\M`), t.accept("[[:<:]]"), t.accept("[[:>:]]"):
		return unsupportedRegexp("the start or end of a word")
	case t.accept(`\`):
		t.emit("[")
		defer t.emit("]")
		return t.escape()
	case t.accept("["):
		return t.bracket()
	default:
		t.out = utf8.AppendRune(t.out, t.next())
	}
	return nil
}

func (t *translator) bracket() error {
	t.emit("[")
	if t.accept("^") {
		t.emit("^")
	}
	for first := true; first || !t.accept("]"); first = false {
		if err := t.bracketItem(); err != nil {
			return err
		}
	}
	t.emit("]")
	return nil
}

func (t *translator) bracketItem() error {
	switch {
	case t.rest == "":
		return invalidRegexp(badBrackets)
	case t.accept("[."), t.accept("[="):
		return unsupportedRegexp("a collating element")
	case t.accept("[:"):
		name, rest, closed := strings.Cut(t.rest, ":]")
		if t.rest = rest; !closed {
			return invalidRegexp(badBrackets)
		}
		return t.class(name, false)
	case t.accept(`\`):
		return t.escape()
	case t.accept("-"):
		t.emit("-")
	default:
		t.emitLiteral(t.next())
	}
	return nil
}

// escape translates what follows a backslash into the inside of a bracket expression.
func (t *translator) escape() error {
	if t.rest == "" {
		return invalidRegexp(badEscape)
	}
	r := t.next()
	switch simple := strings.IndexRune("abBefnrtv", r); {
	case simple >= 0:
		t.emitLiteral(rune("\a\b\\\x1b\f\n\r\t\v"[simple]))
	case strings.ContainsRune("dDsSwW", r):
		return t.class(classShorthands[unicode.ToLower(r)], unicode.IsUpper(r))
	case r == 'c' && t.rest != "":
		t.emitLiteral(t.next() & 0x1f)
	case r == 'u':
		return t.codePoint(16, 4, 4)
	case r == 'U':
		return t.codePoint(16, 8, 8)
	case r == 'x':
		return t.codePoint(16, 1, 255)
	case r == '0':
		return t.codePoint(8, 0, 2)
	case '1' <= r && r <= '9':
		return unsupportedRegexp("a back reference")
	case r < utf8.RuneSelf && unicode.IsLetter(r):
		return invalidRegexp(badEscape)
	default:
		t.emitLiteral(r)
	}
	return nil
}

// codePoint reads a character's number, written with between least and most digits.
func (t *translator) codePoint(base, least, most int) error {
	var point uint64
	digits := 0
	for ; digits < min(most, len(t.rest)) && point <= unicode.MaxRune; digits++ {
		digit, err := strconv.ParseUint(t.rest[digits:digits+1], base, 8)
		if err != nil {
			break
		}
		point = point*uint64(base) + digit
	}
	if digits < least || point > unicode.MaxRune {
		return invalidRegexp(badEscape)
	}
	t.rest = t.rest[digits:]
	t.emitLiteral(rune(point))
	return nil
}

// maxTranslation bounds the output, since a class takes two bytes to name and thousands to write out.
const maxTranslation = 4 << 20

func (t *translator) class(name string, negated bool) error {
	ranges, ok := classes[name]
	switch {
	case !ok:
		return invalidRegexp("invalid character class")
	case len(t.out) > maxTranslation:
		return invalidRegexp(tooComplex)
	}
	if inside, outside := ranges(); negated {
		t.emit(outside)
	} else {
		t.emit(inside)
	}
	return nil
}
