package parser

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// fragment consumes the tokens up to end and has PostgreSQL parse them between a prefix and a suffix that
// make them a statement. It returns nil on failure, which the getters of the tree pass along.
//
// Padding the fragment to its offset would spare moving its locations, but takes quadratic time.
func (c *cursor) fragment(prefix string, end int, suffix string) *pg.Node {
	if c.refuseEmit(c.next, end); end <= c.next {
		c.unexpected()
		return nil
	}
	start, stop := c.location(), c.tokens[end-1].End
	text := prefix + c.sql[start:stop] + suffix
	shift := start - int32(len(prefix))
	c.next = end
	tree, err := postgresParse(text)
	if err == nil {
		relocate(tree.Stmts[0].Stmt.ProtoReflect(), func(location int32) int32 { return location + shift })
		return tree.Stmts[0].Stmt
	}
	failure := *translate(err, text)
	if failure.Position > 0 {
		failure.Position = max(failure.Position+int(shift), int(start)+1)
	}
	if failure.Position > int(stop) { // PostgreSQL wanted more, so the fault is in what really follows
		c.unexpected()
	}
	c.fail(&failure)
	return nil
}

// Shape returns a string that is the same for trees that differ only in where they were written.
func Shape(tree proto.Message) (string, error) {
	tree = proto.Clone(tree)
	relocate(tree.ProtoReflect(), func(int32) int32 { return 0 })
	encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(tree)
	return string(encoded), err
}

// relocate moves every known location in a tree.
func relocate(m protoreflect.Message, move func(int32) int32) {
	m.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.Kind() == protoreflect.MessageKind && field.IsList():
			for i := range value.List().Len() {
				relocate(value.List().Get(i).Message(), move)
			}
		case field.Kind() == protoreflect.MessageKind:
			relocate(value.Message(), move)
		case field.Kind() == protoreflect.Int32Kind && strings.HasSuffix(string(field.Name()), "location"):
			if location := int32(value.Int()); location >= 0 {
				m.Set(field, protoreflect.ValueOfInt32(move(location)))
			}
		}
		return true
	})
}

func (c *cursor) query(end int) *pg.SelectStmt {
	// Unlike a bare statement, a cursor can only be a query.
	return c.fragment("DECLARE c CURSOR FOR ", end, "").GetDeclareCursorStmt().GetQuery().GetSelectStmt()
}

// expression reads up to the end of an item in a parenthesized list.
func (c *cursor) expression() *pg.Node {
	return c.target("SELECT (", c.find(",", ")"), ")").GetVal()
}

func (c *cursor) target(prefix string, end int, suffix string) *pg.ResTarget {
	return first(c.fragment(prefix, end, suffix).GetSelectStmt().GetTargetList()).GetResTarget()
}

// selectAll reads a relation's name and returns the query SELECT * FROM it.
func (c *cursor) selectAll() *pg.SelectStmt {
	if !isColumnName(c.peek()) {
		c.unexpected()
	}
	start, end := c.location(), c.nameEnd(c.next)
	query := c.fragment("TABLE ", end, "").GetSelectStmt()
	if star := first(query.GetTargetList()).GetResTarget(); star != nil {
		star.Location, star.Val.GetColumnRef().Location = start, start
	}
	return query
}

func (c *cursor) relation() *pg.RangeVar { return first(c.selectAll().GetFromClause()).GetRangeVar() }

// name reads an identifier that is not a reserved word.
func (c *cursor) name() Name {
	if !isColumnName(c.peek()) {
		c.unexpected()
	}
	return c.label()
}

// label reads an identifier or any keyword. PostgreSQL folds, unquotes and truncates it.
func (c *cursor) label() Name {
	location := c.location()
	return Name{Text: c.target("SELECT 1 AS ", c.wordEnd(c.next), "").GetName(), Location: location}
}

func (c *cursor) stringConstant() string {
	return c.target("SELECT ", c.wordEnd(c.next), "").GetVal().GetAConst().GetSval().GetSval()
}

// wordEnd returns the index after the name or string at token i, which for U&"..." may be three tokens.
func (c *cursor) wordEnd(i int) int {
	if end, ok := c.match(i, "_ UESCAPE _"); ok && strings.HasPrefix(strings.ToUpper(c.text(i)), "U&") {
		return end
	}
	return min(i+1, c.last())
}

func first(nodes []*pg.Node) *pg.Node {
	if len(nodes) == 0 {
		return nil
	}
	return nodes[0]
}
