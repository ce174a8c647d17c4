package parser

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// streamingWords holds a word of every statement that cursor.statement reads or refuses.
var streamingWords = []string{
	"create", "drop", "alter", "show", "explain", "flush", "subscribe", "fetch", "move", "emit", "asof", "system_time",
	"comment", "grant", "revoke", "backup", "run", "cancel",
}

// mayBeStreaming spares most short statements the cost of a scan.
func mayBeStreaming(sql string) bool {
	for text := range strings.FieldsFuncSeq(sql, func(r rune) bool { return r > 'z' || !isLetter(byte(r)) }) {
		if slices.ContainsFunc(streamingWords, func(word string) bool { return isWord(text, word) }) {
			return true
		}
	}
	return false
}

// statement reads a whole statement, or returns nil if it is PostgreSQL's to read.
func (c *cursor) statement() any {
	node := c.command()
	if node == nil {
		c.refuseEmit(0, c.last())
	} else if !c.atEnd() {
		c.unexpected()
	}
	return node
}

func (c *cursor) command() any {
	c.refuseUnbuiltCommands()
	switch {
	case c.atTableDefinition():
		return c.createTable()
	case c.accept("CREATE SOURCE"):
		return c.createSource()
	case c.accept("CREATE MATERIALIZED VIEW"):
		return c.createView(false)
	case c.accept("CREATE OR REPLACE MATERIALIZED VIEW"):
		return c.createView(true)
	case c.accept("CREATE SINK"):
		return c.createSink(false)
	case c.accept("CREATE OR REPLACE SINK"):
		return c.createSink(true)
	case c.accept("CREATE JOB"):
		return c.createJob(false)
	case c.accept("CREATE OR REPLACE JOB"):
		return c.createJob(true)
	case c.accept("CREATE PIPELINE"):
		return c.createPipeline(false)
	case c.accept("CREATE OR REPLACE PIPELINE"):
		return c.createPipeline(true)
	case c.accept("RUN"):
		return c.run()
	case c.accept("CANCEL"):
		return c.cancel()
	case c.atExternalFunction():
		return c.externalFunction()
	case c.accept("CREATE SECRET"):
		return c.secret(false)
	case c.at("GRANT", "REVOKE", "ALTER DEFAULT PRIVILEGES"):
		return c.grant()
	case c.atRename():
		return c.rename()
	case c.atOwnKind("COMMENT ON"):
		return c.comment()
	case c.accept("ALTER JOB"):
		return c.alterJob()
	case c.accept("ALTER SECRET"):
		return c.secret(true)
	case c.accept("CREATE CONNECTION"):
		return c.createConnection()
	case c.at("ALTER SOURCE", "ALTER SINK", "ALTER CONNECTION") || c.atAlterFeed() || c.atAlterUpkeep():
		return c.alter()
	case slices.ContainsFunc(objectKinds, func(kind ObjectKind) bool { return c.at("DROP " + string(kind)) }):
		return c.drop()
	case c.at("FETCH", "MOVE"):
		return c.fetch()
	case c.atSubscribe():
		return c.subscribe()
	case c.accept("FLUSH"):
		return &Flush{}
	case c.accept("BACKUP"):
		c.expect("TO")
		c.expect("STDOUT")
		return &Backup{}
	case c.accept("SHOW"):
		return c.show()
	case c.accept("EXPLAIN"):
		return c.explain()
	}
	return nil
}

var objectKinds = []ObjectKind{Table, Source, View, Sink, PlainView, Secret, Connection, Job, Pipeline}

func (c *cursor) objectKind() ObjectKind {
	for _, kind := range objectKinds {
		if c.accept(string(kind)) {
			return kind
		}
	}
	c.unexpected()
	return ""
}

func (c *cursor) ifNotExists() bool {
	if !c.accept("IF NOT") {
		return false
	}
	c.expect("EXISTS")
	return true
}

func (c *cursor) createView(replace bool) *CreateView {
	view := &CreateView{Replace: replace, IfNotExists: !replace && c.ifNotExists(), Name: c.relation()}
	if c.accept("(") {
		view.Columns = list(c, c.name)
		c.expect(")")
	}
	c.refuse("a materialized view with an access method", "USING")
	view.Options = c.withOptions()
	c.refuse("TABLESPACE", "TABLESPACE")
	c.expect("AS")
	// Only at the very end: a query may begin WITH data AS (...).
	end := c.last()
	if c.has(end-2, "WITH DATA") {
		end -= 2
	} else if c.has(end-3, "WITH NO DATA") {
		end -= 3
	}
	view.Query, view.OnClose = c.query(min(end, c.find(emitPhrase))), c.onClose()
	c.refuse("WITH NO DATA", "WITH NO DATA")
	c.accept("WITH DATA")
	return view
}

func (c *cursor) createSink(replace bool) *CreateSink {
	sink := &CreateSink{Replace: replace, IfNotExists: !replace && c.ifNotExists(), Name: c.relation()}
	c.refuse("a sink into a table", "INTO")
	if c.accept("FROM") {
		sink.Query = c.selectAll()
	} else {
		// No WITH of a query is followed by a parenthesis.
		c.expect("AS")
		sink.Query = c.query(c.find("WITH (", "FORMAT _ ENCODE", emitPhrase))
	}
	sink.OnClose, sink.Options, sink.Format = c.onClose(), c.withOptions(), c.format()
	if sink.OnClose == nil {
		sink.OnClose = c.onClose()
	}
	return sink
}

const emitPhrase = "EMIT ON WINDOW CLOSE"

// onClose reads [EMIT ON WINDOW CLOSE] and returns where it stands.
func (c *cursor) onClose() *int32 {
	if location := c.location(); c.accept(emitPhrase) {
		return &location
	}
	return nil
}

// refuseEmit fails if EMIT ON WINDOW CLOSE is among some tokens that PostgreSQL is to read.
func (c *cursor) refuseEmit(from, end int) {
	for i := from; i < end; i++ {
		if t := c.tokens[i]; t.Token == pg.Token_IDENT && c.has(i, emitPhrase) {
			c.fail(pgerr.Unsupported("%s here", emitPhrase).At(t.Start).
				Hintf("It goes after the whole query of CREATE MATERIALIZED VIEW or CREATE SINK."))
		}
	}
}

func (c *cursor) drop() *Drop {
	c.expect("DROP")
	drop := &Drop{Kind: c.objectKind(), IfExists: c.accept("IF EXISTS"), Names: list(c, c.relation)}
	drop.Cascade = !c.accept("RESTRICT") && c.accept("CASCADE")
	return drop
}

func (c *cursor) explain() *Explain {
	explain := &Explain{Options: c.explainOptions()}
	switch {
	case c.at(string(View), string(Sink)):
		explain.Kind, explain.Name = c.objectKind(), c.relation()
	case c.at("CREATE"):
		if explain.Node = c.command(); explain.Node == nil {
			if node := c.fragment(" ", c.last(), ""); node != nil {
				explain.Node = unwrap(node)
			}
		}
	default:
		c.refuseUnbuiltCommands()
		if node := c.fragment("EXPLAIN (options) ", c.last(), ""); node != nil {
			explain.Node = unwrap(node.GetExplainStmt().Query)
		}
	}
	return explain
}
