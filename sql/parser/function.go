package parser

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// A function whose code is not SQL has the tree of any other, with these among its options.
const (
	// AggregateOption marks CREATE AGGREGATE.
	AggregateOption = "aggregate"
	// EntryOption is the name after AS, and the next two are the strings after USING.
	EntryOption  = "entry"
	Base64Option = "base64"
	LinkOption   = "link"
	// WithOption is the list of options in WITH (...).
	WithOption = "with"
)

var (
	externalMarks = []string{
		"USING BASE64", "USING LINK", "LANGUAGE wasm", "LANGUAGE 'wasm'", `LANGUAGE "wasm"`, "LANGUAGE go",
		"LANGUAGE 'go'", `LANGUAGE "go"`,
	}
	externalClauses = []string{"AS", "USING", "WITH ("}
)

func (c *cursor) atExternalFunction() bool {
	return c.at("CREATE AGGREGATE", "CREATE OR REPLACE AGGREGATE") ||
		c.at("CREATE FUNCTION", "CREATE OR REPLACE FUNCTION") && c.find(externalMarks...) < c.find("RETURN", "BEGIN ATOMIC")
}

func (c *cursor) externalFunction() any {
	c.expect("CREATE")
	replace, location := c.accept("OR REPLACE"), c.location()
	aggregate := !c.accept("FUNCTION") && c.accept("AGGREGATE")
	if aggregate && c.find("RETURNS") == c.last() {
		c.fail(pgerr.Unsupported("an aggregate made of state functions").At(location).
			Hintf("Write CREATE AGGREGATE name(types) RETURNS type LANGUAGE wasm USING BASE64 '...'."))
	}
	stmt := c.fragment("CREATE FUNCTION ", c.find(externalClauses...), "").GetCreateFunctionStmt()
	if stmt == nil {
		return &pg.CreateFunctionStmt{}
	}
	if stmt.Replace = replace; aggregate {
		stmt.Options = append(stmt.Options, pg.MakeSimpleDefElemNode(AggregateOption, nil, location))
	}
	for !c.atEnd() {
		stmt.Options = append(stmt.Options, c.externalClause()...)
	}
	return stmt
}

func (c *cursor) externalClause() []*pg.Node {
	location := c.location()
	option := func(name string, value *pg.Node) []*pg.Node {
		return []*pg.Node{pg.MakeSimpleDefElemNode(name, value, location)}
	}
	switch {
	case c.accept("AS"):
		if isString(c.peek()) {
			return option(EntryOption, c.requiredString())
		}
		return option(EntryOption, pg.MakeStrNode(c.label().Text))
	case c.accept("USING LINK"):
		return option(LinkOption, c.requiredString())
	case c.accept("USING"):
		c.expect("BASE64")
		return option(Base64Option, c.requiredString())
	case c.at("WITH ("):
		var items []*pg.Node
		for _, o := range c.withOptions() {
			items = append(items, pg.MakeSimpleDefElemNode(o.Name.Text, pg.MakeStrNode(o.Value), o.Name.Location))
		}
		return option(WithOption, pg.MakeListNode(items))
	}
	c.refuse("a body in SQL here", "RETURN", "BEGIN ATOMIC")
	return c.fragment("CREATE FUNCTION f() ", c.find(externalClauses...), "").GetCreateFunctionStmt().GetOptions()
}

func (c *cursor) requiredString() *pg.Node {
	if !isString(c.peek()) {
		c.unexpected()
	}
	return pg.MakeStrNode(c.stringConstant())
}

// IsExternal reports whether a function's code is not SQL.
func IsExternal(stmt *pg.CreateFunctionStmt) bool {
	return slices.ContainsFunc(stmt.Options, func(n *pg.Node) bool {
		option := n.GetDefElem()
		language := option.Arg.GetString_().GetSval()
		return option.Defname == "language" && (language == "wasm" || language == "go")
	})
}

// WithoutModule returns a CREATE FUNCTION with nothing in the string of USING BASE64, which may be megabytes long.
func WithoutModule(sql string) string {
	c := reread(sql)
	if c.next = c.find("USING BASE64"); !c.accept("USING BASE64") {
		return sql
	}
	return sql[:c.location()] + "''" + sql[c.tokens[c.wordEnd(c.next)-1].End:]
}
