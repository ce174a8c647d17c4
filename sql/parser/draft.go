package parser

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// Draft edits a text that has been parsed. Its methods take the locations of the tree, which no edit moves.
type Draft struct {
	c     *cursor
	edits []edit
}

type edit struct {
	Span
	text string
}

// Span is the bytes of a text from Start up to End.
type Span struct{ Start, End int32 }

// NewDraft starts from a text as it is.
func NewDraft(sql string) *Draft { return &Draft{c: reread(sql)} }

// Replace puts other text in place of a span that no other edit overlaps.
func (d *Draft) Replace(s Span, text string) { d.edits = append(d.edits, edit{s, text}) }

// Insert adds text at a location, after what has been added there before.
func (d *Draft) Insert(location int32, text string) { d.Replace(Span{location, location}, text) }

// Text returns a span with its edits.
func (d *Draft) Text(s Span) string {
	slices.SortStableFunc(d.edits, func(a, b edit) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End))
	})
	var text strings.Builder
	for _, e := range d.edits {
		if e.Start >= s.Start && e.End <= s.End {
			text.WriteString(d.c.sql[s.Start:e.Start] + e.text)
			s.Start = e.End
		}
	}
	return text.String() + d.c.sql[s.Start:s.End]
}

func (d *Draft) at(location int32) *cursor {
	d.c.next, _ = slices.BinarySearchFunc(d.c.tokens, location, func(t *pg.ScanToken, location int32) int {
		return cmp.Compare(t.Start, location)
	})
	return d.c
}

func (c *cursor) upTo(end int) Span { return Span{c.location(), c.tokens[end-1].End} }

// Rest returns all from the first token at or after a location to the last, so never a comment at either end.
func (d *Draft) Rest(location int32) Span { return d.at(location).upTo(d.c.last()) }

// Name returns the name, which may be qualified, at a location.
func (d *Draft) Name(location int32) Span { return d.at(location).upTo(d.c.nameEnd(d.c.next)) }

// Literal returns the string constant at a location.
func (d *Draft) Literal(location int32) Span { return d.at(location).upTo(d.c.wordEnd(d.c.next)) }

// Qualifier returns the first parts of the name at a location, with the dot after each.
func (d *Draft) Qualifier(location int32, parts int) Span {
	end := d.at(location).next
	for range parts {
		end = d.c.wordEnd(end) + 1
	}
	return d.c.upTo(end)
}

// Relation returns a relation in FROM, with ONLY or an asterisk, and the word TABLE if that stands for a query.
func (d *Draft) Relation(location int32) (_ Span, isQuery bool) {
	c := d.at(location)
	end := c.nameEnd(c.next)
	switch {
	case c.next > 1 && c.has(c.next-2, "ONLY ("):
		c.next, end = c.next-2, end+1
	case c.next > 0 && c.has(c.next-1, "ONLY"):
		c.next--
	case c.has(end, "*"):
		end++
	}
	if isQuery = c.next > 0 && c.has(c.next-1, "TABLE"); isQuery {
		c.next--
	}
	return c.upTo(end), isQuery
}

// AliasEnd returns the end of the alias that follows a location, and of its list of columns if it has one.
func (d *Draft) AliasEnd(location int32) int32 {
	c := d.at(location)
	c.accept("AS")
	if c.next = c.wordEnd(c.next); c.accept("(") {
		return c.tokens[c.find(")")].End
	}
	return c.tokens[c.next-1].End
}

// List returns the items in the first parentheses at or after a location, and where those end.
func (d *Draft) List(location int32) (items []Span, end int32) {
	c := d.at(location)
	for c.next = c.find("(") + 1; c.next < c.last() && !c.at(")"); c.accept(",") {
		next := c.find(",", ")")
		items, c.next = append(items, c.upTo(next)), next
	}
	return items, c.tokens[min(c.next, c.last())].End
}

// After returns the end of the first of some phrases that begins outside brackets from a location on, or −1.
func (d *Draft) After(location int32, phrases ...string) int32 {
	c := d.at(location)
	c.next = c.find(phrases...)
	if !slices.ContainsFunc(phrases, c.accept) {
		return -1
	}
	return c.tokens[c.next-1].End
}

// Until returns what lies between a location and the first of some phrases outside brackets, or the end.
func (d *Draft) Until(location int32, phrases ...string) Span {
	return d.at(location).upTo(d.c.find(phrases...))
}

// Target returns the item of a select list that begins at a location and has no alias.
func (d *Draft) Target(location int32) Span {
	c := d.at(location)
	start := c.location()
	for {
		c.next = c.find(",", ")", ";", "CASE", "FROM", "WHERE", "GROUP BY", "HAVING", "WINDOW", "ORDER", "LIMIT", "OFFSET",
			"FETCH", "FOR", "UNION", "INTERSECT", "EXCEPT", "END", "WITH (", "WITH DATA", emitPhrase)
		if !c.at("CASE") {
			return Span{start, c.tokens[c.next-1].End}
		}
		for depth := 0; !c.atEnd(); {
			switch c.next++; c.tokens[c.next-1].Token {
			case pg.Token_CASE:
				depth++
			case pg.Token_END_P:
				depth--
			}
			if depth == 0 {
				break
			}
		}
	}
}

// Words returns the names in the text, folded and unquoted, and its keywords.
func (d *Draft) Words() map[string]bool {
	words := map[string]bool{}
	for i, t := range d.c.tokens {
		switch text := d.c.text(i); {
		case t.Token == pg.Token_UIDENT || t.Token == pg.Token_IDENT:
			d.c.next = i
			words[d.c.label().Text] = true
		case t.KeywordKind != pg.KeywordKind_NO_KEYWORD:
			words[strings.ToLower(text)] = true
		}
	}
	return words
}

// Inert returns valid SQL in a form that psql passes on as it is. That would take the colon of a[1:n] for the start of
// a variable, and does not know that a string continued on another line still has escapes. A colon is left alone if
// keep accepts the string after it.
func Inert(sql string, keep func(variable string) bool) string {
	d := NewDraft(sql)
	for i, t := range d.c.tokens {
		switch text := d.c.text(i); {
		case t.Token == ':' && d.c.tokens[i+1].Start == t.End && !keep(d.c.text(i+1)):
			d.Insert(t.End, " ")
		case t.Token == pg.Token_SCONST && (text[0] == 'e' || text[0] == 'E') && strings.ContainsAny(text, "\r\n"):
			d.c.next = i
			d.Replace(Span{t.Start, t.End}, " "+QuoteString(d.c.stringConstant()))
		}
	}
	return d.Text(Span{0, int32(len(sql))})
}

// ReplaceWord is Replace for a span that may touch a word on either side, as the asterisk of SELECT*FROM does.
func (d *Draft) ReplaceWord(s Span, text string) {
	if s.Start > 0 && isAlphanumeric(d.c.sql[s.Start-1]) {
		text = " " + text
	}
	if int(s.End) < len(d.c.sql) && isAlphanumeric(d.c.sql[s.End]) {
		text += " "
	}
	d.Replace(s, text)
}

// WithoutData returns a span without the WITH DATA that may end it.
func (d *Draft) WithoutData(s Span) Span {
	if end := d.at(s.End).next; end > 2 && d.c.has(end-2, "WITH DATA") {
		s.End = d.c.tokens[end-3].End
	}
	return s
}

// IsName reports whether valid SQL is just a name, which may be qualified.
func IsName(sql string) bool {
	c := reread(sql)
	return c.nameEnd(0) == c.last()
}
