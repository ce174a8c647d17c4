package parser

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/sql/pgerr"
)

const endOfInput = pg.Token_NUL

// cursor reads the tokens of one statement. It keeps the first error and then stands at the end, where
// nothing matches, so that the grammar need not check after each step.
type cursor struct {
	sql string
	// tokens ends with the semicolon or the end of input, which is never consumed.
	tokens []*pg.ScanToken
	next   int
	err    *pgerr.Error
}

func (c *cursor) last() int { return len(c.tokens) - 1 }

func (c *cursor) atEnd() bool { return c.next == c.last() }

func (c *cursor) peek() *pg.ScanToken { return c.tokens[c.next] }

func (c *cursor) location() int32 { return c.peek().Start }

func (c *cursor) text(i int) string { return c.sql[c.tokens[i].Start:c.tokens[i].End] }

// match returns the index after a phrase that begins at token i. A phrase is words and punctuation parted
// by spaces, with _ for any token. The quotes of a quoted name are in its text, so it matches no word.
func (c *cursor) match(i int, phrase string) (end int, ok bool) {
	for word := range strings.SplitSeq(phrase, " ") {
		if i >= c.last() || word != "_" && !isWord(c.text(i), word) {
			return 0, false
		}
		i++
	}
	return i, true
}

// isWord compares with an ASCII word. Equal lengths rule out the other letters that fold to ASCII ones.
func isWord(text, word string) bool { return len(text) == len(word) && strings.EqualFold(text, word) }

// has reports whether any of the phrases begins at token i.
func (c *cursor) has(i int, phrases ...string) bool {
	for _, phrase := range phrases {
		if _, ok := c.match(i, phrase); ok {
			return true
		}
	}
	return false
}

// at reports whether any of the phrases comes next.
func (c *cursor) at(phrases ...string) bool { return c.has(c.next, phrases...) }

// accept consumes a phrase if all of it comes next.
func (c *cursor) accept(phrase string) bool {
	end, ok := c.match(c.next, phrase)
	if ok {
		c.next = end
	}
	return ok
}

// expect consumes a phrase, or fails at the first word that differs.
func (c *cursor) expect(phrase string) {
	for word := range strings.SplitSeq(phrase, " ") {
		if !c.accept(word) {
			c.unexpected()
		}
	}
}

// list reads one or more items parted by commas.
func list[T any](c *cursor, item func() T) []T {
	items := []T{item()}
	for c.accept(",") {
		items = append(items, item())
	}
	return items
}

// find returns the first token ahead, outside brackets, at which one of the phrases begins, or the end.
func (c *cursor) find(phrases ...string) int {
	depth := 0
	for i := c.next; i < c.last(); i++ {
		if depth == 0 && c.has(i, phrases...) {
			return i
		}
		depth += nesting(c.tokens[i].Token)
	}
	return c.last()
}

func nesting(token pg.Token) int {
	switch token {
	case '(', '[':
		return 1
	case ')', ']':
		return -1
	}
	return 0
}

func (c *cursor) fail(err *pgerr.Error) {
	if c.err == nil {
		c.err = err
	}
	c.next = c.last()
}

// unexpected fails with a syntax error at the next token.
func (c *cursor) unexpected() {
	where := `at or near "` + c.text(c.next) + `"`
	if c.peek().Token == endOfInput {
		where = "at end of input"
	}
	c.fail(pgerr.New(pgerr.SyntaxError, "syntax error %s", where).At(c.location()))
}

// refuse fails if any of the phrases, which begin a feature that is not built, comes next.
func (c *cursor) refuse(feature string, phrases ...string) {
	if c.at(phrases...) {
		c.fail(pgerr.Unsupported("%s", feature).At(c.location()))
	}
}

// isColumnName reports whether a token can name a column or a relation.
func isColumnName(t *pg.ScanToken) bool {
	return t.Token == pg.Token_IDENT || t.Token == pg.Token_UIDENT ||
		t.KeywordKind == pg.KeywordKind_UNRESERVED_KEYWORD || t.KeywordKind == pg.KeywordKind_COL_NAME_KEYWORD
}

// isLabel reports whether a token is an identifier or any keyword.
func isLabel(t *pg.ScanToken) bool {
	return isColumnName(t) || t.KeywordKind != pg.KeywordKind_NO_KEYWORD
}
