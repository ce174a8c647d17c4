package parser

import (
	"math"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// JoinStyle says how a join treats time.
type JoinStyle int32

const (
	// PlainJoin is a join as PostgreSQL has it.
	PlainJoin JoinStyle = iota
	// AsofJoin is a ASOF JOIN b.
	AsofJoin
	// LookupJoin is a JOIN b FOR SYSTEM_TIME AS OF PROCTIME().
	LookupJoin
)

// JoinStyleOf returns the style in which a join was written. The tree holds it in a field that PostgreSQL's
// grammar leaves zero, so it survives copying and counts in Shape.
func JoinStyleOf(join *pg.JoinExpr) JoinStyle { return JoinStyle(join.GetRtindex()) }

const lookupPhrase = "FOR SYSTEM_TIME AS OF PROCTIME ( )"

// joinMark is the words that give a join its style: the tokens from first up to end.
type joinMark struct {
	style      JoinStyle
	location   int32
	first, end int
	claimed    bool
}

// joinMarks carries the styles of a script's joins past PostgreSQL's grammar, which would reject the words or, worse,
// take ASOF for an alias. They are blanked out, which moves no location, and then put on the tree.
type joinMarks struct {
	// joins holds the location of every word JOIN, and byJoin the mark of each that has one.
	joins  []int32
	byJoin map[int32]*joinMark
	all    []*joinMark
}

func findJoinMarks(sql string, tokens []*pg.ScanToken) (*joinMarks, *pgerr.Error) {
	marks, c := &joinMarks{}, &cursor{sql: sql, tokens: tokens}
	for !c.atEnd() {
		switch token := c.peek().Token; {
		case token == pg.Token_FOR && c.at("FOR SYSTEM_TIME AS OF"):
			marks.add(c, LookupJoin, c.joinBehind(), lookupPhrase)
		case token == pg.Token_IDENT && c.next > 0 && c.at("ASOF") && endsOperand(tokens[c.next-1]) && c.joinAhead() > 0:
			marks.add(c, AsofJoin, c.joinAhead(), "ASOF")
		case token == pg.Token_JOIN:
			marks.joins = append(marks.joins, c.location())
			fallthrough
		default:
			c.next++
		}
	}
	return marks, c.err
}

// add consumes the phrase of a mark, which belongs to the word JOIN at a token.
func (m *joinMarks) add(c *cursor, style JoinStyle, join int, phrase string) {
	mark := &joinMark{style: style, location: c.location(), first: c.next}
	switch {
	case !c.accept(phrase):
		c.fail(pgerr.Unsupported("FOR SYSTEM_TIME AS OF anything but PROCTIME()").At(mark.location).
			Hintf("To join each row to the version of its own time, use ASOF JOIN."))
	case join < 0:
		c.fail(mark.misplaced())
	case m.byJoin[c.tokens[join].Start] != nil:
		c.fail(pgerr.New(pgerr.SyntaxError, "a join can have only one ASOF or FOR SYSTEM_TIME").At(mark.location))
	default:
		if m.byJoin == nil {
			m.byJoin = map[int32]*joinMark{}
		}
		mark.end = c.next
		m.byJoin[c.tokens[join].Start], m.all = mark, append(m.all, mark)
	}
}

// endsOperand reports whether a token can end a table or a join condition. After any other, such as
// FROM, AS or =, the word asof is a name.
func endsOperand(t *pg.ScanToken) bool {
	return nesting(t.Token) < 0 || t.Token == pg.Token_END_P || isColumnName(t) || t.Token != '.' && !mayBeOperator(t)
}

// joinAhead returns the word JOIN of a join that begins after the next token, or −1.
func (c *cursor) joinAhead() int {
	i := c.next + 1
	for c.has(i, "NATURAL", "INNER", "LEFT", "RIGHT", "FULL", "OUTER", "CROSS") {
		i++
	}
	if !c.has(i, "JOIN") {
		return -1
	}
	return i
}

// joinBehind returns the word JOIN whose right side ends at the cursor, or −1.
func (c *cursor) joinBehind() int {
	for i, depth := c.next-1, 0; i >= 0 && depth >= 0; i-- {
		if depth == 0 && c.has(i, "JOIN") {
			return i
		}
		if depth == 0 && c.has(i, ",", ";", "FROM", "ON", "USING") {
			break
		}
		depth -= nesting(c.tokens[i].Token)
	}
	return -1
}

// hide returns the text and its tokens without the marks.
func (m *joinMarks) hide(sql string, tokens []*pg.ScanToken) (string, []*pg.ScanToken) {
	if len(m.all) == 0 {
		return sql, tokens
	}
	text, kept, next := []byte(sql), make([]*pg.ScanToken, 0, len(tokens)), 0
	for _, mark := range m.all {
		kept, next = append(kept, tokens[next:mark.first]...), mark.end
		for _, t := range tokens[mark.first:mark.end] {
			for i := t.Start; i < t.End; i++ {
				text[i] = ' '
			}
		}
	}
	return string(text), append(kept, tokens[next:]...)
}

// restore gives statements that were parsed without the marks their styles and their own words.
func (m *joinMarks) restore(sql string, statements []Statement) *pgerr.Error {
	if len(m.all) == 0 {
		return nil
	}
	for i, s := range statements {
		statements[i].Text = sql[s.Offset:][:len(s.Text)]
		if tree := treeOf(s.Node); tree != nil {
			m.visit(tree.ProtoReflect())
		}
	}
	for _, mark := range m.all {
		if !mark.claimed {
			return mark.misplaced()
		}
	}
	return nil
}

// treeOf returns the part of a statement that can hold a join, or nil.
func treeOf(node any) proto.Message {
	switch stmt := node.(type) {
	case *CreateView:
		return stmt.Query
	case *CreateSink:
		return stmt.Query
	case *Explain:
		return treeOf(stmt.Node)
	case *CreateJob:
		return treeOf(stmt.Node)
	case proto.Message:
		return stmt
	}
	return nil
}

// visit marks the joins in a tree, and returns the tree's first location. A join has none of its own, so it is known
// by the last word JOIN before its right side.
func (m *joinMarks) visit(tree protoreflect.Message) int32 {
	start := int32(math.MaxInt32)
	tree.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.Kind() == protoreflect.MessageKind && field.IsList():
			for i := range value.List().Len() {
				start = min(start, m.visit(value.List().Get(i).Message()))
			}
		case field.Kind() == protoreflect.MessageKind:
			inner := m.visit(value.Message())
			if join, ok := tree.Interface().(*pg.JoinExpr); ok && field.Name() == "rarg" {
				m.claim(join, inner)
			}
			start = min(start, inner)
		case field.Name() == "location" && value.Int() >= 0:
			start = min(start, int32(value.Int()))
		}
		return true
	})
	return start
}

func (m *joinMarks) claim(join *pg.JoinExpr, right int32) {
	before, _ := slices.BinarySearch(m.joins, right)
	if before == 0 || right == math.MaxInt32 {
		return
	}
	if mark := m.byJoin[m.joins[before-1]]; mark != nil && !mark.claimed && mark.fits(join) {
		join.Rtindex, mark.claimed = int32(mark.style), true
	}
}

func (m *joinMark) fits(join *pg.JoinExpr) bool {
	return (join.Jointype == pg.JoinType_JOIN_INNER || join.Jointype == pg.JoinType_JOIN_LEFT) &&
		(join.Quals != nil || join.UsingClause != nil || join.IsNatural && m.style == LookupJoin)
}

func (m *joinMark) misplaced() *pgerr.Error {
	if m.style == AsofJoin {
		return pgerr.Unsupported("ASOF on anything but an inner or left join with ON or USING").At(m.location).
			Hintf("Write: a ASOF [LEFT] JOIN b ON a.key = b.key AND a.time >= b.time.")
	}
	return pgerr.Unsupported("FOR SYSTEM_TIME anywhere but on the right of an inner or left join").At(m.location).
		Hintf("Write: a [LEFT] JOIN b FOR SYSTEM_TIME AS OF PROCTIME() ON a.key = b.key.")
}
