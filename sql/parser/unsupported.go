package parser

import pg "github.com/pganalyze/pg_query_go/v6"

// This file knows the streaming SQL that is not built, so as to say that instead of "syntax error".

var unbuiltCommands = []string{
	"CREATE OR REPLACE MATERIALIZED VIEW", "CREATE OR REPLACE SINK", "CREATE OR REPLACE SOURCE",
	"CREATE SECRET", "ALTER SECRET", "DROP SECRET", "SHOW SECRETS",
	"CREATE CONNECTION", "ALTER CONNECTION", "DROP CONNECTION", "SHOW CONNECTIONS",
	"ALTER SOURCE", "ALTER SINK", "SHOW JOBS", "SUBSCRIBE",
}

// refuseUnbuiltCommands looks ahead, and moves only if it fails.
func (c *cursor) refuseUnbuiltCommands() {
	for _, command := range unbuiltCommands {
		c.refuse(command, command)
	}
	ahead := *c
	switch {
	case ahead.accept("COPY ("):
		ahead.refuse("SUBSCRIBE", "SUBSCRIBE")
	case ahead.accept("DECLARE"):
		ahead.next = ahead.find("FOR")
		ahead.accept("FOR")
		ahead.refuse("SUBSCRIBE", "SUBSCRIBE")
	case ahead.accept("CREATE TABLE"):
		ahead.refuseStreamingTable()
	}
	if ahead.err != nil {
		c.fail(ahead.err)
	}
}

func (c *cursor) refuseStreamingTable() {
	c.next = c.find("(", "AS", "WITH")
	if c.accept("(") {
		for more := true; more; more = c.accept(",") {
			c.refuse("WATERMARK on a table", "WATERMARK FOR")
			c.next = c.definitionEnd()
			c.refuse("a generated column in a table", "AS")
		}
		c.accept(")")
	}
	c.refuse("APPEND ONLY", "APPEND ONLY")
	c.refuse("INCLUDE on a table", "INCLUDE")
	if c.accept("WITH (") {
		for more := true; more; more = c.accept(",") {
			c.refuse("a table with a connector", "connector =", "connection =")
			c.refuse("retention", "retention =")
			c.next = c.find(",", ")")
		}
		c.accept(")")
	}
	c.refuse("APPEND ONLY", "APPEND ONLY")
	c.refuse("FORMAT on a table", "FORMAT")
}

// refuseStreamingClauses looks through the whole statement, and moves only if it fails.
func (c *cursor) refuseStreamingClauses() {
	for c.next = 1; c.next < c.last(); c.next++ {
		if token := c.peek().Token; token != pg.Token_IDENT && token != pg.Token_FOR {
			continue
		}
		c.refuse("EMIT ON WINDOW CLOSE", "EMIT ON WINDOW CLOSE")
		c.refuse("FOR SYSTEM_TIME AS OF", "FOR SYSTEM_TIME AS OF")
		// PostgreSQL would take ASOF for an alias, and quietly run an ordinary join.
		if endsOperand(c.tokens[c.next-1]) {
			c.refuse("ASOF JOIN", "ASOF JOIN", "ASOF LEFT", "ASOF INNER")
		}
		if c.err != nil {
			return
		}
	}
	c.next = 0
}

// endsOperand reports whether a token can end a table or a join condition. After any other, such as
// FROM, AS or =, the word asof is a name.
func endsOperand(t *pg.ScanToken) bool {
	return nesting(t.Token) < 0 || t.Token == pg.Token_END_P || t.Token != '.' && !mayBeOperator(t)
}
