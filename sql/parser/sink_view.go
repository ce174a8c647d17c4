package parser

// ViewOfSink returns the CREATE MATERIALIZED VIEW statement that has the name and query of a CREATE SINK statement,
// which must have been parsed. Like the sink, the view leaves out the rows on which an expression fails.
func ViewOfSink(sql string) string {
	tokens, _ := scan(sql)
	c := &cursor{sql: sql, tokens: tokens}
	c.accept("CREATE")
	c.accept("OR REPLACE")
	c.accept("SINK")
	c.ifNotExists()
	start := c.location()
	c.relation()
	view := "CREATE MATERIALIZED VIEW " + sql[start:tokens[c.next-1].End] + " WITH (on_error = 'skip') AS "
	if !c.accept("AS") {
		view += "SELECT * "
	}
	view += sql[c.location():tokens[c.find("WITH (", "FORMAT _ ENCODE", emitPhrase)-1].End]
	if c.find(emitPhrase) < c.last() {
		view += " " + emitPhrase
	}
	return view
}
