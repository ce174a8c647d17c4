package flink

import (
	"cmp"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/types"
)

// ofPattern translates LIKE and regular expressions.
func (s scope) ofPattern(e *expr.Expr) (term, bool) {
	group := ""
	if e.Calls("SUBSCRIPT") && len(e.Args) == 2 && e.Args[0].Calls("regexp_match") && isKnown(e.Args[1]) {
		group, e = printed(e.Args[1]), e.Args[0]
	}
	if len(e.Args) != 2 || !e.Args[0].Type.Kind.IsString() || !e.Args[1].Type.Kind.IsString() {
		return term{}, false
	}
	name, isNegated := strings.CutPrefix(e.Function().Name, "!")
	var t term
	switch args := s.terms(e.Args); {
	case name == "~~" || name == "~~*":
		t = after(args, like(e, valuesOf(args)))
	case name == "~" || name == "regexp_like":
		t = s.matches(e)
	case name == "substring" || group != "":
		t = after(args, s.capture(args[0].value, e.Args[1], cmp.Or(group, "1")))
	default:
		return term{}, false
	}
	if isNegated {
		t.value = "(NOT " + t.value + ")"
	}
	return t, true
}

// matches tests the first argument of a call against the second.
func (s scope) matches(e *expr.Expr) term {
	subject := s.term(e.Args[0])
	return term{total("mr_matches", subject.value, quote(inJava(s.regularExpression(e.Args[1])))).value, subject.failure}
}

func isKnown(e *expr.Expr) bool { return e.Op == expr.Constant && !e.IsNullConstant() }

func like(e *expr.Expr, values []string) term {
	if strings.HasSuffix(e.Function().Name, "*") {
		values = []string{total("mr_lower", values[0]).value, total("mr_lower", values[1]).value}
	}
	if pattern := e.Args[1]; isKnown(pattern) && !strings.HasSuffix(printed(pattern), `\`) {
		return total("mr_like", values...)
	}
	return partial("mr_like", values...)
}

func (s scope) capture(value string, pattern *expr.Expr, place string) term {
	re := s.regularExpression(pattern)
	if !isDecided(re, runes{endOfMatch, endOfMatch}) {
		s.refuseWith("Let the next character settle each choice, as it does in [^/]*/ and does not in .*/.",
			"taking a group from the regular expression %q", printed(pattern))
	}
	// With no group, the whole match stands for the first.
	if group, _ := strconv.Atoi(place); group < 1 || group > max(re.MaxCap(), 1) {
		return term{value: null(types.Text)}
	} else if re.MaxCap() == 0 {
		place = "0"
	}
	return total("mr_capture", value, quote(inJava(re)), place)
}

// foreign finds what PostgreSQL and Go read differently: most escapes, named classes, flags, and odd braces.
var foreign = regexp.MustCompile(`\\[0-9A-Za-ce-z]|\[[:.=]|\(\?[^:]|^\*\*\*|\{([^0-9]|\d*,?\d{3}|\d+([^0-9,}]|$))`)

// regularExpression reads a constant of the syntax that all agree on.
func (s scope) regularExpression(pattern *expr.Expr) *syntax.Regexp {
	if !isKnown(pattern) {
		s.refuse("a regular expression that is not a constant")
		return &syntax.Regexp{Op: syntax.OpEmptyMatch}
	}
	re, err := syntax.Parse(printed(pattern), syntax.Perl|syntax.DotNL)
	if err != nil || foreign.MatchString(printed(pattern)) || !isPlain(re) {
		s.refuseWith(`It takes characters, classes in brackets, \d, ^, $, groups, | and greedy repeats of one character.`,
			"the regular expression %q", printed(pattern))
		return &syntax.Regexp{Op: syntax.OpEmptyMatch}
	}
	return re
}

// isPlain keeps out what is not greedy, and repeats of groups, on which Java's matcher overflows its stack.
func isPlain(re *syntax.Regexp) bool {
	if least, most := repeats(re); least != 1 || most != 1 {
		sub := re.Sub[0]
		isSingle := setOf(sub) != nil && (sub.Op != syntax.OpLiteral || len(sub.Rune) == 1)
		if re.Flags&syntax.NonGreedy != 0 || most != 1 && !isSingle {
			return false
		}
	}
	return !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !isPlain(sub) })
}

// repeats returns how often a node's operand occurs. There is no most if that is −1.
func repeats(re *syntax.Regexp) (least, most int) {
	switch re.Op {
	case syntax.OpStar:
		return 0, -1
	case syntax.OpPlus:
		return 1, -1
	case syntax.OpQuest:
		return 0, 1
	case syntax.OpRepeat:
		return re.Min, re.Max
	}
	return 1, 1
}

// runes is a set of characters, as pairs of bounds.
type runes []rune

// endOfMatch is in a set of what can come next if the match may end instead.
const endOfMatch = -1

func (a runes) meets(b runes) bool {
	for x := range slices.Chunk(a, 2) {
		for y := range slices.Chunk(b, 2) {
			if x[0] <= y[1] && y[0] <= x[1] {
				return true
			}
		}
	}
	return false
}

// setOf returns what a class matches, or the first character of a literal does, and otherwise nil.
func setOf(re *syntax.Regexp) runes {
	switch re.Op {
	case syntax.OpCharClass:
		return re.Rune
	case syntax.OpAnyChar:
		return runes{0, unicode.MaxRune}
	case syntax.OpAnyCharNotNL:
		return runes{0, '\n' - 1, '\n' + 1, unicode.MaxRune}
	case syntax.OpLiteral:
		return letter(re.Rune[0], re.Flags)
	}
	return nil
}

// letter undoes the parser's habit of reading [Aa] as a literal of any case.
func letter(r rune, flags syntax.Flags) runes {
	set := runes{r, r}
	for other := unicode.SimpleFold(r); flags&syntax.FoldCase != 0 && other != r; other = unicode.SimpleFold(other) {
		set = append(set, other, other)
	}
	return set
}

// first returns what a node can begin with, given what can follow it.
func first(re *syntax.Regexp, follow runes) (set runes) {
	switch least, _ := repeats(re); {
	case setOf(re) != nil:
		return setOf(re)
	case re.Op == syntax.OpAlternate:
		for _, sub := range re.Sub {
			set = append(set, first(sub, follow)...)
		}
		return set
	case least == 0:
		set = follow
	}
	for _, sub := range slices.Backward(re.Sub) {
		follow = first(sub, follow)
	}
	return slices.Concat(set, follow)
}

// isDecided reports whether the next character settles every choice. The first match, which Java takes, is then also
// the longest, which PostgreSQL does.
func isDecided(re *syntax.Regexp, follow runes) bool {
	if re.Op == syntax.OpAlternate {
		taken := runes{endOfMatch, endOfMatch}
		for _, sub := range re.Sub {
			begins := first(sub, follow)
			if begins.meets(taken) || !isDecided(sub, follow) {
				return false
			}
			taken = append(taken, begins...)
		}
		return true
	}
	if least, most := repeats(re); least != most && first(re.Sub[0], follow).meets(follow) {
		return false
	}
	for _, sub := range slices.Backward(re.Sub) {
		if !isDecided(sub, follow) {
			return false
		}
		follow = first(sub, follow)
	}
	return true
}

// inJava spells a plain expression.
func inJava(re *syntax.Regexp) string {
	var parts []string
	for _, sub := range re.Sub {
		parts = append(parts, inJava(sub))
	}
	switch least, most := repeats(re); {
	case re.Op == syntax.OpLiteral:
		for _, r := range re.Rune {
			parts = append(parts, letter(r, re.Flags).inJava())
		}
	case setOf(re) != nil:
		return setOf(re).inJava()
	case re.Op == syntax.OpNoMatch || re.Op == syntax.OpCharClass:
		return "(?!)"
	case re.Op == syntax.OpBeginText:
		return "^"
	case re.Op == syntax.OpEndText:
		return `\z`
	case re.Op == syntax.OpCapture:
		return "(" + parts[0] + ")"
	case re.Op == syntax.OpAlternate:
		return "(?:" + strings.Join(parts, "|") + ")"
	case most == -1:
		return fmt.Sprintf("%s{%d,}", parts[0], least)
	case least == 0 && most == 1:
		return "(?:" + parts[0] + ")?"
	case re.Op == syntax.OpRepeat && most != 1:
		return fmt.Sprintf("%s{%d,%d}", parts[0], least, most)
	}
	return strings.Join(parts, "")
}

func (a runes) inJava() string {
	spell := func(r rune) string {
		if r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '=' || r == '/') {
			return string(r)
		}
		return fmt.Sprintf(`\x{%x}`, r)
	}
	if len(a) == 2 && a[0] == a[1] {
		return spell(a[0])
	}
	class := "["
	for bounds := range slices.Chunk(a, 2) {
		class += spell(bounds[0]) + "-" + spell(bounds[1])
	}
	return class + "]"
}
