package regex

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/millrace-db/millrace/sql/pgerr"
)

const (
	maxDepth       = 1000
	maxRepetitions = 255
)

// PostgreSQL's words for what is wrong with a pattern.
var (
	errEscape     = invalid(`invalid escape \ sequence`)
	errBrackets   = invalid("brackets [] not balanced")
	errBraces     = invalid("braces {} not balanced")
	errParens     = invalid("parentheses () not balanced")
	errQuantifier = invalid("quantifier operand invalid")
	errCount      = invalid("invalid repetition count(s)")
	errRange      = invalid("invalid character range")
	errClass      = invalid("invalid character class")
	errOption     = invalid("invalid embedded option")
	errTooComplex = invalid("regular expression is too complex")
)

func invalid(problem string) error {
	return pgerr.New(pgerr.InvalidRegularExpression, "invalid regular expression: %s", problem)
}

func unsupported(feature string) error {
	return pgerr.Unsupported("%s in a regular expression", feature)
}

// parser descends through a pattern. After the first error it finds itself at the end.
type parser struct {
	Options
	rest          string
	groups, depth int
	err           error
}

func (p *parser) fail(err error) {
	if p.rest = ""; p.err == nil {
		p.err = err
	}
}

func (p *parser) accept(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

func (p *parser) next() rune {
	r, size := utf8.DecodeRuneInString(p.rest)
	p.rest = p.rest[size:]
	return r
}

// pair returns the next two bytes, which is how long most escapes are.
func (p *parser) pair() string { return p.rest[:min(2, len(p.rest))] }

func (p *parser) pattern() *node {
	if p.prefix(); p.foreign {
		p.fail(unsupported("basic or extended POSIX syntax"))
	}
	var atoms []*node
	for p.literal && p.rest != "" {
		atoms = append(atoms, p.literally(p.next()))
	}
	if p.literal {
		return sequence(atoms)
	}
	root := p.branches()
	if p.rest != "" {
		p.fail(errParens)
	}
	return root
}

// prefix reads the directors and options that only the start of a pattern may have.
func (p *parser) prefix() {
	if p.literal = p.literal || p.accept("***="); p.literal {
		return
	}
	p.accept("***:")
	if len(p.rest) < 3 || p.pair() != "(?" || !unicode.IsLetter(rune(p.rest[2])) {
		return
	}
	for p.accept("(?"); p.err == nil && !p.accept(")"); {
		if !p.Set(p.next()) {
			p.fail(errOption)
		}
	}
}

func (p *parser) skipComments() {
	for {
		if p.expanded {
			p.rest = strings.TrimLeftFunc(p.rest, isSpace)
		}
		switch {
		case p.accept("(?#"):
			_, p.rest, _ = strings.Cut(p.rest, ")")
		case p.expanded && p.accept("#"):
			_, p.rest, _ = strings.Cut(p.rest, "\n")
		default:
			return
		}
	}
}

func (p *parser) branches() *node {
	branches := []*node{p.branch()}
	for p.accept("|") {
		branches = append(branches, p.branch())
	}
	return choice(branches)
}

func (p *parser) branch() *node {
	var atoms []*node
	for p.skipComments(); p.rest != "" && p.rest[0] != '|' && p.rest[0] != ')'; p.skipComments() {
		if holds := p.constraint(); holds != nil {
			atoms = append(atoms, constrained(holds))
		} else {
			atoms = append(atoms, p.quantified(p.atom()))
		}
	}
	return sequence(atoms)
}

func (p *parser) constraint() constraint {
	switch {
	case p.lineAnchors && p.accept("^"):
		return lineStart
	case p.lineAnchors && p.accept("$"):
		return lineEnd
	case p.accept("^"):
		return textStart
	case p.accept("$"):
		return textEnd
	case p.accept("[[:<:]]"):
		return wordStart
	case p.accept("[[:>:]]"):
		return wordEnd
	}
	holds := constraints[p.pair()]
	if holds != nil {
		p.accept(p.pair())
	}
	return holds
}

func (p *parser) atom() *node {
	switch {
	case p.accept("(?="), p.accept("(?!"), p.accept("(?<="), p.accept("(?<!"):
		p.fail(unsupported("lookahead or lookbehind"))
	case p.accept("(?:"):
		return p.parenthesized()
	case p.accept("("):
		p.groups++
		number := p.groups
		return capture(number, p.parenthesized())
	case p.accept("."):
		return character(p.except(func(rune) bool { return false }))
	case p.accept("[^"):
		return character(p.except(p.bracket()))
	case p.accept("["):
		return character(p.bracket())
	case p.accept("*"), p.accept("+"), p.accept("?"), p.atBounds():
		p.fail(errQuantifier)
	}
	if c := p.shorthand(); c != nil {
		return character(c)
	}
	return p.literally(p.character())
}

func (p *parser) parenthesized() *node {
	if p.depth++; p.depth > maxDepth {
		p.fail(errTooComplex)
	}
	inside := p.branches()
	if p.depth--; !p.accept(")") {
		p.fail(errParens)
	}
	return inside
}

// atBounds tells the brace of a quantifier from one that stands for itself.
func (p *parser) atBounds() bool {
	return len(p.rest) > 1 && p.rest[0] == '{' && isDigit(rune(p.rest[1]))
}

func (p *parser) quantified(atom *node) *node {
	least, most, g := 0, unbounded, longest
	switch p.skipComments(); {
	case p.accept("*"):
	case p.accept("+"):
		least = 1
	case p.accept("?"):
		most = 1
	case p.atBounds():
		least, most, g = p.bounds()
	default:
		return atom
	}
	if p.accept("?") && g != 0 {
		g = shortest
	}
	return quantify(atom, least, most, g)
}

// bounds reads {m,n}. The form {m} has no greed of its own.
func (p *parser) bounds() (least, most int, g greed) {
	p.accept("{")
	least, _ = p.number(10, len(p.rest))
	if most = least; p.accept(",") {
		var digits int
		if most, digits = p.number(10, len(p.rest)); digits == 0 {
			most = unbounded
		}
		g = longest
	}
	switch {
	case p.rest == "":
		p.fail(errBraces)
	case !p.accept("}") || max(least, most) > maxRepetitions || most != unbounded && most < least:
		p.fail(errCount)
	}
	return least, most, g
}

func (p *parser) number(base, maxDigits int) (n, digits int) {
	for ; digits < maxDigits && p.rest != "" && n <= unicode.MaxRune; digits++ {
		digit, err := strconv.ParseUint(p.rest[:1], base, 8)
		if err != nil {
			break
		}
		n, p.rest = n*base+int(digit), p.rest[1:]
	}
	return n, digits
}

func (p *parser) bracket() class {
	items := []class{p.bracketItem()}
	for p.err == nil && !p.accept("]") {
		if p.atRange() {
			p.fail(errRange)
		}
		items = append(items, p.bracketItem())
	}
	return func(r rune) bool { return slices.ContainsFunc(items, func(item class) bool { return item(r) }) }
}

func (p *parser) atRange() bool { return strings.HasPrefix(p.rest, "-") && p.pair() != "-]" }

func (p *parser) bracketItem() class {
	switch {
	case p.accept("[."), p.accept("[="):
		p.fail(unsupported("a collating element"))
	case p.accept("[:"):
		return p.namedClass()
	}
	if c := p.shorthand(); c != nil {
		return c
	}
	first := p.character()
	if !p.atRange() {
		return p.only(first)
	}
	if p.accept("-"); shorthands[p.pair()] != nil || p.pair() == "[:" {
		p.fail(errRange)
	}
	last := p.character()
	if last < first {
		p.fail(errRange)
	}
	return p.between(first, last)
}

func (p *parser) namedClass() class {
	name, rest, closed := strings.Cut(p.rest, ":]")
	switch p.rest = rest; {
	case !closed:
		p.fail(errBrackets)
	case classes[name] == nil:
		p.fail(errClass)
	case p.foldCase && (name == "lower" || name == "upper"):
		name = "alpha"
	}
	return classes[name]
}

func (p *parser) shorthand() class {
	c := shorthands[p.pair()]
	if c != nil {
		p.accept(p.pair())
	}
	return c
}

func (p *parser) literally(r rune) *node {
	n := character(p.only(r))
	if !p.foldCase {
		n.literal = r
	}
	return n
}

func (p *parser) only(r rune) class { return p.between(r, r) }

func (p *parser) between(first, last rune) class {
	has := func(r rune) bool { return first <= r && r <= last }
	if !p.foldCase {
		return has
	}
	return func(r rune) bool { return has(r) || has(unicode.ToLower(r)) || has(unicode.ToUpper(r)) }
}

func (p *parser) except(c class) class {
	lineStops := p.lineStops
	return func(r rune) bool { return !c(r) && (r != '\n' || !lineStops) }
}

// character reads one, as itself or as an escape. Only within brackets can there be none left.
func (p *parser) character() rune {
	if p.rest == "" {
		p.fail(errBrackets)
	}
	if !p.accept(`\`) {
		return p.next()
	}
	if p.rest == "" {
		p.fail(errEscape)
	}
	r := p.next()
	switch simple := strings.IndexRune("abBefnrtv", r); {
	case simple >= 0:
		return rune("\a\b\\\x1b\f\n\r\t\v"[simple])
	case r == 'c' && p.rest != "":
		return p.next() & 0x1f
	case r == 'u':
		return p.codePoint(16, 4, 4)
	case r == 'U':
		return p.codePoint(16, 8, 8)
	case r == 'x':
		return p.codePoint(16, 1, 255)
	case r == '0':
		return p.codePoint(8, 0, 2)
	case isDigit(r):
		p.fail(unsupported("a back reference"))
	case r < utf8.RuneSelf && unicode.IsLetter(r):
		p.fail(errEscape)
	}
	return r
}

// codePoint reads a character's number, written with between least and most digits.
func (p *parser) codePoint(base, least, most int) rune {
	point, digits := p.number(base, most)
	if digits < least || point > unicode.MaxRune {
		p.fail(errEscape)
	}
	return rune(point)
}
