package parser

import (
	pg "github.com/pganalyze/pg_query_go/v6"
)

// Rename is ALTER ... RENAME TO, SET SCHEMA or OWNER TO, of a kind of object that PostgreSQL lacks. It has one of the
// three.
type Rename struct {
	Kind            ObjectKind
	IfExists        bool
	Name            *pg.RangeVar
	NewName, Schema string
	Owner           *pg.RoleSpec
}

// Comment is COMMENT ON such an object. An empty text takes the comment away.
type Comment struct {
	Kind ObjectKind
	Name *pg.RangeVar
	Text string
}

// ownKinds are the kinds of object that PostgreSQL lacks.
var ownKinds = []ObjectKind{Source, Sink, Secret, Connection, Job, Pipeline}

func (c *cursor) atOwnKind(verb string) bool {
	for _, kind := range ownKinds {
		if c.at(verb + " " + string(kind)) {
			return true
		}
	}
	return false
}

// afterAltered returns the index of the token after ALTER, a kind of one word, and the object's name.
func (c *cursor) afterAltered() int {
	i := c.next + 2
	if c.has(i, "IF EXISTS") {
		i += 2
	}
	return c.nameEnd(i)
}

// nameEnd returns the index after the name, which may be qualified, at token i.
func (c *cursor) nameEnd(i int) int {
	for i = c.wordEnd(i); c.has(i, "."); {
		i = c.wordEnd(i + 1)
	}
	return i
}

func (c *cursor) atRename() bool {
	return c.atOwnKind("ALTER") && c.has(c.afterAltered(), "RENAME TO", "SET SCHEMA", "OWNER TO") &&
		!c.has(c.afterAltered(), "SET SCHEMA .")
}

func (c *cursor) rename() *Rename {
	c.expect("ALTER")
	rename := &Rename{Kind: c.objectKind(), IfExists: c.accept("IF EXISTS"), Name: c.relation()}
	if c.accept("RENAME TO") {
		rename.NewName = c.name().Text
		return rename
	}
	if c.accept("OWNER TO") {
		rename.Owner = c.role()
		return rename
	}
	c.expect("SET SCHEMA")
	rename.Schema = c.name().Text
	return rename
}

func (c *cursor) comment() *Comment {
	c.expect("COMMENT ON")
	comment := &Comment{Kind: c.objectKind(), Name: c.relation()}
	c.expect("IS")
	if c.accept("NULL") {
		return comment
	}
	if !isString(c.peek()) {
		c.unexpected()
	}
	comment.Text = c.stringConstant()
	return comment
}
