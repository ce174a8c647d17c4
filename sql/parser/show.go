package parser

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// ShowObjects is SHOW with the plural of a kind, [FROM name] [LIKE 'pattern'].
type ShowObjects struct {
	Kind ObjectKind
	// From is a schema or, for columns and indexes, a relation. It and Like may be nil.
	From *pg.RangeVar
	Like *string
}

// ShowCreate is SHOW CREATE kind name, or SHOW CREATE ALL [FROM schema, ...] [WITH (options)].
type ShowCreate struct {
	Kind ObjectKind
	Name *pg.RangeVar
	// Function takes the place of Name for a function.
	Function *pg.ObjectWithArgs
	Schemas  []Name
	Options  []Option
}

// The kinds that only SHOW has.
const (
	Column ObjectKind = "column"
	All    ObjectKind = "all"
)

// serverKinds are not in a schema.
var serverKinds = []ObjectKind{"schema", "database", "role"}

var shownKinds = slices.Concat(objectKinds, serverKinds, []ObjectKind{"index", "sequence", "function", "type"})

func (c *cursor) show() any {
	if c.accept("CREATE") {
		return c.showCreate()
	}
	for _, kind := range append([]ObjectKind{Column}, shownKinds...) {
		plural := string(kind) + "s"
		if kind == "index" {
			plural = "indexes"
		}
		if !c.at("_ .") && c.accept(plural) {
			return c.showObjects(kind)
		}
	}
	return nil
}

func (c *cursor) showObjects(kind ObjectKind) *ShowObjects {
	show := &ShowObjects{Kind: kind}
	switch {
	case kind == Column || kind == "index" && c.at("FROM"):
		c.expect("FROM")
		show.From = c.relation()
	case !slices.Contains(serverKinds, kind) && c.accept("FROM"):
		show.From = c.bareName()
	}
	if c.accept("LIKE") {
		if !isString(c.peek()) {
			c.unexpected()
		}
		show.Like = new(c.stringConstant())
	}
	return show
}

func (c *cursor) bareName() *pg.RangeVar {
	name := c.name()
	return &pg.RangeVar{Relname: name.Text, Location: name.Location}
}

func (c *cursor) showCreate() *ShowCreate {
	if c.accept("ALL") {
		show := &ShowCreate{Kind: All}
		if c.accept("FROM") {
			show.Schemas = list(c, c.name)
		}
		show.Options = c.withOptions()
		return show
	}
	for _, kind := range shownKinds {
		switch {
		case !c.accept(string(kind)):
		case kind == "function":
			function := c.fragment("COMMENT ON FUNCTION ", c.last(), " IS NULL").GetCommentStmt().GetObject()
			return &ShowCreate{Kind: kind, Function: function.GetObjectWithArgs()}
		case slices.Contains(serverKinds, kind):
			return &ShowCreate{Kind: kind, Name: c.bareName()}
		default:
			return &ShowCreate{Kind: kind, Name: c.relation()}
		}
	}
	c.unexpected()
	return nil
}
