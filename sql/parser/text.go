package parser

import (
	"regexp"
	"strings"
	"unicode/utf8"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// Substitute fills in variables as psql does: :name as it is, :'name' as a string and :"name" as an
// identifier. It leaves alone strings, quoted names, comments, casts and the names that are not set.
//
// It cannot use PostgreSQL's tokens, because the text need not be SQL until it has been filled in.
func Substitute(sql string, vars map[string]string) string {
	var filled strings.Builder
	for sql != "" {
		text, n := variable(sql, vars)
		if n == 0 {
			n = lexemeLength(sql)
			text = sql[:n]
		}
		filled.WriteString(text)
		sql = sql[n:]
	}
	return filled.String()
}

// variable returns the text for a set variable at the start of s, and the bytes that it replaces, or 0.
func variable(s string, vars map[string]string) (text string, n int) {
	if len(s) < 2 || s[0] != ':' {
		return "", 0
	}
	quote := ""
	if s[1] == '\'' || s[1] == '"' {
		quote = s[1:2]
	}
	rest := s[1+len(quote):]
	name := rest[:span(rest, isAlphanumeric)]
	value, ok := vars[name]
	if !ok || name == "" || !strings.HasPrefix(rest[len(name):], quote) {
		return "", 0
	}
	switch {
	case quote == "'" && strings.Contains(value, `\`):
		value = " E" + enquote(strings.ReplaceAll(value, `\`, `\\`), quote)
	case quote != "":
		value = enquote(value, quote)
	}
	return value, 1 + len(name) + 2*len(quote)
}

func enquote(s, quote string) string {
	return quote + strings.ReplaceAll(s, quote, quote+quote) + quote
}

// lexemeLength returns how many bytes at the start of s hold no variable. It is at least 1.
func lexemeLength(s string) int {
	switch c := s[0]; {
	case strings.HasPrefix(s, "::"):
		return 2
	case c == '\'' || c == '"':
		return through(s, 1, s[:1])
	case strings.HasPrefix(s, "E'") || strings.HasPrefix(s, "e'"):
		return escapeStringLength(s)
	case isLetter(c):
		return span(s, func(c byte) bool { return isAlphanumeric(c) || c == '$' })
	case c == '$' && len(s) > 1 && !isDigit(s[1]):
		if n := 1 + span(s[1:], isAlphanumeric); strings.HasPrefix(s[n:], "$") {
			return through(s, n+1, s[:n+1])
		}
	}
	return max(blankLength(s), 1)
}

// stringGap matches what carries a string on to another line, with its escapes.
var stringGap = regexp.MustCompile(`^[ \t\f]*(--[^\n\r]*)?[\n\r](\s|--[^\n\r]*[\n\r])*'`)

func escapeStringLength(s string) int {
	for i := len("E'"); i < len(s); i++ {
		switch {
		case s[i] == '\\' || strings.HasPrefix(s[i:], "''"):
			i++
		case s[i] == '\'':
			gap := stringGap.FindString(s[i+1:])
			if gap == "" {
				return i + 1
			}
			i += len(gap)
		}
	}
	return len(s)
}

const whitespace = " \t\n\r\f\v"

// blankLength returns how many bytes of white space and comments s begins with.
func blankLength(s string) int {
	if s != "" && s[0] > ' ' && s[0] != '-' && s[0] != '/' {
		return 0
	}
	for rest := s; ; {
		switch rest = strings.TrimLeft(rest, whitespace); {
		case strings.HasPrefix(rest, "--"):
			rest = rest[span(rest, func(c byte) bool { return c != '\n' && c != '\r' }):]
		case strings.HasPrefix(rest, "/*"):
			rest = rest[blockCommentLength(rest):]
		default:
			return len(s) - len(rest)
		}
	}
}

func blockCommentLength(s string) int {
	depth := 0
	for i := 0; i+1 < len(s); i++ {
		switch s[i : i+2] {
		case "/*":
			depth, i = depth+1, i+1
		case "*/":
			if depth, i = depth-1, i+1; depth == 0 {
				return i + 1
			}
		}
	}
	return len(s)
}

// through returns the offset after the first closer at or past from, or the length of s if there is none.
func through(s string, from int, closer string) int {
	if i := strings.Index(s[from:], closer); i >= 0 {
		return from + i + len(closer)
	}
	return len(s)
}

// span counts the leading bytes of s that are in a class.
func span(s string, in func(byte) bool) int {
	n := 0
	for n < len(s) && in(s[n]) {
		n++
	}
	return n
}

func isLetter(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || c == '_' || c >= utf8.RuneSelf
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isAlphanumeric(c byte) bool { return isLetter(c) || isDigit(c) }

// QuoteIdentifier returns a name as SQL must spell it, which is in double quotes only if it needs them.
func QuoteIdentifier(name string) string {
	plain := span(name, func(c byte) bool { return 'a' <= c && c <= 'z' || c == '_' || isDigit(c) })
	if name != "" && plain == len(name) && !isDigit(name[0]) {
		if tokens, err := scan(name); err == nil && tokens[0].KeywordKind <= pg.KeywordKind_UNRESERVED_KEYWORD {
			return name
		}
	}
	return enquote(name, `"`)
}

// Locate turns the Position of a pgerr.Error into a line and a column in characters, both counted from 1.
// It returns zeros for an error with no position.
func Locate(sql string, position int) (line, column int) {
	if position <= 0 {
		return 0, 0
	}
	before := sql[:min(position-1, len(sql))]
	lineStart := strings.LastIndexByte(before, '\n') + 1
	return strings.Count(before, "\n") + 1, utf8.RuneCountInString(before[lineStart:]) + 1
}
