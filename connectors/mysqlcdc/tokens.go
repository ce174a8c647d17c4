package mysqlcdc

import (
	"slices"
	"strings"

	tidb "github.com/pingcap/tidb/pkg/parser/mysql"
)

// The parser lacks some of MySQL's grammar and much of MariaDB's, and keeps its scanner to itself. These tokens tell
// what any statement is about, so that only an ALTER of a captured table has to be parsed.

type token struct {
	// raw is as it was written, with a space in front if it had any. text has no quotes.
	raw, text string
	// quote is ' for a string, ` for a quoted name, and 0 for a word or a sign.
	quote byte
}

type tokens []token

// scan drops comments, but not what is in those that the server runs.
func scan(sql string, mode tidb.SQLMode) (all tokens) {
	space, inCode := "", false
	for sql != "" {
		var t token
		n := 1
		switch c := sql[0]; {
		case c <= ' ':
		case strings.HasPrefix(sql, "/*!") || strings.HasPrefix(sql, "/*M!"):
			_, versioned, _ := strings.Cut(sql, "!")
			n, inCode = len(sql)-len(strings.TrimLeft(versioned, "0123456789")), true
		case inCode && strings.HasPrefix(sql, "*/"):
			n, inCode = 2, false
		case strings.HasPrefix(sql, "/*"):
			n = 2 + through(sql[2:], "*/")
		case c == '#' || strings.HasPrefix(sql, "--") && (len(sql) == 2 || sql[2] <= ' '):
			n = through(sql, "\n")
		case c == '`' || c == '"' && mode.HasANSIQuotesMode():
			n = quotedLength(sql, false)
			t = token{space + sql[:n], strings.ReplaceAll(sql[1:max(n-1, 1)], sql[:1]+sql[:1], sql[:1]), '`'}
		case c == '\'' || c == '"':
			n = quotedLength(sql, !mode.HasNoBackslashEscapesMode())
			t = token{raw: space + sql[:n], quote: '\''}
		default:
			for isWordByte(c) && n < len(sql) && isWordByte(sql[n]) {
				n++
			}
			t = token{raw: space + sql[:n], text: sql[:n]}
		}
		if sql, space = sql[n:], " "; t.raw != "" {
			all, space = append(all, t), ""
		}
	}
	return all
}

// through returns the length of a text up to and with some end, or all of it.
func through(text, end string) int {
	_, rest, _ := strings.Cut(text, end)
	return len(text) - len(rest)
}

func quotedLength(sql string, hasEscapes bool) int {
	for i := 1; i < len(sql); i++ {
		switch {
		case sql[i] == '\\' && hasEscapes, sql[i] == sql[0] && i+1 < len(sql) && sql[i+1] == sql[0]:
			i++
		case sql[i] == sql[0]:
			return i + 1
		}
	}
	return len(sql)
}

func isWordByte(c byte) bool {
	return c >= 0x80 || c == '_' || c == '$' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

func (t token) is(word string) bool { return t.quote == 0 && strings.EqualFold(t.text, word) }

func (ts tokens) String() string {
	var sql strings.Builder
	for _, t := range ts {
		sql.WriteString(t.raw)
	}
	return sql.String()
}

func (ts tokens) startsWith(words ...string) bool {
	return len(ts) >= len(words) && slices.EqualFunc(ts[:len(words)], words, token.is)
}

func (ts tokens) startsWithAny(words ...string) bool {
	return len(ts) > 0 && slices.ContainsFunc(words, ts[0].is)
}

// skip moves past some words, if they come next.
func (ts *tokens) skip(words ...string) bool {
	found := ts.startsWith(words...)
	if found {
		*ts = (*ts)[len(words):]
	}
	return found
}

// next moves past a token, and returns its text.
func (ts *tokens) next() (text string) {
	if len(*ts) > 0 {
		text, *ts = (*ts)[0].text, (*ts)[1:]
	}
	return text
}

// skipThrough moves past the first occurrence of a word, or to the end.
func (ts *tokens) skipThrough(word string) {
	for len(*ts) > 0 && !ts.skip(word) {
		ts.next()
	}
}

// has reports whether some words come in a row anywhere.
func (ts tokens) has(words ...string) bool {
	for i := range ts {
		if ts[i:].startsWith(words...) {
			return true
		}
	}
	return false
}

func (ts tokens) hasAny(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return ts.has(word) })
}

// cascades reports whether DDL has a foreign key that changes its own table's rows.
func (ts tokens) cascades() bool {
	return ts.has("ON", "DELETE", "CASCADE") || ts.has("ON", "DELETE", "SET") ||
		ts.has("ON", "UPDATE", "CASCADE") || ts.has("ON", "UPDATE", "SET")
}

// clauses splits at the commas that are outside parentheses.
func (ts tokens) clauses() (all []tokens) {
	depth, start := 0, 0
	for i, t := range ts {
		switch {
		case t.is("("):
			depth++
		case t.is(")"):
			depth--
		case t.is(",") && depth == 0:
			all, start = append(all, ts[start:i]), i+1
		}
	}
	return append(all, ts[start:])
}
