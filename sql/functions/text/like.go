package text

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
)

var likeFuncs = []kernel.Func{
	{
		Name: "~~", Doc: "`LIKE`: whether the whole string matches, with `%` for any characters and `_` for one.",
		Examples: []kernel.Example{
			{SQL: "'millrace' LIKE 'm_ll%'", Result: "t"},
			{SQL: `'100' LIKE '100\%'`, Result: "f"},
		},
		Overloads: matching(compileLike, true),
	},
	{
		Name: "!~~", Doc: "`NOT LIKE`.",
		Examples:  []kernel.Example{{SQL: "'millrace' NOT LIKE '%race'", Result: "f"}},
		Overloads: matching(compileLike, false),
	},
	{
		Name: "~~*", Doc: "`ILIKE`: `LIKE` regardless of case.",
		Examples:  []kernel.Example{{SQL: "'École' ILIKE 'éC%'", Result: "t"}},
		Overloads: matching(compileILike, true),
	},
	{
		Name: "!~~*", Doc: "`NOT ILIKE`.",
		Examples:  []kernel.Example{{SQL: "'Mill' NOT ILIKE 'mill'", Result: "f"}},
		Overloads: matching(compileILike, false),
	},
	{
		Name: "like_escape", Doc: "`ESCAPE`: rewrites a pattern to use a backslash as its escape character.",
		Examples: []kernel.Example{
			{SQL: "like_escape('100#%', '#')", Result: `100\%`},
			{SQL: "'100%' LIKE '100#%' ESCAPE '#'", Result: "t"},
		},
		Overloads: []kernel.Overload{kernel.Append2(likeEscape)},
	},
}

// matcher is a compiled pattern. It belongs to one call site.
type matcher func(s string) (bool, error)

// matching declares an operator that is true when a match comes out as wanted. A call site remembers its
// last pattern, so a constant one is compiled once.
func matching(compile func(pattern string) matcher, wanted bool) []kernel.Overload {
	return []kernel.Overload{kernel.PerCall(func(kernel.Call) kernel.Overload {
		var last string
		var match matcher
		return kernel.Strict2(func(s, pattern string) (bool, error) {
			if match == nil || pattern != last {
				last = strings.Clone(pattern)
				match = compile(last)
			}
			matched, err := match(s)
			return matched == wanted, err
		})
	})}
}

// likePattern is the segments of a pattern between its % signs. Each matches a fixed number of characters,
// so taking the leftmost match of each in turn never needs to be undone.
type likePattern []likeSegment

// likeSegment is the literal pieces of a segment between its _ signs.
type likeSegment []string

var errDanglingEscape = pgerr.New(pgerr.InvalidEscapeSequence, "LIKE pattern must not end with escape character")

func compileLike(source string) matcher {
	pattern, dangling := parseLike(source)
	if !dangling {
		return func(s string) (bool, error) { return pattern.matches(s), nil }
	}
	// PostgreSQL objects only when a match gets as far as the escape with some of the string left.
	pattern, _ = parseLike(source[:len(source)-1] + "_%")
	return func(s string) (bool, error) {
		if pattern.matches(s) {
			return false, errDanglingEscape
		}
		return false, nil
	}
}

func compileILike(source string) matcher {
	match := compileLike(strings.ToLower(source))
	var lowered []byte
	return func(s string) (bool, error) {
		lowered = appendCased(lowered[:0], s, 'A', unicode.LowerCase)
		return match(view(lowered))
	}
}

// parseLike also reports whether the pattern ends in an escape character with nothing to escape.
func parseLike(source string) (pattern likePattern, dangling bool) {
	var segment likeSegment
	var literal []byte
	for _, c := range []byte(source) {
		switch {
		case dangling:
			literal, dangling = append(literal, c), false
		case c == '\\':
			dangling = true
		case c == '_':
			segment, literal = append(segment, string(literal)), literal[:0]
		case c == '%':
			pattern, segment, literal = append(pattern, append(segment, string(literal))), nil, literal[:0]
		default:
			literal = append(literal, c)
		}
	}
	return append(pattern, append(segment, string(literal))), dangling
}

func (p likePattern) matches(s string) bool {
	s, ok := p[0].cutPrefix(s)
	if !ok || len(p) == 1 {
		return ok && s == ""
	}
	s, ok = p[len(p)-1].cutSuffix(s)
	for i := 1; ok && i < len(p)-1; i++ {
		s, ok = p[i].cutThrough(s)
	}
	return ok
}

func (g likeSegment) cutPrefix(s string) (rest string, ok bool) {
	s, ok = strings.CutPrefix(s, g[0])
	for i := 1; ok && i < len(g); i++ {
		_, size := utf8.DecodeRuneInString(s)
		s, ok = strings.CutPrefix(s[size:], g[i])
		ok = ok && size > 0
	}
	return s, ok
}

func (g likeSegment) cutSuffix(s string) (rest string, ok bool) {
	s, ok = strings.CutSuffix(s, g[len(g)-1])
	for i := len(g) - 2; ok && i >= 0; i-- {
		_, size := utf8.DecodeLastRuneInString(s)
		s, ok = strings.CutSuffix(s[:len(s)-size], g[i])
		ok = ok && size > 0
	}
	return s, ok
}

// cutThrough returns what follows the leftmost match.
func (g likeSegment) cutThrough(s string) (rest string, ok bool) {
	for {
		start := strings.Index(s, g[0])
		if start < 0 {
			return "", false
		}
		if rest, ok = g.cutPrefix(s[start:]); ok || s == "" {
			return rest, ok
		}
		_, size := utf8.DecodeRuneInString(s[start:])
		s = s[start+size:]
	}
}

var errLongEscape = pgerr.New(pgerr.InvalidEscapeSequence, "invalid escape string").
	Hintf("Escape string must be empty or one character.")

func likeEscape(dst []byte, pattern, escape string) ([]byte, error) {
	if utf8.RuneCountInString(escape) > 1 {
		return nil, errLongEscape
	}
	escaped := false
	for _, r := range pattern {
		escapes := !escaped && strings.ContainsRune(escape, r)
		switch {
		case escapes:
			dst = append(dst, '\\')
		case r == '\\' && !escaped:
			dst = append(dst, `\\`...)
		default:
			dst = utf8.AppendRune(dst, r)
		}
		escaped = escapes
	}
	return dst, nil
}
