package parser

// ViewQuery returns the query of a valid CREATE VIEW or CREATE MATERIALIZED VIEW, as it was written.
func ViewQuery(create string) (string, error) {
	tokens, err := scan(create)
	if err != nil {
		return "", err
	}
	c := &cursor{sql: create, tokens: tokens}
	start, end := c.find("AS")+1, c.last()
	if c.has(end-2, "WITH DATA") {
		end -= 2
	}
	return create[tokens[start].Start:tokens[end-1].End], nil
}
