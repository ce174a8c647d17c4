package parser

import "slices"

// These cut pieces out of a statement that has been parsed, to make other statements of them.

// Excerpt returns an item of a parenthesized list, from a location up to its end or to the first of some later
// locations. It ends with a token, so never in a comment.
func Excerpt(sql string, location int32, limits ...int32) string {
	c := reread(sql)
	c.seek(location)
	end := c.find(",", ")")
	for i := c.next + 1; i < end; i++ {
		if slices.Contains(limits, c.tokens[i].Start) {
			end = i
		}
	}
	return sql[c.location():c.tokens[end-1].End]
}

// Skip returns what follows the first tokens of an excerpt.
func Skip(excerpt string, tokens int) string { return excerpt[reread(excerpt).tokens[tokens].Start:] }

// OrReplace returns a CREATE of what can be replaced as a CREATE OR REPLACE.
func OrReplace(sql string) string {
	c := reread(sql)
	c.accept("CREATE")
	c.accept("OR REPLACE")
	kind := c.location()
	if c.accept("MATERIALIZED VIEW IF NOT EXISTS") || c.accept("_ IF NOT EXISTS") {
		return "CREATE OR REPLACE " + sql[kind:c.tokens[c.next-3].Start] + sql[c.location():]
	}
	return "CREATE OR REPLACE " + sql[kind:]
}

// Assignment returns an option as it is written in a list, given the text of its value.
func Assignment(name, value string) string { return spellOptionName(name) + " = " + value }

func reread(sql string) *cursor {
	tokens, _ := scan(sql) // it has been parsed
	return &cursor{sql: sql, tokens: tokens}
}
